"""Confusion matrices: the paper's Figure 8."""

from hbench._util.wording import percent
from hbench.formats.rendering import Table
from hbench.kinds.confusion_plot import confusion_plot, row_shares
from hbench.kinds.eeg.analysis.study import Study
from hbench.kinds.section import Section
from hbench.metrics.intervals import confusion_matrix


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
