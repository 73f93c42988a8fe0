"""Trials from a table with one row for each: labels and features."""

from pathlib import Path

from hbench.errors import some_of
from hbench.own.eeg.allowed import against_name, against_values, parted_labels, without
from hbench.own.eeg.trials import LABELS, Trials, digest_of_values
from hbench.own.labels import WHERE, one_spelling, require_filled
from hbench.own.names import listed
from hbench.own.rows import read_rows
from hbench.own.spec import EegSpec
from hbench.table_numbers import is_numeric, numbers_of
from hbench.tables import ROW


def read_features(spec: EegSpec, path: Path) -> Trials:
    rows = read_rows(path, spec.columns, ["subject", "ps"], ["sr"])
    require_filled(rows, LABELS)
    labels = rows.select(name for name in (*LABELS, WHERE) if name in rows.columns)
    names = [name for name in rows.columns if name not in (*LABELS, WHERE, ROW)]
    spelt = one_spelling(one_spelling(labels, ["subject"], []), ["ps", "sr"], [])
    notes: list[str] = []
    if patterns := spec.features or spec.channels:
        kept = listed(patterns, names, "feature")
        values = numbers_of(rows, kept, path)
    else:
        reasons = {name: against_name(name) or (None if is_numeric(rows[name]) else "not numbers") for name in names}
        numeric = without(names, reasons, "features", [])
        values = numbers_of(rows, numeric, path)
        reasons |= {name: against_values(column, spelt) for name, column in zip(numeric, values.T, strict=True)}
        kept = without(names, reasons, "features", notes)
        values = values[:, [reasons[name] is None for name in numeric]]
    if perfect := [name for name, column in zip(kept, values.T, strict=True) if parted_labels(column, spelt)]:
        notes.append(f"Given to the model, though each tells the classes apart without error: {some_of(perfect)}.")
    return Trials(
        labels, lambda rows: values[rows], lambda: digest_of_values(values), "features", {"ch_names": kept}, notes
    )
