"""Confusion matrices, drawn."""

from collections.abc import Mapping

import numpy as np

from hbench.core.results import UnitConfusions
from hbench.formats import plots
from hbench.metrics.intervals import confusion_matrix
from hbench.metrics.metric import Array


def row_shares(units: UnitConfusions) -> Array:
    """What each true class was taken for. NaN for a class that does not occur."""
    return shares_of(confusion_matrix(units))


def shares_of(matrix: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(matrix / matrix.sum(axis=1, keepdims=True))


def commonest(matrix: Array) -> list[int]:
    """The true classes that a drawing has room for, in their own order."""
    return sorted(np.argsort(-matrix.sum(axis=1), kind="stable")[: plots.MOST_GROUPS].tolist())


def confusion_plot(title: str, panels: Mapping[str, UnitConfusions]) -> plots.Plot:
    return plots.Plot(title, [_panel(name, units) for name, units in panels.items()])


def _panel(name: str, units: UnitConfusions) -> plots.Panel:
    matrix = confusion_matrix(units)
    kept = commonest(matrix)
    classes, cells = [units.classes[place] for place in kept], np.ix_(kept, kept)
    if len(kept) < len(units.classes):
        name += f" (the {len(kept)} commonest of {len(units.classes):,} classes)"
    shares = shares_of(matrix)[cells]
    return plots.heat(shares, classes, classes, matrix[cells], title=name, xlabel="Predicted", ylabel="True")
