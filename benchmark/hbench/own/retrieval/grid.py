"""A table of numbers, as a logger writes it: with or without a header, perhaps under a few lines of notes."""

import re
from itertools import chain
from pathlib import Path
from statistics import mode

import polars as pl

from hbench.errors import HbenchError
from hbench.table_numbers import NUMBER
from hbench.tables import Row, frame_of, readings

SEPARATORS = ";\t,| "
"""Of two that fit as well, the earlier one wins."""
UNIT = re.compile(r"[(\[].*[)\]]|[mµun]?[sgv]|sec|m/s.*|-?", re.IGNORECASE)
NOT_FINITE = frozenset(["nan", "inf", "-inf", "na", "n/a", "null"])


def read_grid(path: Path, name: str) -> tuple[pl.DataFrame, bool]:
    """The cells as text, and whether the file names its columns."""
    options = []
    for first, rest in readings(path, SEPARATORS):
        rows = [row for row in first if "".join(row[1]).strip()]
        if (start := _first_sample(rows)) is not None:
            width = mode(_width(row) for row in rows[start:])
            header, start = _header(rows, start, width)
            # Under the wrong separator, fewer cells are numbers, or the header does not fit the rows.
            fit = (header is not None, sum(len(_number_columns(row)) / _width(row) for row in rows[start:]), width)
            options.append((fit, header, width, chain(rows[start:], rest)))
    if not options:
        raise HbenchError(f"{name} has no rows of numbers near its top. Save one sample a row, under one header row.")
    _, header, width, samples = max(options, key=lambda option: option[0])
    names = header or [f"column {number + 1}" for number in range(width)]
    return frame_of(path, names, samples), header is not None


def _header(rows: list[Row], start: int, width: int) -> tuple[list[str] | None, int]:
    """The names above the samples, and where the samples begin: faulty ones too, so that they are named."""
    cells, first = len(rows[start][1]), start
    while first and _width(rows[first - 1]) == width and 2 * len(_number_columns(rows[first - 1])) > width:
        first -= 1
    above = [row for row in rows[:first] if width <= _width(row) <= cells][-2:]
    if not above or above[-1] is not rows[first - 1]:
        return None, first
    has_units = all(UNIT.fullmatch(cell.strip()) for cell in above[-1][1])
    return [cell.strip() for cell in above[0 if has_units else -1][1]], first


def _first_sample(rows: list[Row]) -> int | None:
    """The first row that has numbers wherever the usual row has. A note such as "rate,1000" has not."""
    patterns = [pattern for row in rows if (pattern := _number_columns(row))]
    if not patterns:
        return None
    usual = mode(reversed(patterns))
    return next(
        index
        for index, row in enumerate(rows)
        if _number_columns(row) and usual <= _number_columns(row) | _missing_columns(row)
    )


def _number_columns(row: Row) -> frozenset[int]:
    cells = (cell.strip() for cell in row[1])
    return frozenset(i for i, cell in enumerate(cells) if re.search(NUMBER, cell) or cell.lower() in NOT_FINITE)


def _missing_columns(row: Row) -> frozenset[int]:
    """So that a gap in the first sample is named, and the row is not taken for a note."""
    return frozenset(index for index, cell in enumerate(row[1]) if not cell.strip())


def _width(row: Row) -> int:
    return max(index for index, cell in enumerate(row[1], 1) if cell.strip())
