"""Labels that may not be what they seem: a measurement in place of classes, or a name that was mistyped once."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from statistics import mean, median, pvariance

import polars as pl

from hbench._util.documents import to_json
from hbench._util.errors import HbenchError, some_of
from hbench.formats.numbers import is_numeric
from hbench.kinds.reading.labels import WHERE, folded, natural_order
from hbench.kinds.reading.spec import Spec

SCALE_POINTS = 11
"""A scale from 0 to 10 is often meant as classes."""
BALANCED = 0.6
"""Numbered stimuli are given equally often, so their counts' variance is under this share of their mean."""
FEW_ROWS = 2
FAR_FEWER = 5


def require_classes(spec: Spec, rows: pl.DataFrame, column: str, how_to_bin: str) -> None:
    counts = Counter(rows[column].drop_nulls())
    is_stated = spec.frozen_earlier or column in map(str.lower, spec.categorical)
    is_balanced = min(counts.values()) > 1 and pvariance(counts.values()) < BALANCED * mean(counts.values())
    if is_stated or len(counts) <= SCALE_POINTS or is_balanced:
        return
    if is_numeric(rows[column]):
        raise HbenchError(
            f"`{column}` has {len(counts):,} different numbers in {len(rows):,} rows "
            f"({some_of(sorted(counts, key=natural_order), 3)}). Are they ratings or measurements? {how_to_bin}\n"
            "If each number is a class of its own, add this at the top of task.toml:\n"
            f"categorical = {to_json([*spec.categorical, column], 0)}"
        )


def possible_slips(spec: Spec, rows: pl.DataFrame, column: str) -> Iterator[str]:
    """Any rare subject may be a slip. A class or a group is often rare, so it must also be spelt like another."""
    counts, stated = Counter(rows[column].drop_nulls()), set(map(folded, spec.rare))
    usual = median(counts[name] for name in rows[column].drop_nulls())
    rare = [name for name, count in counts.items() if count <= min(FEW_ROWS, usual / FAR_FEWER)]
    common = {_without_digits(name): name for name in counts.keys() - set(rare)}
    described = {}
    for name in (name for name in rare if folded(name) not in stated and not spec.frozen_earlier):
        alike = _spelt_alike(_without_digits(name), common)
        if alike or column == "subject":
            place = rows.filter(pl.col(column) == name)[WHERE][0]
            described[name] = f"{name!r} in {place}" + (f" (is it {common[alike[0]]!r}?)" if alike else "")
    if described:
        yield (
            f"`{column}` is {some_of(described.values())}, in at most {FEW_ROWS} rows where {usual:,.0f} are usual. "
            "Correct a slip. If it is meant, add this at the top of task.toml:\n"
            f"rare = {to_json([*spec.rare, *described], 0)}"
        )


def _spelt_alike(name: str, others: Collection[str]) -> list[str]:
    """Two swapped letters leave little of a short name, so the same letters in another order count too."""
    if name in others:
        return []
    return get_close_matches(name, others, 1, 0.7) or [other for other in others if sorted(other) == sorted(name)]


def _without_digits(name: str) -> str:
    """Names that differ only in their numbers are no sign of a slip."""
    return re.sub(r"[\d.,+-]", "", folded(name))
