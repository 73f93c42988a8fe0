"""The trials of one task that another has too, though they were saved with other digits, a gain or a baseline."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.neighbors import NearestNeighbors

from hbench.kinds.eeg.ring import Trials
from hbench.metrics.metric import Array

MOST_VALUES = 256
FEWEST_VALUES = 16
"""With fewer, unrelated trials lie close together, so runs of trials are compared too."""
QUERIES_FOR_CHANCE = 2000


def outlines(trials: Trials) -> Array:
    """A row for each trial: its features, or some samples of its waveforms without their offset and size."""
    if trials.ndim == 2:
        return trials.astype(float)
    places = np.random.RandomState(0).permutation(trials[0].size)[:MOST_VALUES]
    rows = (trials - trials.mean(axis=2, keepdims=True)).reshape(len(trials), -1)[:, places].astype(float)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.finfo(float).tiny))


def nearly_equal(source: Array, target: Array) -> NDArray[np.bool_]:
    """Which outlines of the source lie far nearer to one of the target's than the target's own do to each other."""
    ranks = rankdata(np.nan_to_num(np.concatenate([source, target])), axis=0)
    found = np.zeros(len(source), bool)
    for length in {1, -(-FEWEST_VALUES // source.shape[1])}:
        if length + 2 < min(len(source), len(target)) or length == 1:
            runs = [sliding_window_view(side, length, axis=0) for side in np.split(ranks, [len(source)])]
            for start in _matches(*(side.reshape(len(side), -1) for side in runs)):
                found[start : start + length] = True
    return found


def _matches(source: Array, target: Array) -> NDArray[np.intp]:
    """Equal rows are left to the search for copies, which knows when counts are equal by chance."""
    if len(target := np.unique(target, axis=0)) < 3:
        return np.array([], np.intp)
    search = NearestNeighbors(algorithm="brute").fit(target)
    own = search.kneighbors(target[:: -(-len(target) // QUERIES_FOR_CHANCE)], 3)[0]
    rare_by_chance = np.quantile(own[:, 1] / own[:, 2], 0.01)
    nearest, next_nearest = search.kneighbors(source, 2)[0].T
    return np.flatnonzero((nearest > 0) & (nearest < next_nearest * rare_by_chance**2 / 4))
