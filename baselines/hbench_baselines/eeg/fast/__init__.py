"""Quicker ways to compute the same functions as braindecode's networks."""
