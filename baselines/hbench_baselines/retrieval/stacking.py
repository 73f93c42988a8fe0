"""Weighing an ensemble's members by how well they tell a held-out caption's signal from others."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from hbench_baselines.retrieval.corpus import Indices
from hbench_baselines.retrieval.descriptors import Floats

RIVALS = 31
PENALTY = 0.01
WIDE_GAP = 0.1  # Beyond it `evenness` gives way, so that clear evidence can silence a member.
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


def stack(scores: Floats, evenness: float = 0) -> Floats:
    """Positive weights that make the sum of `scores` (captions x line-up x members) a calibrated logit.

    `evenness` draws the weights towards their mean, which leaves their sum free.
    """
    spread = scores.std(axis=(0, 1)) + 1e-9
    # Members x line-up x captions, so that each sum runs over long rows.
    margins = np.divide(scores.T - scores.T[:, :1], spread[:, None, None], order="C")

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = np.tensordot(weights, margins, 1)
        odds = np.exp(logits - (largest := logits.max(axis=0)))
        totals = odds.sum(axis=0)
        gradient = np.tensordot(margins, odds / totals, 2) / len(scores)
        gaps = weights - weights.mean()
        unevenness = gaps @ gaps / WIDE_GAP**2
        penalty = PENALTY * weights @ weights + evenness * WIDE_GAP**2 * np.log1p(unevenness)
        pull = PENALTY * weights + evenness * gaps / (1 + unevenness)
        return np.mean(np.log(totals) + largest) + penalty, gradient + 2 * pull

    start = np.full(scores.shape[2], SMALLEST_WEIGHT)
    # NumPy and SciPy each bring a team of threads, and taking turns this quickly they only get in each other's way.
    with threadpool_limits(1, "blas"):
        return np.asarray(minimize(loss, start, jac=True, bounds=[(SMALLEST_WEIGHT, None)] * len(start)).x / spread)
