"""Trials that more than one subject has, value for value."""

import hashlib
from collections import Counter
from collections.abc import Iterable

import numpy as np

from hbench.kinds.eeg.ring import Trials

Place = tuple[str, int]
"""A subject, and a trial's position."""

DISTINCTIVE_VALUES = 6
"""Two trials with fewer different values, such as flat ones, can be equal by chance."""
MOST = 0.9


def find_copies(subjects: Iterable[tuple[str, Trials]]) -> list[tuple[Place, Place]]:
    """Each repeat with its first occurrence. Plain trials count only where most of a subject repeats another."""
    first: dict[bytes, Place] = {}
    copies = []
    for subject, trials in subjects:
        repeats = []
        for position, trial in enumerate(trials):
            original = first.setdefault(hashlib.sha256(trial.tobytes()).digest(), (subject, position))
            if original[0] != subject:
                repeats.append((original, position))
        shared = Counter(other for other, _ in {original for original, _ in repeats})
        copies += [
            (original, (subject, position))
            for original, position in repeats
            if shared[original[0]] >= MOST * len(trials) or len(np.unique(trials[position])) >= DISTINCTIVE_VALUES
        ]
    return copies
