"""The best documents of each query."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def top_columns(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Each row's `count` best columns, best first. Of equal scores, the earlier column wins."""
    count = min(count, scores.shape[1])
    threshold = np.partition(scores, -count, axis=1)[:, -count, None]
    rows, columns = np.nonzero(scores >= threshold)
    order = np.lexsort((-scores[rows, columns], rows))
    starts = np.searchsorted(rows, np.arange(len(scores)))
    return np.asarray(columns[order[starts[:, None] + np.arange(count)]])
