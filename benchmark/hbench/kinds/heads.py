"""What the standard linear heads share: standardised features, and inner folds by group for choosing a penalty."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

from hbench.kinds.encoding import Vectors

Rows = NDArray[Any]
INNER_FOLDS = 5


class Standardiser:
    """Each feature gets the same spread, and a training item's vector a mean square length of one.

    So one grid of penalties serves every encoder. More features than items are turned into the items' own span,
    which changes no linear head and saves much work.
    """

    def __init__(self, features: Vectors) -> None:
        self._scaler, self._basis = StandardScaler().fit(features), None
        self._length = math.sqrt(max(1, int(np.count_nonzero(np.ptp(features, axis=0)))))
        if features.shape[1] > len(features):
            self._basis = np.linalg.qr(self(features).T)[0]

    def __call__(self, features: Vectors) -> Vectors:
        standard = self._scaler.transform(features) / self._length
        return np.asarray(standard if self._basis is None else standard @ self._basis)


def inner_folds(groups: Sequence[str] | Sequence[int]) -> list[tuple[Rows, Rows]]:
    """The rows that train and those that are held out. There are none with a single group."""
    count = min(INNER_FOLDS, len(set(groups)))
    return list(GroupKFold(count).split(groups, groups=groups)) if count > 1 else []
