"""How often a report equals the stimulus (the paper's Figures 5 and 6), and what that does to SR (Figure 9)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from hbench._util.wording import percent
from hbench.formats import plots
from hbench.formats.rendering import Cell, Table
from hbench.kinds.eeg.analysis.study import Labels, Study
from hbench.kinds.eeg.analysis.summaries import interval_text, mean_estimate, p_text, present
from hbench.kinds.eeg.protocol import match_ratios
from hbench.kinds.section import Section
from hbench.metrics.intervals import FEWEST_UNITS, unit_values
from hbench.metrics.metric import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MATCHES = pl.col("ps") == pl.col("sr")


@dataclass(frozen=True)
class Correlation:
    """Pearson's, with Fisher's interval."""

    r: float
    low: float
    high: float
    t: float
    p: float


def subject_match_ratios(labels: Labels) -> Array:
    return match_ratios(labels.trials)["match_ratio"].to_numpy()


def level_match_ratios(labels: Labels) -> dict[str, Array]:
    return {level: labels.subject_means(labels.trials.filter(level=level), MATCHES) for level in labels.levels}


def match_ratio(labels: Labels) -> Section:
    classes = [name for name in labels.tracks["ps"].classes if name in labels.trials["ps"]]
    by_class = {name: labels.subject_means(labels.trials.filter(ps=name), MATCHES) for name in classes}
    overall = {"all trials": subject_match_ratios(labels)}
    kinds = {"": overall, "class": by_class}
    if len(labels.levels) > len(classes):
        kinds["condition"] = level_match_ratios(labels)
    rows = [_ratio_row(kind, name, ratios) for kind, groups in kinds.items() for name, ratios in groups.items()]
    title = f"Match ratio: {labels.name}"
    table = Table(
        title,
        ("Stimulus", "Kind", "Subjects", "Match %", "SD", "95% interval"),
        rows,
        ["The share of a subject's trials whose report equals the stimulus, averaged over the subjects."],
    )
    shown = [*overall.items(), *by_class.items()]
    plot = None
    if len(labels.levels) <= plots.MOST_GROUPS:
        names, ratios = zip(*shown, strict=True)
        plot = plots.Plot(
            title, [plots.boxes(names, {"": ratios}, xlabel="A subject's match ratio, %"), _reports(labels)]
        )
    return Section("match-ratio", "Match ratio (Figures 5 and 6)", [table], plot)


def _ratio_row(kind: str, name: str, ratios: Array) -> tuple[Cell, ...]:
    values, mean = present(ratios), mean_estimate(ratios)
    deviation = percent(float(values.std(ddof=1))) if len(values) > 1 else ""
    return name, kind, len(values), percent(mean.value), deviation, interval_text(mean)


def _reports(labels: Labels) -> plots.Panel:
    reports = labels.tracks["ps"].classes
    shares = [
        [np.nanmean(labels.subject_means(labels.trials.filter(level=level), pl.col("sr") == name)) for name in reports]
        for level in labels.levels
    ]
    return plots.heat(np.array(shares), labels.levels, reports, xlabel="Report", ylabel="Stimulus")


def correlate(study: Study) -> Correlation | None:
    """Of each subject's match ratio with its SR accuracy. None with too few subjects, or a constant."""
    from scipy.stats import pearsonr

    ratios, accuracies = _points(study)
    if len(ratios) < FEWEST_UNITS or min(np.ptp(ratios), np.ptp(accuracies)) < 1e-9:
        return None
    test = pearsonr(ratios, accuracies)
    r = float(test.statistic)
    t = r * np.sqrt((len(ratios) - 2) / max(1 - r**2, 1e-15))
    low, high = map(float, test.confidence_interval())
    return Correlation(r, low, high, float(t), float(test.pvalue))


def correlation(study: Study) -> Section:
    found, title = correlate(study), study.title("Match ratio against SR accuracy")
    figures = ("",) * 4
    note = f"A correlation needs {FEWEST_UNITS} subjects, who differ in both match ratio and accuracy."
    if found:
        figures = (f"{found.r:.3f}", f"{found.low:.3f} to {found.high:.3f}", f"{found.t:.2f}", p_text(found.p))
        note = "Accuracy is plain, not balanced, as in the paper."
    columns = ("Subjects", "Pearson's r", "95% interval", "t", "p")
    table = Table(title, columns, [(len(study.subjects), *figures)], [note])
    plot = plots.Plot(title, [plots.Panel(partial(_draw_scatter, study, found))])
    return Section("correlation", "Match ratio against SR accuracy (Figure 9)", [table], plot)


def _points(study: Study) -> tuple[Array, Array]:
    return subject_match_ratios(study), unit_values(study.units("sr"), "accuracy")


def _draw_scatter(study: Study, found: Correlation | None, axes: Axes) -> None:
    ratios, accuracies = (100 * values for values in _points(study))
    size = 4 if len(ratios) <= plots.MOST_DOTS else 1.5
    axes.plot(ratios, accuracies, "o", color=plots.ORANGE, markersize=size, alpha=0.6, label="a subject")
    if found:
        ends = np.array([ratios.min(), ratios.max()])
        line = np.polyval(np.polyfit(ratios, accuracies, 1), ends)
        axes.plot(ends, line, color=plots.GREY, label=f"r = {found.r:.2f}, p = {p_text(found.p)}")
    axes.set(xlabel="Match ratio, %", ylabel="SR accuracy, %")
    plots.legend_above(axes, columns=1)
