"""Which events of a recording are trials, where their labels are, and which stretches cannot be used."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench.kinds.eeg.own.lines import line
from hbench.kinds.eeg.own.rules import meets
from hbench.kinds.eeg.own.sidecars import LASTS, SECONDS
from hbench.kinds.eeg.own.spec import EegSpec, Label, Rows, as_list
from hbench.kinds.reading.labels import WHERE, folded, is_missing, natural_order

NAMING = ("trial_type", "value")
"""The columns in which BIDS names an event."""
BAD = r"^BAD|^(?i)bad([^a-z]|$)"
JOINT = r"(?i)^((bad |edge )?boundary$|edge$|new segment)"
"""Where two stretches were put together. EEGLAB gives it the duration of what was cut out."""
GAP = r"(?i)^bad_(acq_skip|nan)"
TIMES = ("onset", "duration", "sample")

Spans = NDArray[np.float64]
"""Rows of a start and an end, in seconds."""


def columns_of(events: pl.DataFrame) -> list[str]:
    return [name for name in events.columns if name not in (WHERE, SECONDS, LASTS)]


def values_of(events: pl.DataFrame, column: str) -> list[str]:
    return sorted(events.filter(~is_missing(column))[column].unique(), key=natural_order)


def column_of(spec: EegSpec, label: str) -> str:
    return spec.columns.get(label, label).strip().lower()


def chosen(events: pl.DataFrame, rows: Rows) -> pl.Series:
    inside = pl.repeat(True, len(events), eager=True)
    for name, rule in rows.items():
        column = name.strip().lower()
        inside &= meets(events, column, rule) if column in events.columns else False
    return inside


def require_known(spec: EegSpec, events: pl.DataFrame) -> None:
    """A misspelt name would lose a condition in silence. `events` are those of all recordings."""
    columns = columns_of(events)
    for rows in (spec.events or {}, *(rows for _, _, rows in _elsewhere(spec))):
        for name, rule in rows.items():
            if (column := name.strip().lower()) not in columns:
                raise unknown_name("column of the events called", name, columns)
            for value in as_list(rule):
                if not meets(events, column, value).any():
                    raise unknown_name(f"event whose `{column}` is", value, values_of(events, column)[:40])


def trials_among(spec: EegSpec, events: pl.DataFrame) -> pl.DataFrame:
    """The trials' rows. A label that another event holds comes under the label's own name."""
    at = chosen(events, spec.events or {}).arg_true().to_list()
    trials = events[at]
    for label, side, rows in _elsewhere(spec):
        if (column := column_of(spec, label)) not in events.columns:
            raise unknown_name(f"column for `{label}` in the events called", column, columns_of(events))
        holders = (chosen(events, rows) & ~events.select(is_missing(column)).to_series()).arg_true().to_numpy()
        bounds = pairwise([*at, len(events)] if side == "after" else [-1, *at])
        cells = []
        for place, (start, stop) in zip(trials[WHERE], bounds, strict=True):
            found = events[holders[holders.searchsorted(start, "right") : holders.searchsorted(stop)]]
            if len({folded(cell) for cell in found[column]}) > 1:
                raise HbenchError(
                    f"Several events {side} the trial in {place} could give its `{label}`: {some_of(found[WHERE], 3)}. "
                    f"Narrow `{side}`. If they belong to other stimuli, list those in `events` and in `leave_out`."
                )
            cells.append(found[column][0] if len(found) else None)
        trials = trials.with_columns(pl.Series(f"{label} {side}", cells, pl.String))
    return trials


def label_columns(spec: EegSpec) -> dict[str, str]:
    """The task's `columns`, as they are called among the trials."""
    return spec.columns | {label: f"{label} {side}" for label, side, _ in _elsewhere(spec)}


def require_own_labels(spec: EegSpec, events: pl.DataFrame) -> None:
    """Of a label that no trial's row has. `events` are those of all recordings."""
    own = chosen(events, spec.events or {})
    for label, column in ((label, column_of(spec, label)) for label in ("ps", "sr")):
        if label in spec.columns and column not in events.columns:
            raise unknown_name(f"column for `{label}` in the events called", column, columns_of(events))
        if column not in events.columns or any(label == moved for moved, _, _ in _elsewhere(spec)):
            continue
        filled = events.select(~is_missing(column)).to_series()
        if filled.any() and not (filled & own).any():
            name = naming_column(spec)
            side = "after" if filled.arg_true()[0] > own.arg_true()[0] else "before"
            rows = {name: values_of(events.filter(filled), name)[:20] or ["n/a"]}
            raise HbenchError(
                f"`{column}` is empty in the trials' own rows, and filled in others, such as "
                f"{events.filter(filled)[WHERE][0]}. If those come {side} their trial, add to task.toml:\n"
                f"{line(side, {**(getattr(spec, side) or {}), label: rows})}"
            )


def unused(spec: EegSpec, events: pl.DataFrame) -> pl.DataFrame:
    """The events that are no trials, and hold no label."""
    for rows in (spec.events or {}, *(rows for _, _, rows in _elsewhere(spec))):
        events = events.filter(~chosen(events, rows))
    return events


def tally(spec: EegSpec, events: pl.DataFrame) -> str:
    """For a message: how often each name occurs, in the first column that `events` goes by."""
    if (column := naming_column(spec)) not in events.columns:
        return f"no column `{column}`"
    counts = Counter(events[column].fill_null("n/a"))
    return some_of((f"{count:,} of {name[:40]!r}" for name, count in counts.most_common()), 12)


def naming_column(spec: EegSpec) -> str:
    return next(iter(spec.events or {})).strip().lower()


def marked_spans(spec: EegSpec, events: pl.DataFrame) -> tuple[Spans, Spans]:
    """What is marked bad, and where the recording is broken. An event that the task uses is no mark."""
    events = unused(spec, events)
    start, end = pl.col(SECONDS), pl.col(SECONDS) + pl.col(LASTS)

    def spans(pattern: str, until: pl.Expr) -> Spans:
        named = [pl.col(column).str.contains(pattern) for column in NAMING if column in events.columns]
        marks = events.filter(pl.any_horizontal(False, *named), start.is_not_null())
        return marks.select(start, until=until).to_numpy().reshape(-1, 2)

    return spans(BAD, end), np.concatenate([spans(JOINT, start), spans(GAP, end)])


def _elsewhere(spec: EegSpec) -> Iterator[tuple[Label, str, Rows]]:
    sides: Mapping[str, dict[Label, Rows] | None] = {"before": spec.before, "after": spec.after}
    return ((label, side, rows) for side, labels in sides.items() for label, rows in (labels or {}).items())
