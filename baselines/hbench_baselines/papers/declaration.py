"""What a paper's table is declared with."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import msgspec

from hbench.sdk import Estimate, Record, Section
from hbench_baselines.papers.sources import Absent, Source


@dataclass(frozen=True)
class Reading:
    """Our value of a cell, written as the paper writes it."""

    value: str
    interval: str = ""
    chance: str = ""
    figure: tuple[str, Section] | None = None
    """The task, and the tables and plot that the value sums up."""

    @classmethod
    def of(cls, score: Estimate, scale: int = 100, digits: int = 1) -> Reading:
        value, low, high, chance = (f"{scale * (part or 0):.{digits}f}" for part in msgspec.structs.astuple(score))
        return cls(value, "" if score.low is None else f"{low} to {high}", chance)


@dataclass(frozen=True)
class Cell:
    row: str
    column: str
    reported: str
    """As printed. Empty where our copy of the paper has no value."""
    source: Source | Absent
    read: Callable[[Any], Reading] | None = None
    """From what the source obtains."""


@dataclass(frozen=True)
class Exhibit:
    """A table or a figure."""

    label: str
    title: str
    cells: Sequence[Cell]
    notes: Sequence[str] = ()

    @property
    def number(self) -> str:
        return self.label.split()[-1]


class Printed(Record, kw_only=True, frozen=True):
    title: str
    columns: list[str]
    rows: dict[str, list[str]]

    def entries(self) -> Iterator[tuple[str, str, str]]:
        """Row, column and value."""
        for row, values in self.rows.items():
            yield from ((row, column, value) for column, value in zip(self.columns, values, strict=True))


class _Reported(Record, kw_only=True, frozen=True):
    format_version: Literal[1]
    tables: dict[int, Printed]


@cache
def printed(paper: str) -> dict[int, Printed]:
    """The paper's own values, by the number of the table."""
    content = files("hbench_baselines.papers").joinpath("reported", f"{paper}.toml").read_bytes()
    return msgspec.toml.decode(content, type=_Reported).tables


def exhibit(
    label: str, table: Printed, cells_of: Callable[[str, str, str], Cell | Iterable[Cell]], *notes: str
) -> Exhibit:
    """Every printed entry becomes one cell, or several where it holds several values."""
    made = (cells_of(*entry) for entry in table.entries())
    return Exhibit(
        label, table.title, [cell for part in made for cell in ([part] if isinstance(part, Cell) else part)], notes
    )
