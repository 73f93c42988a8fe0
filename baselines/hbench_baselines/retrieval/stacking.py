"""Weighing an ensemble's members by how well they tell a held-out caption's signal from others."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from hbench_baselines.retrieval.corpus import Indices
from hbench_baselines.retrieval.descriptors import Floats

RIVALS = 31
SMALLEST_WEIGHT = 1e-4  # With no evidence for any member, they all count alike.


def line_ups(item_of_caption: Indices, held_out: Sequence[Indices], seed: int) -> Indices:
    """For each caption, its own item and then rivals that were held out together with it."""
    random = np.random.default_rng(seed)
    rows = np.empty((len(item_of_caption), 1 + RIVALS), dtype=np.intp)
    for captions in held_out:
        items, own = np.unique(item_of_caption[captions], return_inverse=True)
        order = random.permutation(len(items))
        shifts = np.r_[0, 1 + np.arange(RIVALS) % max(1, len(items) - 1)]
        rows[captions] = items[order[(np.argsort(order)[own, None] + shifts) % len(items)]]
    return rows


def stack(scores: Floats, penalty: float = 0.01) -> Floats:
    """Positive weights that make the sum of `scores` (captions x line-up x members) a calibrated logit."""
    spread = scores.std(axis=(0, 1)) + 1e-9
    standard = scores / spread

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_chances = log_softmax(standard @ weights, axis=1)
        gradient = np.tensordot(np.exp(log_chances), standard, 2) / len(scores) - standard[:, 0].mean(axis=0)
        return -log_chances[:, 0].mean() + penalty * weights @ weights, gradient + 2 * penalty * weights

    start = np.full(scores.shape[2], SMALLEST_WEIGHT)
    return np.asarray(minimize(loss, start, jac=True, bounds=[(SMALLEST_WEIGHT, None)] * len(start)).x / spread)
