"""Confusion matrices, for EEG (the paper's Figure 8) and for touch."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from hbench._util.wording import percent
from hbench.core.results import UnitConfusions
from hbench.formats import plots
from hbench.formats.rendering import Table
from hbench.kinds.eeg.analysis.study import Study
from hbench.kinds.section import Section
from hbench.metrics.intervals import Vector, confusion_matrix


def row_shares(units: UnitConfusions) -> Vector:
    """What each true class was taken for. NaN for a class that does not occur."""
    matrix = confusion_matrix(units)
    with np.errstate(invalid="ignore"):
        return np.asarray(matrix / matrix.sum(axis=1, keepdims=True))


def confusion_plot(title: str, panels: Mapping[str, UnitConfusions]) -> plots.Plot:
    """Of very many classes, it shows the commonest."""
    drawn = []
    for name, units in panels.items():
        kept = np.sort(np.argsort(-confusion_matrix(units).sum(axis=1), kind="stable")[: plots.MOST_GROUPS])
        classes = [units.classes[place] for place in kept]
        if len(kept) < len(units.classes):
            name += f" (the {len(kept)} commonest of {len(units.classes):,} classes)"
        names: dict[str, Any] = {"title": name, "xlabel": "Predicted, % of the row", "ylabel": "True"}
        drawn.append(
            partial(plots.heat, shares=row_shares(units)[np.ix_(kept, kept)], rows=classes, columns=classes, **names)
        )
    side = 2.6 + 0.22 * min(plots.MOST_GROUPS, max(len(units.classes) for units in panels.values()))
    return plots.Plot(title, drawn, (side + 1, side))


def confusions(study: Study) -> Section:
    panels = {scheme.upper(): study.units(scheme) for scheme in study.schemes}
    tables = [
        Table(
            study.title(f"{scheme} confusions"),
            ["True", "Trials", *(f"As {name}, %" for name in units.classes)],
            [
                [name, round(count), *(percent(share) if count else "" for share in shares)]
                for name, count, shares in zip(
                    units.classes, confusion_matrix(units).sum(axis=1), row_shares(units), strict=True
                )
            ],
        )
        for scheme, units in panels.items()
    ]
    plot = confusion_plot(study.title("Confusions, with all subjects pooled"), panels)
    return Section("confusions", "Confusion matrices (Figure 8)", tables, plot)
