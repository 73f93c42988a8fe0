"""The best documents of each query."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

STRETCHES_PER_RANK = 3


def top_columns(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Each row's `count` best columns, best first. Of equal scores, the earlier column wins."""
    width = scores.shape[1]
    count = min(count, width)
    # The best of each stretch, of which `count` reach this floor, cost far less than a partition of the whole row.
    starts = np.arange(0, width, max(1, width // (STRETCHES_PER_RANK * count)))
    floor = np.sort(np.maximum.reduceat(scores, starts, axis=1), axis=1)[:, -count, None]
    rows, columns = np.divmod(np.flatnonzero(scores >= floor), width)
    order = np.lexsort((-scores[rows, columns], rows))
    firsts = np.searchsorted(rows, np.arange(len(scores)))
    return np.asarray(columns[order[firsts[:, None] + np.arange(count)]])
