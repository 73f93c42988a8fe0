"""Trials from a table with one row for each: labels and features."""

from pathlib import Path

import numpy as np

from hbench.formats.numbers import numbers_of
from hbench.formats.tables import NUMBER, ROW
from hbench.kinds.eeg.own.inputs import ask_for_features
from hbench.kinds.eeg.own.spec import EegSpec
from hbench.kinds.eeg.own.trials import LABELS, Trials, digest_of_values
from hbench.kinds.reading.labels import WHERE, require_filled
from hbench.kinds.reading.names import listed
from hbench.kinds.reading.rows import read_rows


def read_features(spec: EegSpec, root: Path, path: Path) -> Trials:
    rows = read_rows(path, spec.columns, ["subject", "ps"], ["sr"])
    require_filled(rows, LABELS)
    labels = rows.select(name for name in (*LABELS, WHERE) if name in rows.columns)
    names = [name for name in rows.columns if name not in (*LABELS, WHERE, ROW)]
    if not (patterns := spec.features or spec.channels):
        numeric = [name for name in names if rows[name].str.contains(NUMBER).fill_null(False).all()]
        table = numbers_of(rows, numeric, path) if numeric else np.empty((len(rows), 0))
        raise ask_for_features(
            spec, root, labels, names, numeric, table, lambda kept: digest_of_values(table[:, np.isin(numeric, kept)])
        )
    kept = listed(patterns, names, "feature")
    values = numbers_of(rows, kept, path)
    return Trials(labels, lambda rows: values[rows], lambda: digest_of_values(values), "features", {"ch_names": kept})
