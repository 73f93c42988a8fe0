"""Synthetic tasks with a planted signal.

They draw from NumPy's RandomState, the one generator whose stream never changes between versions.
"""
