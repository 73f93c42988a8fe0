"""Subjects, or whole tasks, whose values are in another unit than the others'."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Sizes = NDArray[np.float64]

AMPLITUDE_RATIO = 50
"""People differ by up to about ten times, and units by a thousand."""
UNIT_RATIO = 300
"""For single trials, which may hold artefacts, and for features, which may be squares."""
ROUNDING = 1e-8
"""Of the usual amplitude. A filter leaves less than this of a flat trial."""
TASK_RATIO = 30
"""Between two tasks, each of which has many people."""
SHARE = 0.1
FEWEST_TRIALS = 5


def sizes_of(trials: NDArray[np.float32]) -> Sizes:
    """Of waveforms, each trial's amplitude. Of features, each one's usual size. Zero where there is only zero."""
    if trials.ndim == 2:
        return np.array([_middle(column) for column in np.abs(trials).T])
    return np.array([_middle(trial.std(axis=1, dtype=float)) for trial in trials])


def odd_waveforms(sizes: Mapping[str, Sizes]) -> Iterator[str]:
    usual = _middle(np.array([_middle(own) for own in sizes.values()]))
    for subject, own in sizes.items():
        if not len(live := own[own > usual * ROUNDING]):
            live = own
        odd = live[_is_beyond(live, usual, UNIT_RATIO)]
        if _is_beyond(np.array(_middle(live)), usual, AMPLITUDE_RATIO):
            yield f"{subject} has an amplitude of {_middle(live):.3g}, where {usual:.3g} is usual"
        elif len(odd) >= max(FEWEST_TRIALS, SHARE * len(own)):
            yield f"{len(odd)} trials of {subject} have an amplitude of {_middle(odd):.3g}, where {usual:.3g} is usual"


def odd_features(sizes: Mapping[str, Sizes], names: list[str]) -> Iterator[str]:
    table = np.array(list(sizes.values()))
    usual = np.array([_middle(column) for column in table.T])
    # A feature that spans orders of magnitude between all subjects says nothing about units.
    steady = _is_beyond(table, usual, 10).mean(axis=0) <= 0.5
    for subject, own in sizes.items():
        odd = np.flatnonzero(_is_beyond(own, usual, UNIT_RATIO) & steady)
        if len(odd) >= SHARE * len(names):
            yield f"`{names[odd[0]]}` is about {own[odd[0]]:.3g} in {subject}, where {usual[odd[0]]:.3g} is usual"


def input_sizes(trials: NDArray[np.float32]) -> Sizes:
    """Of each feature or channel."""
    return sizes_of(trials if trials.ndim == 2 else np.array([trial.std(axis=1) for trial in trials]))


def in_other_units(one: Sizes, other: Sizes) -> Iterator[tuple[int, float, float]]:
    """Of two tasks' subjects x inputs, each input whose usual sizes are far apart, with no subject in between."""
    for column, sizes in enumerate(zip(one.T, other.T, strict=True)):
        small, large = sorted(sizes, key=_middle)
        if 0 < _middle(small) * TASK_RATIO < _middle(large) and small.max() < large[large > 0].min():
            yield column, _middle(sizes[0]), _middle(sizes[1])


def _middle(sizes: NDArray[Any]) -> float:
    """One of the sizes, and not the mean of two that may be in different units."""
    positive = np.sort(sizes[sizes > 0])
    return float(positive[len(positive) // 2]) if len(positive) else 0.0


def _is_beyond(sizes: Sizes, usual: Sizes | float, ratio: float) -> NDArray[np.bool_]:
    return (sizes > 0) & ((sizes > usual * ratio) | (sizes * ratio < usual))
