"""Confusion matrices, drawn."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from hbench.core.results import UnitConfusions
from hbench.formats import plots
from hbench.kinds.naming import NO_CLASS
from hbench.metrics.intervals import confusion_matrix
from hbench.metrics.metric import Array


def row_shares(units: UnitConfusions) -> Array:
    """What each true class was taken for. NaN for a class that does not occur."""
    matrix = confusion_matrix(units)
    with np.errstate(invalid="ignore"):
        return np.asarray(matrix / matrix.sum(axis=1, keepdims=True))


def confusion_plot(title: str, panels: Mapping[str, UnitConfusions]) -> plots.Plot:
    """Of very many classes, it shows the commonest."""
    drawn = []
    for name, units in panels.items():
        kept = np.sort(np.argsort(-confusion_matrix(units).sum(axis=1), kind="stable")[: plots.MOST_GROUPS])
        count = len(units.classes) - (units.classes[-1] == NO_CLASS)
        kept = kept[kept < count]
        answers = np.r_[kept, count : len(units.classes)]
        rows, columns = ([units.classes[place] for place in places] for places in (kept, answers))
        if len(kept) < count:
            name += f" (the {len(kept)} commonest of {count:,} classes)"
        names: dict[str, Any] = {"title": name, "xlabel": "Predicted, % of the row", "ylabel": "True"}
        drawn.append(
            partial(plots.heat, shares=row_shares(units)[np.ix_(kept, answers)], rows=rows, columns=columns, **names)
        )
    side = 2.6 + 0.22 * min(plots.MOST_GROUPS, max(len(units.classes) for units in panels.values()))
    return plots.Plot(title, drawn, (side + 1, side))
