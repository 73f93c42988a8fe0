"""Whether the EEG says anything about a report that the stimulus does not say already."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from hbench._util.wording import percent
from hbench.core.results import Estimate, UnitConfusions
from hbench.formats import plots
from hbench.formats.labels import isolated
from hbench.formats.rendering import Table
from hbench.kinds.confusions import count_confusions
from hbench.kinds.eeg.analysis.permutation import Design
from hbench.kinds.eeg.analysis.questions import WITHIN_STIMULUS
from hbench.kinds.eeg.analysis.study import Labels, Study
from hbench.kinds.eeg.analysis.summaries import Paired, ends, interval_text, mean_estimate, present
from hbench.kinds.section import Section
from hbench.metrics.intervals import estimate, unit_values

if TYPE_CHECKING:
    from matplotlib.axes import Axes

METRIC = "balanced_accuracy"
Line = tuple[str, str, int, Estimate]
"""What predicts, on which trials, for how many subjects, and how well."""


def from_stimulus(labels: Labels) -> UnitConfusions:
    """Each subject's reports, predicted from the level alone by a rule fitted on the other subjects.

    The rule answers the report under which the level is likeliest, which is the best for balanced accuracy.
    """
    track = labels.tracks["sr"]
    subject, level, report = (
        labels.trials[column].cast(pl.Enum(names)).to_physical().to_numpy()
        for column, names in (("subject", labels.subjects), ("level", labels.levels), ("sr", track.classes))
    )
    counts = np.zeros((len(labels.subjects), len(labels.levels), len(track.classes)))
    np.add.at(counts, (subject, level, report), 1)
    others = counts.sum(axis=0) - counts
    rule = (others / np.maximum(others.sum(axis=1, keepdims=True), 1)).argmax(axis=2)
    answers = pl.Series(track.classes).gather(rule[subject, level])
    return count_confusions(labels.trials.with_columns(seed=0, truth="sr", prediction=answers), track, pooled=False)


def perception(study: Study) -> Section:
    stimulus = from_stimulus(study)
    lines: list[Line] = [("Stimulus alone", "all", len(study.subjects), estimate(stimulus, METRIC))]
    notes = ["The stimulus alone is a rule from level to report, fitted on the other subjects. It sees no EEG."]
    within: list[Line] = []
    if "sr" in study.schemes:
        lines.append(("EEG", "all", len(study.subjects), study.results["sr"].metrics[METRIC]))
        within = _within_levels(study)
        gain = Paired.of(unit_values(study.units("sr"), METRIC), unit_values(stimulus, METRIC))
        notes += [
            f"EEG less stimulus alone: {100 * gain.difference:+.1f} points ({gain.verdict}).",
            "Within a level the stimulus alone scores chance, so only a score above chance there shows that "
            "perception is decoded. A subject counts at the levels where it gave more than one kind of report.",
        ]
    title = study.title("SR from the stimulus, and from the EEG")
    rows = [
        (source, trials, count, percent(score.value), interval_text(score), percent(score.chance))
        for source, trials, count, score in lines + within
    ]
    table = Table(
        title, ("SR from", "Trials", "Subjects", "Balanced accuracy %", "95% interval", "Chance"), rows, notes
    )
    shown = lines + (within if len(within) <= plots.MOST_GROUPS else within[:1])
    names = [f"{source}: {trials}" for source, trials, *_ in shown]
    size = (plots.NARROW, 0.2 + plots.height_of_rows(names, 0.3))
    plot = plots.Plot(title, [plots.Panel(partial(_draw, names, shown), size)])
    return Section("perception", "Is perception decoded?", [table], plot)


def _within_levels(study: Study) -> list[Line]:
    design, answers = WITHIN_STIMULUS.design(study), WITHIN_STIMULUS.answers(study)
    selections = {"within a level, mean": np.ones(len(study.trials), bool)}
    for level in study.levels:
        selections[f"only {isolated(level)}"] = (study.trials["level"] == level).to_numpy()
    lines: list[Line] = []
    for name, rows in selections.items():
        part = Design(design.subject[rows], design.cell[rows], design.truth[rows])
        if part.testable.any():
            scores = part.scores(answers[rows])
            lines.append(("EEG", name, len(present(scores)), mean_estimate(scores, float(np.nanmean(part.chance())))))
    return lines


def _draw(names: list[str], lines: list[Line], axes: Axes) -> None:
    for place, (source, _, _, score) in enumerate(lines):
        colour = plots.ORANGE if source == "EEG" else plots.GREY
        axes.plot(100 * np.array(ends(score)), [place, place], color=colour)
        axes.plot(100 * score.value, place, "o", color=colour)
    chances = [100 * score.chance for *_, score in lines]
    axes.plot(chances, range(len(lines)), "|", color="black", markersize=12, label="chance")
    plots.name_rows(axes, names)
    has_intervals = any(score.low is not None for *_, score in lines)
    axes.set(xlabel="Balanced accuracy, %" + (",\nwith its 95% interval" if has_intervals else ""))
    plots.legend_above(axes)
