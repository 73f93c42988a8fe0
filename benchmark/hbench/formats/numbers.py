"""Numbers in a table, with a decimal point or a decimal comma."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError
from hbench.formats.tables import NUMBER, ROW, WITH_COMMA, WITH_POINT


def is_numeric(column: pl.Series) -> bool:
    """Most of its cells are. The others are then faults to name, and no reason to leave the column out."""
    return 2 * column.str.contains(NUMBER).sum() > column.count()


def numbers_of(table: pl.DataFrame, columns: Sequence[str], path: Path | str) -> NDArray[np.float64]:
    """Rows x columns. One decimal mark holds for all of them."""
    cells = pl.concat([table[column].alias("cell") for column in columns])

    def fault(where: pl.Series, problem: str) -> HbenchError:
        index = where.arg_true()[0]
        column, row = divmod(index, len(table))
        found = "empty" if cells[index] is None else repr(cells[index][:40])
        return HbenchError(f"In {path} row {table[ROW][row]}, `{columns[column]}` is {found}, {problem}")

    values = cells.cast(pl.Float64, strict=False)
    if values.has_nulls():
        point, comma = (cells.str.contains(pattern).fill_null(False) for pattern in (WITH_POINT, WITH_COMMA))
        if not (point | comma).all():
            raise fault(~(point | comma), "where a number is needed. Fill it in, or remove the row.")
        if not (point.all() or comma.all()):
            rarer = ~point if point.sum() > comma.sum() else ~comma
            raise fault(rarer, "and other cells have another decimal mark. Use one throughout.")
        if point.all() and comma.all() and (marked := cells.str.contains("[.,]")).any():
            raise fault(marked, "which may mark decimals or thousands. Save plain numbers with a decimal point.")
        digits = cells.str.replace_all("[^-+\u22120-9eE.]" if point.all() else "[^-+\u22120-9eE,]", "")
        values = digits.str.replace_many([",", "\u2212"], [".", "-"]).cast(pl.Float64)
    if not (usable := values.abs() <= float(np.finfo(np.float32).max)).all():
        raise fault(~usable, "where a finite number is needed. Fill it in, or remove the row.")
    return values.to_numpy().reshape(len(columns), -1).T
