"""Trials from a table with one row for each: labels and features."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import unknown_name
from hbench.formats.numbers import numbers_of
from hbench.formats.tables import NUMBER, ROW
from hbench.kinds.eeg.own.inputs import ask_for_features
from hbench.kinds.eeg.own.order import times_of
from hbench.kinds.eeg.own.spec import EegSpec
from hbench.kinds.eeg.own.trials import LABELS, Trials, digest_of_values
from hbench.kinds.reading.labels import WHERE, is_missing
from hbench.kinds.reading.names import listed
from hbench.kinds.reading.rows import read_rows


def read_features(spec: EegSpec, root: Path, path: Path) -> Trials:
    rows = read_rows(path, spec.columns, ["subject", "ps"], ["sr", *spec.time_columns])
    for name in (name for name in spec.time_columns if name not in rows.columns):
        raise unknown_name("column for `order` called", name, (one for one in rows.columns if one not in (WHERE, ROW)))
    labels = rows.select(name for name in (*LABELS, WHERE) if name in rows.columns)
    labels = labels.with_columns(times_of(rows, spec.time_columns, path)) if spec.time_columns else labels
    names = [name for name in rows.columns if name not in (*LABELS, *spec.time_columns, WHERE, ROW)]
    if not (patterns := spec.features or spec.channels):
        filled = {name: rows[name].filter(~_gaps(rows[name])) for name in names}
        numeric = [name for name, cells in filled.items() if len(cells) and cells.str.contains(NUMBER).all()]
        table = numbers_with_gaps(rows, numeric, path) if numeric else np.empty((len(rows), 0))
        raise ask_for_features(
            spec, root, labels, names, numeric, table, lambda kept: digest_of_values(table[:, np.isin(numeric, kept)])
        )
    kept = listed(patterns, names, "feature")
    values = numbers_with_gaps(rows, kept, path)
    digested = [kept.index(name) for name in spec.as_digested(kept, names)]
    return Trials(
        labels, lambda rows: values[rows], lambda: digest_of_values(values[:, digested]), "features", {"ch_names": kept}
    )


def numbers_with_gaps(rows: pl.DataFrame, columns: list[str], path: Path) -> NDArray[np.float64]:
    """Rows x columns, with NaN for an empty cell or a word for a missing value."""
    gaps = [_gaps(rows[name]) for name in columns]
    filled = rows.with_columns(rows[name].set(gap, "0") for name, gap in zip(columns, gaps, strict=True) if gap.any())
    return np.where(np.column_stack(gaps), np.nan, numbers_of(filled, columns, path))


def _gaps(cells: pl.Series) -> pl.Series:
    if not (doubtful := cells.cast(pl.Float64, strict=False).is_nan().fill_null(True)).any():
        return doubtful
    return cells.to_frame("cell").select(is_missing("cell")).to_series()
