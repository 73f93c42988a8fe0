"""PS against SR: overall (the paper's Table 2), and by class and condition (Figure 7)."""

from collections.abc import Sequence

import polars as pl

from hbench._util.wording import percent
from hbench.formats import plots
from hbench.formats.rendering import Cell, Table
from hbench.kinds.eeg.analysis.study import Study
from hbench.kinds.eeg.analysis.summaries import PAIRED_COLUMNS, Paired, mean_text, present, with_interval
from hbench.kinds.section import Section
from hbench.metrics.intervals import FEWEST_UNITS, unit_values
from hbench.metrics.metric import Array

CORRECT = pl.col("truth") == pl.col("prediction")
Accuracies = dict[str, dict[str, Array]]
"""Each subject's, by group of trials and then by scheme."""


def scheme_test(study: Study, metric: str) -> Paired:
    return Paired.of(unit_values(study.units("ps"), metric), unit_values(study.units("sr"), metric))


def overall(study: Study) -> Section:
    both = len(study.schemes) == 2
    rows = []
    first, last = (study.results[study.schemes[place]].metrics for place in (0, -1))
    for metric in (name for name in first if name in last):
        estimates = [study.results[scheme].metrics[metric] for scheme in study.schemes]
        cells = [cell for estimate in estimates for cell in (with_interval(estimate), percent(estimate.chance))]
        rows.append((metric, *cells, *(scheme_test(study, metric).cells() if both else ())))
    columns = [
        "Metric",
        *(name for scheme in study.schemes for name in (f"{scheme.upper()} %", f"{scheme.upper()} chance")),
    ]
    notes = [
        "The difference is PS less SR, by a paired t-test over the subjects. The paper reports plain accuracy, "
        "whose chance level differs between the two where their classes are not equally common."
    ]
    notes = [*notes, *study.caveats] if both else study.caveats
    heading = "PS against SR (Table 2)" if both else "Scores"
    table = Table(study.title("Scores"), [*columns, *PAIRED_COLUMNS] if both else columns, rows, notes)
    return Section("scores", heading, [table])


def accuracies(study: Study, column: str, groups: Sequence[str]) -> Accuracies:
    return {
        group: {
            scheme.upper(): study.subject_means(answers.filter(pl.col(column) == group), CORRECT)
            for scheme, answers in study.answers.items()
        }
        for group in groups
    }


def group_tests(groups: Accuracies) -> dict[str, Paired]:
    """Corrected for the groups that can be tested."""
    pairs = {name: (group["PS"], group["SR"]) for name, group in groups.items() if len(group) == 2}
    family = sum(len(present(ps + sr)) >= FEWEST_UNITS for ps, sr in pairs.values()) or 1
    return {name: Paired.of(ps, sr, family) for name, (ps, sr) in pairs.items()}


def by_group(study: Study) -> Section:
    classes = dict.fromkeys(name for scheme in study.schemes for name in study.tracks[scheme].classes)
    views = {
        "Class": ("Each scheme's own true class.", accuracies(study, "truth", list(classes))),
        "Condition": ("The same trials under each scheme.", accuracies(study, "level", study.levels)),
    }
    # With PS alone, and one condition to a class, the two views are the same.
    if study.schemes == ["ps"] and len(study.levels) <= len(classes):
        del views["Condition"]
    tables = [_group_table(study, by, note, groups) for by, (note, groups) in views.items()]
    panels = [_panel(by, groups) for by, (_, groups) in views.items() if len(groups) <= plots.MOST_GROUPS]
    plot = plots.Plot(study.title("Accuracy by class and condition"), panels) if panels else None
    return Section("per-class", "Accuracy by class and by physical condition (Figure 7)", tables, plot)


def _group_table(study: Study, by: str, note: str, groups: Accuracies) -> Table:
    tests = group_tests(groups)
    rows: list[list[Cell]] = [
        [
            name,
            *(cell for values in group.values() for cell in (mean_text(values), len(present(values)))),
            *(tests[name].cells() if tests else ()),
        ]
        for name, group in groups.items()
    ]
    columns = [
        by,
        *(name for scheme in study.schemes for name in (f"{scheme.upper()} %", f"{scheme.upper()} subjects")),
    ]
    notes = [
        f"{note} Paired t-tests of PS less SR over the subjects that have both, with Bonferroni's correction over "
        "the rows: * p < 0.05, ** p < 0.01, *** p < 0.001."
    ]
    title = study.title(f"Accuracy by {by.lower()}")
    return Table(title, [*columns, *PAIRED_COLUMNS], rows, notes) if tests else Table(title, columns, rows)


def _panel(by: str, groups: Accuracies) -> plots.Panel:
    series = {scheme: [group[scheme] for group in groups.values()] for scheme in next(iter(groups.values()))}
    stars = [test.stars for test in group_tests(groups).values()]
    return plots.boxes(list(groups), series, stars, ylabel=by, xlabel="A subject's accuracy, %")
