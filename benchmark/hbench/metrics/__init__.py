"""Metrics, their intervals, paired tests and ranks."""
