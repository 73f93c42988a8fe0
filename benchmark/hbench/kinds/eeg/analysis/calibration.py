"""What a new subject's first few reports are worth to a model that was trained on others' stimuli."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from hbench._util.wording import percent
from hbench.core.results import Estimate, Result
from hbench.formats import plots
from hbench.formats.rendering import Cell, Table
from hbench.kinds.eeg.analysis.study import Study
from hbench.kinds.eeg.analysis.summaries import PAIRED_COLUMNS, Paired, ends, with_interval
from hbench.kinds.eeg.calibrated import CALIBRATED, CALIBRATION_SIZES
from hbench.kinds.eeg.protocol import EegDetails
from hbench.kinds.section import Section
from hbench.metrics.intervals import unit_values

if TYPE_CHECKING:
    from matplotlib.axes import Axes

METRICS = ("balanced_accuracy", "accuracy")


def calibrated_results(study: Study) -> dict[int, Result]:
    """By the number of reports."""
    names = {size: f"{CALIBRATED}@{size}" for size in CALIBRATION_SIZES}
    return {size: study.results[name] for size, name in names.items() if name in study.results}


def calibration(study: Study) -> Section:
    results = calibrated_results(study)
    notes = [
        f"Under SR, on the trials after each subject's first {max(CALIBRATION_SIZES)}. The control always answers the "
        "commonest of the same reports, so only its plain accuracy can pass chance. The difference is from "
        f"{min(results)} reports, paired over the subjects, with Bonferroni's correction.",
        *dict.fromkeys(note for result in results.values() for note in result.notes),
    ]
    title = study.title("Calibration")
    columns = ("Metric", "Own reports", "With EEG %", "Control %", "Chance", *PAIRED_COLUMNS)
    table = Table(title, columns, [_row(results, metric, size) for metric in METRICS for size in results], notes)
    plot = plots.Plot(title, [plots.Panel(partial(_draw, results, metric)) for metric in METRICS])
    return Section("calibration", "Calibrating to a new subject", [table], plot)


def _row(results: dict[int, Result], metric: str, size: int) -> list[Cell]:
    result, start = results[size], results[min(results)]
    score = result.metrics[metric]
    family = max(1, len(results) - 1)
    gain = Paired.of(unit_values(result.per_unit, metric), unit_values(start.per_unit, metric), family)
    figures = (with_interval(score), with_interval(_control(result, metric)), percent(score.chance))
    return [metric, size, *figures, *([""] * len(PAIRED_COLUMNS) if result is start else gain.cells())]


def _control(result: Result, metric: str) -> Estimate:
    return result.details_as(EegDetails)["control"][metric]


def _draw(results: dict[int, Result], metric: str, axes: Axes) -> None:
    curves = {
        ("with EEG", "o-", plots.ORANGE): [result.metrics[metric] for result in results.values()],
        ("control: the reports alone", "s--", plots.GREY): [_control(result, metric) for result in results.values()],
    }
    for (label, form, colour), estimates in curves.items():
        value, low, high = 100 * np.array([(score.value, *ends(score)) for score in estimates]).T
        errors = [value - low, high - value]
        axes.errorbar(list(results), value, errors, fmt=form, color=colour, capsize=3, label=label)
    name = metric.replace("_", " ").capitalize()
    axes.set(xticks=list(results), xlabel="The subject's own reports", ylabel=f"{name} under SR, %")
    plots.legend_above(axes, columns=1)
