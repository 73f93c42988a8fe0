"""Trials that occur twice, in one subject or in two. A pair is proof of a copy only where chance cannot explain it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hbench.kinds.eeg.ring import Trials

Place = tuple[str, int]
"""A subject, and a trial's position."""

CHANCE = 1e-3
FEWEST_VALUES = 50
"""A smaller trial is judged as a row of features."""
DISTINCTIVE_VALUES = 6
"""Two waveforms with fewer different values, such as flat ones, can be equal by chance."""
DISTINCTIVE_TURNS = 100
MOST = 0.9
STREAK = 5
STREAKS_TRIED = 12
STAGES = 3
"""A trial is compared with its best match but this many, so that several stages do not hide each other."""
STANDS_OUT = 0.25
MOST_VALUES = 4000
COHERENT, BAND = 0.98, 0.1
"""A filtered copy keeps even its original's noise: this coherence, over this share of all frequencies."""


@dataclass(frozen=True)
class Copy:
    original: Place
    repeat: Place
    evidence: str
    is_proof: bool

    @property
    def across_subjects(self) -> bool:
        return self.original[0] != self.repeat[0]


def find_copies(subjects: Iterable[tuple[str, Trials]]) -> list[Copy]:
    """Each repeat with its first occurrence. One subject's waveforms are in memory at a time."""
    first: dict[bytes, Place] = {}
    copies, rows = [], {}
    for subject, trials in subjects:
        if trials.ndim == 2 or trials[0].size < FEWEST_VALUES:
            rows[subject] = trials.reshape(len(trials), -1)
        else:
            copies += _equal_waveforms(subject, trials, first) or _processed_again(subject, trials)
    return _equal_rows(rows) if rows else copies


def _equal_rows(subjects: dict[str, Trials]) -> list[Copy]:
    """Counts are often equal by chance, but not in many rare values at once, nor in row after row."""
    rows, first = np.concatenate(list(subjects.values())), dict[bytes, int]()
    places = [(subject, position) for subject, own in subjects.items() for position in range(len(own))]
    originals = np.array([first.setdefault(row.tobytes(), number) for number, row in enumerate(rows)])
    if not len(repeats := np.flatnonzero(originals != np.arange(len(rows)))):
        return []
    surprise = _surprise(rows, repeats)
    # An original counts once, however often it recurs.
    evidence: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    positions = np.array([position for _, position in places])
    steps = np.diff([repeats, originals[repeats], positions[repeats], positions[originals[repeats]]])
    breaks = 1 + np.flatnonzero((steps != 1).any(axis=0))
    for streak, surprises in zip(np.split(repeats, breaks), np.split(surprise, breaks), strict=True):
        one, other = places[originals[streak[0]]][0], places[streak[0]][0]
        beyond_chance = surprises.sum() - np.log(len(subjects[one]) * len(subjects[other]))
        evidence[one, other][originals[streak[0]]] = max(0, beyond_chance)
    needed = np.log(len(subjects) ** 2 / CHANCE)
    proven = {pair for pair, streaks in evidence.items() if sum(streaks.values()) > needed}
    pairs = ((places[originals[row]], places[row], rows[row].any()) for row in repeats)
    return [
        Copy(one, other, "every value is equal", bool(has_values) and (one[0], other[0]) in proven)
        for one, other, has_values in pairs
    ]


def _surprise(rows: Trials, repeats: np.ndarray) -> np.ndarray:
    """Minus the logarithm of the chance of each repeat. It is halved, since features depend on each other."""
    total = np.zeros(len(repeats))
    for column in rows.T:
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        collisions = (counts * (counts - 1.0)).sum() / (len(rows) * (len(rows) - 1))
        total -= np.log(np.maximum((counts[value[repeats]] - 2) / len(rows), collisions))
    different = np.array([len(np.unique(row)) for row in rows[repeats]])
    return np.asarray(total * different / rows.shape[1] / 2)


