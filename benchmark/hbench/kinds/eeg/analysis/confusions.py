"""Confusion matrices: the paper's Figure 8."""

from hbench._util.wording import percent
from hbench.core.results import UnitConfusions
from hbench.formats.labels import isolated
from hbench.formats.rendering import Cell, Table
from hbench.kinds.confusion_plot import confusion_plot, row_shares
from hbench.kinds.eeg.analysis.study import Study
from hbench.kinds.section import Section
from hbench.metrics.intervals import confusion_matrix


def confusions(study: Study) -> Section:
    panels = {scheme.upper(): study.units(scheme) for scheme in study.schemes}
    tables = [_table(study.title(f"{scheme} confusions"), units) for scheme, units in panels.items()]
    plot = confusion_plot(study.title("Confusions, with all subjects pooled"), panels)
    return Section("confusions", "Confusion matrices (Figure 8)", tables, plot)


def _table(title: str, units: UnitConfusions) -> Table:
    matrix, taken = confusion_matrix(units), [f"As {isolated(name)}" for name in units.classes]
    rows: list[list[Cell]] = [
        [name, round(counts.sum()), *(percent(share) if counts.any() else "" for share in shares), *map(round, counts)]
        for name, counts, shares in zip(units.classes, matrix, row_shares(units), strict=True)
    ]
    return Table(title, ["True", "Trials", *(f"{name}, %" for name in taken), *taken], rows)
