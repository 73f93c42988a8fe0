"""Trials that occur twice, in one subject or in two."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hbench.kinds.eeg.ring import Trials

Place = tuple[str, int]
"""A subject, and a trial's position."""

DISTINCTIVE_VALUES = 6
"""Two trials with fewer different values, such as flat ones, can be equal by chance."""
MOST = 0.9
DISTINCTIVE_TURNS = 100
STREAK = 5
STREAKS_TRIED = 12
STAGES = 3
"""A trial is compared with its best match but this many, so that several stages do not hide each other."""
STANDS_OUT = 0.25
FEWEST_VALUES = 50
MOST_VALUES = 4000


@dataclass(frozen=True)
class Copy:
    original: Place
    repeat: Place
    evidence: str

    @property
    def across_subjects(self) -> bool:
        return self.original[0] != self.repeat[0]


def find_copies(subjects: Iterable[tuple[str, Trials]]) -> list[Copy]:
    """Each repeat with its first occurrence. Plain trials count only where chance cannot explain them."""
    first: dict[bytes, Place] = {}
    copies = []
    for subject, trials in subjects:
        repeats = []
        for position, trial in enumerate(trials):
            mark, evidence = _mark(trial)
            if (original := first.setdefault(mark, (subject, position))) != (subject, position):
                repeats.append(Copy(original, (subject, position), evidence))
        shared = Counter(other for other, _ in {copy.original for copy in repeats})
        plain = {other for other, count in shared.items() if other != subject and count >= MOST * len(trials)}
        if shared[subject] >= STAGES and _repeats_whole_rows(trials):
            plain.add(subject)
        found = [copy for copy in repeats if copy.original[0] in plain or _is_distinctive(trials[copy.repeat[1]])]
        copies += found or _processed_again(subject, trials)
    return copies


def _mark(trial: Trials) -> tuple[bytes, str]:
    """A long waveform is known by where it rises, which a gain or a baseline does not change."""
    if trial.ndim == 2:
        rises = trial[:, 1:] > trial[:, :-1]
        if np.count_nonzero(rises[:, 1:] != rises[:, :-1]) >= DISTINCTIVE_TURNS:
            return hashlib.sha256(np.packbits(rises).tobytes()).digest(), "they rise and fall alike at every sample"
    return hashlib.sha256(trial.tobytes()).digest(), "every value is equal"


def _is_distinctive(trial: Trials) -> bool:
    is_flat = trial.ndim == 2 and trial.shape[1] > 1 and (trial == trial[:, :1]).all()
    return not is_flat and len(np.unique(trial)) >= DISTINCTIVE_VALUES


def _repeats_whole_rows(trials: Trials) -> bool:
    """Features that repeat by chance do so one at a time. In copied rows, they repeat only together."""
    if trials.ndim != 2:
        return False
    rows = np.unique(trials, axis=0)
    free = sum(len(np.unique(column)) >= MOST * len(rows) for column in rows.T)
    return free >= 2 and len(rows) >= max(2 * STREAK, len(trials) / (STAGES + 1))


def _processed_again(subject: str, trials: Trials) -> list[Copy]:
    """A filter or a cleaning step changes every value, but a run of trials still matches another run, in order."""
    if trials.ndim != 3 or trials[0].size < FEWEST_VALUES or len(trials) < 2 * STREAK:
        return []
    step = -(-trials[0].size // MOST_VALUES)
    shapes = np.stack([(trial - trial.mean(1, float, keepdims=True)).ravel()[::step] for trial in trials])
    shapes /= np.maximum(np.linalg.norm(shapes, axis=1, keepdims=True), np.finfo(float).tiny)
    pairs = {(min(one, other), max(one, other)): r for one, other, r in _streaks(shapes.astype(np.float32))}
    return [
        Copy((subject, one), (subject, other), f"r = {r:.2f}, in a run of {STREAK} such pairs")
        for (one, other), r in sorted(pairs.items())
    ]


def _streaks(shapes: Trials) -> Iterator[tuple[int, int, float]]:
    count, steps = len(shapes), np.arange(STREAK)
    for start in np.unique(np.linspace(0, count - STREAK, STREAKS_TRIED).astype(int)).tolist():
        r = shapes[start : start + STREAK] @ shapes.T
        r[steps, start + steps] = -1
        usual = np.sort(r, axis=1)[:, -1 - STAGES, None]
        alike = (r > usual + STANDS_OUT) | ((1 - r < (1 - usual) / 10) & (usual < 0.999))
        runs = np.all([alike[step, step : count - STREAK + 1 + step] for step in steps], axis=0)
        for other in np.flatnonzero(runs).tolist():
            if abs(other - start) >= STREAK:  # Neighbours are alike where the EEG drifts.
                yield from ((start + step, other + step, float(r[step, other + step])) for step in range(STREAK))