def _equal_waveforms(subject: str, trials: Trials, first: dict[bytes, Place]) -> list[Copy]:
    """Plain ones count only where nearly all of a subject repeats another."""
    repeats = []
    for position, trial in enumerate(trials):
        mark, evidence = _mark(trial)
        if (original := first.setdefault(mark, (subject, position))) != (subject, position):
            repeats.append(Copy(original, (subject, position), evidence, True))
    shared = Counter(other for other, _ in {copy.original for copy in repeats})
    whole = {other for other, count in shared.items() if other != subject and count >= MOST * len(trials)}
    return [copy for copy in repeats if copy.original[0] in whole or _is_distinctive(trials[copy.repeat[1]])]


def _mark(trial: Trials) -> tuple[bytes, str]:
    """A long waveform is known by where it rises, which a gain or a baseline does not change."""
    rises = trial[:, 1:] > trial[:, :-1]
    if np.count_nonzero(rises[:, 1:] != rises[:, :-1]) >= DISTINCTIVE_TURNS:
        return hashlib.sha256(np.packbits(rises).tobytes()).digest(), "they rise and fall alike at every sample"
    return hashlib.sha256(trial.tobytes()).digest(), "every value is equal"


def _is_distinctive(trial: Trials) -> bool:
    is_flat = trial.shape[1] > 1 and (trial == trial[:, :1]).all()
    return not is_flat and len(np.unique(trial)) >= DISTINCTIVE_VALUES


def _processed_again(subject: str, trials: Trials) -> list[Copy]:
    """A filter or a cleaning step changes every value, but a run of trials still matches another run, in order.

    So do two blocks of the same stimuli, which have other noise.
    """
    if len(trials) < 2 * STREAK:
        return []
    step = -(-trials[0].size // MOST_VALUES)
    shapes = np.stack([(trial - trial.mean(1, float, keepdims=True)).ravel()[::step] for trial in trials])
    shapes /= np.maximum(np.linalg.norm(shapes, axis=1, keepdims=True), np.finfo(float).tiny)
    copies = {}
    for one, other in _streaks(shapes.astype(np.float32)):
        is_proof = _share_their_noise(trials[one : one + STREAK], trials[other : other + STREAK])
        for first, second in ((one + step, other + step) for step in range(STREAK)):
            evidence = f"r = {shapes[first] @ shapes[second]:.2f}, in a run of {STREAK} such pairs"
            copies[first, second] = Copy((subject, first), (subject, second), evidence, is_proof)
    return [copies[pair] for pair in sorted(copies)]


def _streaks(shapes: Trials) -> Iterator[list[int]]:
    """Where the two runs begin, the earlier first."""
    count, steps = len(shapes), np.arange(STREAK)
    for start in np.unique(np.linspace(0, count - STREAK, STREAKS_TRIED).astype(int)).tolist():
        r = shapes[start : start + STREAK] @ shapes.T
        r[steps, start + steps] = -1
        usual = np.sort(r, axis=1)[:, -1 - STAGES, None]
        alike = (r > usual + STANDS_OUT) | ((1 - r < (1 - usual) / 10) & (usual < 0.999))
        runs = np.all([alike[step, step : count - STREAK + 1 + step] for step in steps], axis=0)
        # Neighbours are alike where the EEG drifts.
        yield from (sorted([start, other]) for other in np.flatnonzero(runs).tolist() if abs(other - start) >= STREAK)


def _share_their_noise(one: Trials, other: Trials) -> bool:
    """Whether one filter turns these trials into those over a whole band, whatever their reference."""
    both = np.array([one, other], float)
    both -= both.mean(axis=3, keepdims=True)
    if both.shape[2] > 2:
        both -= both.mean(axis=2, keepdims=True)
    first, second = np.fft.rfft(both * np.hanning(both.shape[3])).reshape(2, -1, both.shape[3] // 2 + 1)
    # Every trial and channel counts alike, or one strong response would decide at its frequency.
    first, second = np.array([first, second]) / (np.hypot(np.abs(first), np.abs(second)) + np.finfo(float).tiny)
    powers = (np.abs(first) ** 2).sum(axis=0) * (np.abs(second) ** 2).sum(axis=0)
    coherent = np.abs((first * second.conj()).sum(axis=0)) ** 2 > COHERENT * powers
    width = min(len(coherent), max(STREAK, int(BAND * len(coherent))))
    return bool(sliding_window_view(coherent, width).all(axis=1).any())
