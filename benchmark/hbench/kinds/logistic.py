"""The standard head for classes: a logistic regression in which all classes weigh the same."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from hbench.kinds.encoding import Vectors
from hbench.kinds.heads import Rows

PENALTIES = np.logspace(2, -3, 11)
MOST_STEPS = 200


def fitted_logistic(points: Vectors, classes: NDArray[Any], folds: list[tuple[Rows, Rows]]) -> Any:
    if len(set(classes)) < 2:
        return DummyClassifier().fit(points, classes)
    with warnings.catch_warnings():
        # The limit on the steps is part of the standard.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        return _logistic().set_params(C=1 / _penalty(points, classes, folds)).fit(points, classes)


def _penalty(points: Vectors, classes: NDArray[Any], folds: list[tuple[Rows, Rows]]) -> float:
    """It is lowered for as long as the loss on held-out items falls. A class that a fold never saw tells nothing."""
    _, numbers, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    seen = ((known, held[np.isin(numbers[held], numbers[known])]) for known, held in folds)
    trials = [(_logistic(), known, held) for known, held in seen if len(held) and np.ptp(numbers[known])]
    best, least = 1.0, np.inf
    for penalty in PENALTIES if trials else ():
        loss = 0.0
        for model, known, held in trials:
            shares = model.set_params(C=1 / penalty).fit(points[known], numbers[known]).predict_proba(points[held])
            right = shares[np.arange(len(held)), model.classes_.searchsorted(numbers[held])]
            loss -= np.log(np.maximum(right, 1e-12)) @ (1 / sizes[numbers[held]])
        if loss >= least:
            break
        best, least = float(penalty), loss
    return best


def _logistic() -> Any:
    return LogisticRegression(class_weight="balanced", max_iter=MOST_STEPS, warm_start=True)
