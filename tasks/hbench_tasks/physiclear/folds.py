"""How the manifest's folds were chosen: from the labels alone, to spread each class evenly."""

from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench.sdk import Fold, shuffled

FOLDS = 5
PARTS = 2 * FOLDS
"""A fold tests two parts and validates on the next: 70 / 10 / 20."""


def stratified_folds(key: pl.DataFrame, tracks: list[str]) -> list[Fold]:
    """Items are dealt into parts, and two are swapped for as long as that evens out the classes."""
    items = shuffled(key["item"], "folds")
    by_item = key.select("item", *tracks).to_dummies(tracks).group_by("item").sum()
    counts = by_item.sort(pl.col("item").cast(pl.Enum(items))).drop("item").to_numpy().astype(np.float64)
    tests = np.repeat(np.eye(FOLDS), 2, axis=1)
    validations = np.roll(np.eye(PARTS)[::2], 2, axis=1)
    sides = np.concatenate([tests, validations, 1 - tests - validations])
    expected = np.outer(sides.mean(axis=1), counts.sum(axis=0))

    def imbalance(parts: NDArray[np.int64]) -> float:
        """Chi-squared, rounded so that no machine's last digits decide a swap."""
        return round(float(((sides[:, parts] @ counts - expected) ** 2 / expected).sum()), 6)

    parts = np.arange(len(items)) % PARTS
    best, improving = imbalance(parts), True
    while improving:
        improving = False
        for first, second in combinations(range(len(items)), 2):
            swapped = parts.copy()
            swapped[[first, second]] = parts[[second, first]]
            if (value := imbalance(swapped)) < best:
                parts, best, improving = swapped, value, True

    def members(side: NDArray[np.float64]) -> list[str]:
        return sorted(item for item, part in zip(items, parts, strict=True) if side[part])

    return [Fold(test=members(t), validation=members(v)) for t, v in zip(tests, validations, strict=True)]
