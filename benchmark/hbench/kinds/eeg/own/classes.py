"""From the cells of `ps` and `sr` to classes, whatever file they came from."""

import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.kinds.eeg.own.lines import line
from hbench.kinds.eeg.own.rules import meets
from hbench.kinds.eeg.own.spec import EegSpec, Label, Rule, as_list
from hbench.kinds.eeg.own.trials import SOURCE
from hbench.kinds.reading.labels import WHERE, classes_of, is_missing, natural_order, one_spelling, require_filled

SCHEMES: tuple[Label, ...] = ("ps", "sr")
MEDIAN_SPLIT = {"low": "<= median", "high": "> median"}


def classified(spec: EegSpec, labels: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """The trials that stay, with their classes. `SOURCE` is each one's row in `labels`."""
    require_filled(labels, ["subject"])
    for label in (*spec.classes, *spec.leave_out):
        if label not in labels.columns:
            columns = line("columns", spec.columns | {label: "rating"})
            raise HbenchError(f"task.toml has a rule for `{label}`, but no column. Name yours, as in:\n{columns}")
    labels = _without_left_out(spec, one_spelling(labels, ["subject"], notes).with_row_index(SOURCE), notes)
    schemes = [label for label in SCHEMES if label in labels.columns]
    for label in schemes:
        try:
            require_filled(labels, [label])
        except HbenchError as error:
            remedy = _leaving_out(spec, label, ["n/a"])
            raise HbenchError(f"{error} Or leave such trials out, with this in task.toml:\n{remedy}") from None
        if label in spec.classes:
            labels = labels.with_columns(_classes(spec, labels, label, notes))
    return one_spelling(labels, schemes, notes)


def classes_by_label(spec: EegSpec, labels: pl.DataFrame) -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for label in (label for label in SCHEMES if label in labels.columns):
        try:
            classes[label] = classes_of(labels, label)
        except HbenchError as error:
            if labels[label].n_unique() < 2:
                raise
            raise HbenchError(f"{error} {how_to_bin(spec, label)}") from None
    return classes


def how_to_bin(spec: EegSpec, label: str) -> str:
    example = line("classes", dict([*spec.classes.items(), (label, MEDIAN_SPLIT)]))
    return f"State the classes in task.toml, as in:\n{example}"


def _without_left_out(spec: EegSpec, labels: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    subjects = set(labels["subject"])
    for label, rule in spec.leave_out.items():
        if (out := meets(labels, label, rule)).any():
            places = some_of(labels[WHERE].filter(out), 3)
            notes.append(f"Left out {out.sum():,} of {len(labels):,} trials by their `{label}`: {places}.")
            labels = labels.filter(~out)
    if labels.is_empty():
        raise HbenchError("`leave_out` leaves no trial. Check it, and the columns of the labels.")
    if gone := subjects - set(labels["subject"]):
        notes.append(f"No trial is left of {some_of(sorted(gone))}.")
    return labels


def _classes(spec: EegSpec, labels: pl.DataFrame, label: Label, notes: list[str]) -> pl.Series:
    members = {name: meets(labels, label, rule) for name, rule in spec.classes[label].items()}
    if pl.DataFrame({label: list(members)}).select(is_missing(label).any()).item():
        raise HbenchError(f"A class of `{label}` is named as a missing value is. Use `leave_out`, or another name.")
    counts = pl.DataFrame(list(members.values()), [str(number) for number in range(len(members))]).sum_horizontal()
    if (counts > 1).any():
        row = (counts > 1).arg_true()[0]
        both = " and ".join(repr(name) for name, inside in members.items() if inside[row])
        raise HbenchError(
            f"`{label}` is {labels[label][row]!r} in {labels[WHERE][row]}, which `classes` puts in {both}. Give each "
            "value one class."
        )
    if len(stray := labels.filter(counts == 0)):
        values = sorted(stray[label].unique(), key=natural_order)
        raise HbenchError(
            f"`classes` has no class for {len(stray):,} trials whose `{label}` is {some_of(map(repr, values))}, as in "
            f"{stray[WHERE][0]}. Give them one, or leave them out, with this in task.toml:\n"
            f"{_leaving_out(spec, label, values[:50])}"
        )
    if empty := [name for name, inside in members.items() if not inside.any()]:
        values = sorted(labels[label].unique(), key=natural_order)
        raise HbenchError(f"No trial is in the class {empty[0]!r}: `{label}` has {some_of(values, 12)}. Correct it.")
    notes.append(f"`{label}` has {some_of((f'{inside.sum():,} of {name!r}' for name, inside in members.items()), 8)}.")
    classes = (pl.when(inside).then(pl.lit(name)) for name, inside in members.items())
    return labels.select(pl.coalesce(classes).alias(label)).to_series()


def _leaving_out(spec: EegSpec, label: Label, values: list[str]) -> str:
    rule: Rule = [*as_list(spec.leave_out.get(label)), *values]
    return line("leave_out", spec.leave_out | {label: rule})
