"""Every subject's score, and who favours PS or SR."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from hbench._util.wording import percent
from hbench.formats import plots
from hbench.formats.labels import isolated, without_folders
from hbench.formats.rendering import Cell, Table
from hbench.kinds.eeg.analysis.agreement import subject_match_ratios
from hbench.kinds.eeg.analysis.study import SCHEMES, Study
from hbench.kinds.eeg.analysis.summaries import present
from hbench.kinds.eeg.calibrated import CALIBRATED
from hbench.kinds.section import Section
from hbench.metrics.intervals import ROUNDING, unit_values
from hbench.metrics.metric import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

METRIC = "balanced_accuracy"


def tracks_by_subject(study: Study) -> list[str]:
    """Calibration has a section of its own."""
    return [track for track, result in study.results.items() if result.unit == "subject" and CALIBRATED not in track]


def by_subject(study: Study) -> Section:
    scores = {track: _scores(study, track) for track in tracks_by_subject(study)}
    names, trials = without_folders(study.subjects), dict(study.trials.group_by("subject").len().iter_rows())
    columns: dict[str, list[Cell]] = {"Subject": list(names), "Trials": [trials[name] for name in study.subjects]}
    columns |= {f"{_label(track)} %": _texts(values) for track, values in scores.items()}
    notes = [_summary(_label(track), names, values) for track, values in scores.items()]
    for suffix, gaps in _gaps(scores):
        columns[f"PS less SR{suffix}"] = ["" if np.isnan(gap) else f"{100 * gap:+.1f}" for gap in gaps]
        notes.append(
            f"Of the subjects{suffix}, {(gaps > 0).sum():,} score higher under PS, {(gaps < 0).sum():,} under SR, and "
            f"{(gaps == 0).sum():,} the same. One subject's difference is not tested, and may be luck."
        )
    if "sr" in study.tracks and len(study.tracks["sr"].classes) != len(study.tracks["ps"].classes):
        notes.append("PS and SR have different numbers of classes, so their chance levels differ.")
    if study.comparable:
        columns["Match %"] = _texts(subject_match_ratios(study))
    title = study.title("Balanced accuracy by subject")
    order = np.argsort(next(iter(scores.values())), kind="stable")
    rows = list(zip(*columns.values(), strict=True))
    table = Table(title, list(columns), [rows[place] for place in order], notes)
    drawn = {track: scores[track] for track in study.schemes or list(scores)[:2]}
    return Section("subjects", "Every subject", [table], plots.Plot(title, _panels(study, names, drawn)))


def _scores(study: Study, track: str) -> Array:
    """NaN for a subject that the track does not test."""
    units = study.results[track].per_unit
    found = dict(zip(units.names, unit_values(units, METRIC), strict=True))
    return np.array([found.get(subject, np.nan) for subject in study.subjects])


def _gaps(scores: Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    """For each protocol that ran under both kinds of label, what tells it from the others, and PS less SR."""
    for track, values in scores.items():
        if track.startswith("ps") and (other := f"sr{track[2:]}") in scores:
            gaps = values - scores[other]
            yield track[2:] and f" ({track[3:]})", np.where(np.abs(gaps) < ROUNDING, 0.0, gaps)


def _label(track: str) -> str:
    scheme, _, rest = track.partition("-")
    return f"{scheme.upper()} {rest}".strip() if scheme in SCHEMES else track


def _texts(values: Array) -> list[Cell]:
    return ["" if np.isnan(value) else percent(value) for value in values]


def _summary(label: str, names: list[str], values: Array) -> str:
    worst, median, best = (percent(float(q)) for q in np.quantile(present(values), [0, 0.5, 1]))
    return f"{label}: worst {worst} ({isolated(names[int(np.nanargmin(values))])}), median {median}, best {best}."


def _panels(study: Study, names: list[str], scores: dict[str, Array]) -> list[plots.Panel]:
    """A few subjects get a row each. Of many, the spread is drawn, and the table has the names."""
    gaps = next((gaps for _, gaps in _gaps(scores)), None)
    if len(names) <= plots.MOST_GROUPS:
        order = np.argsort(next(iter(scores.values())) if gaps is None else -gaps, kind="stable")
        in_order = {track: values[order] for track, values in scores.items()}
        draw = partial(_draw_rows, study, [names[place] for place in order], in_order)
        return [plots.Panel(draw, (plots.NARROW, 0.2 + plots.height_of_rows(names, 0.22)))]
    spread = plots.Panel(partial(_draw_spread, study, scores))
    return [spread] if gaps is None else [spread, plots.Panel(partial(_draw_gaps, gaps))]


def _series(study: Study, scores: Mapping[str, Array]) -> Iterator[tuple[str, str, Array, float]]:
    """Each track's label, colour, scores and chance level, in percent."""
    for track, values in scores.items():
        chance = study.results[track].metrics[METRIC].chance
        yield _label(track), plots.COLOURS.get(track[:2].upper(), plots.GREY), 100 * values, 100 * chance


def _draw_rows(study: Study, names: list[str], scores: Mapping[str, Array], axes: Axes) -> None:
    """The two dots of a subject lie one above the other, so that equal scores both show."""
    places = np.arange(len(names))
    for place in places[::2]:
        axes.axhspan(place - 0.5, place + 0.5, color="#f0f0f0", linewidth=0)
    for number, (label, colour, values, chance) in enumerate(_series(study, scores)):
        offset = 0.42 * (number - (len(scores) - 1) / 2)
        axes.plot(values, places + offset, "os"[number], color=colour, markersize=4.5, label=label)
        axes.axvline(chance, color=colour, linestyle=":", linewidth=1)
    plots.name_rows(axes, names)
    axes.set(xlabel="Balanced accuracy, %\n(dotted: chance)")
    plots.legend_above(axes, columns=2 if study.schemes else 1)


def _draw_spread(study: Study, scores: Mapping[str, Array], axes: Axes) -> None:
    for (label, colour, values, chance), style in zip(_series(study, scores), ("-", "--"), strict=False):
        axes.plot(np.sort(present(values)), style, color=colour, label=label)
        axes.axhline(chance, color=colour, linestyle=":", linewidth=1)
    axes.set(xlabel="Subjects, from each line's worst\n(dotted: chance)", ylabel="Balanced accuracy, %")
    plots.legend_above(axes, columns=2 if study.schemes else 1)


def _draw_gaps(gaps: Array, axes: Axes) -> None:
    falling = -np.sort(-100 * present(gaps))
    for scheme, side in (("PS", falling.clip(min=0)), ("SR", falling.clip(max=0))):
        label = f"{np.count_nonzero(side):,} higher under {scheme}"
        axes.stairs(side, fill=True, color=plots.COLOURS[scheme], label=label)
    axes.set(xlabel="Subjects, by their difference", ylabel="PS less SR, points")
    plots.legend_above(axes, columns=1)
