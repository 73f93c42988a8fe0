"""What the searches for copies share: the screen that picks the pairs to check, and the form of a result."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SCORES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Likeness:
    correlation: float
    evidence: str
    """Why the two are one recording, in words that let a person check it."""
    is_proof: bool = True
    """False where honest data could be so alike."""


Copy = tuple[str, str, Likeness]


def nearest_pairs(
    queries: NDArray[np.float32], others: NDArray[np.float32], floor: float, count: int
) -> list[tuple[int, int]]:
    """For each query, up to `count` rows of `others` whose dot product with it reaches `floor`."""
    pairs: list[tuple[int, int]] = []
    step = max(1, SCORES_AT_ONCE // max(1, len(others)))
    for start in range(0, len(queries), step):
        for query, scores in enumerate(queries[start : start + step] @ others.T, start):
            close = np.flatnonzero(scores >= floor)
            if len(close) > count:
                close = close[np.argpartition(scores[close], -count)[-count:]]
            pairs += [(query, other) for other in close.tolist()]
    return pairs
