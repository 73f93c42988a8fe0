"""Which cells a rule of task.toml means: values, patterns with *, and comparisons such as "> 3, <= 6"."""

import operator
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from math import isfinite

import polars as pl

from hbench._util.errors import HbenchError
from hbench.formats.tables import WITH_COMMA, WITH_POINT
from hbench.kinds.eeg.own.spec import Rule, as_list
from hbench.kinds.reading.labels import WHERE, folded, is_missing

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISON = re.compile(r"\s*([<>]=?)\s*(median|[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*", re.IGNORECASE)


def meets(rows: pl.DataFrame, column: str, rule: Rule) -> pl.Series:
    """For each row. A median is that of a subject's rows, where they name one."""
    cells = rows.select(WHERE, cell=column, subject="subject" if "subject" in rows.columns else pl.lit(""))
    cells = cells.with_columns(missing=is_missing("cell"))
    numbers = {cell: _number(cell) for cell in cells["cell"].drop_nulls().unique()}
    cells = cells.with_columns(number=pl.Series([numbers.get(cell) for cell in cells["cell"]], dtype=pl.Float64))
    return cells.select(pl.any_horizontal(_test(cells, numbers, text) for text in as_list(rule))).to_series()


def _test(cells: pl.DataFrame, numbers: dict[str, float | None], text: str) -> pl.Expr:
    if all(parts := [COMPARISON.fullmatch(part) for part in text.split(",")]):
        for cell, where in cells.filter(~pl.col("missing"), pl.col("number").is_null())["cell", WHERE].rows()[:1]:
            if "," in cell:
                raise HbenchError(f"{cell!r} in {where} cannot be compared with {text!r}. Write it as a plain number.")
        number, tests = pl.col("number"), []
        for sign, bound in (part.groups() for part in parts if part):
            limit = number.median().over("subject") if bound.lower() == "median" else float(bound)
            tests.append(COMPARISONS[sign](number, limit))
        return pl.all_horizontal(tests).fill_null(False)
    name, wanted = folded(text), _number(text)
    pattern = name.replace("[", "[[]").replace("?", "[?]")
    named = [
        cell
        for cell, number in numbers.items()
        if fnmatchcase(folded(cell), pattern) or (number is not None and number == wanted)
    ]
    return pl.col("missing") if name == "n/a" else pl.col("cell").is_in(named).fill_null(False) & ~pl.col("missing")


def _number(cell: str) -> float | None:
    """None too where a comma could mark decimals or thousands."""
    if re.search(WITH_COMMA, cell) and not re.search(WITH_POINT, cell):
        cell = cell.replace(",", ".")
    with suppress(ValueError):
        return number if isfinite(number := float(cell.replace("\u2212", "-"))) else None
    return None
