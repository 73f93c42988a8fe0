"""Answers made elsewhere, as the evaluator's own predictions. Messages use the ids that the user wrote."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl

from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench._util.shuffling import shuffled
from hbench.core.task import AnswerKey
from hbench.formats.numbers import numbers_of
from hbench.formats.tables import ROW
from hbench.kinds.coverage import check_coverage
from hbench.kinds.outside.aliases import tested_items
from hbench.kinds.protocol import Protocol


class Translator(ABC):
    def __init__(self, key: AnswerKey, tracks: Mapping[str, Protocol]) -> None:
        self.key, self.items = key, tested_items(key, tracks)
        self.tracks = {name: protocol for name, protocol in tracks.items() if protocol.by_default}

    @abstractmethod
    def read(self, path: Path) -> pl.DataFrame:
        """The file's cells as text."""

    @abstractmethod
    def from_answers(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The same from an `id` and a `prediction` for each item, as Python holds them."""

    def translate(self, rows: pl.DataFrame, requested: Sequence[str] = ()) -> pl.DataFrame:
        """The ids are an export's, or the task's own."""
        rows = self._by_id(rows)
        parts = []
        for protocol, given in self._by_track(rows.with_columns(seed=_seeds(rows)), requested):
            items = self._items(protocol)
            written = "alias" if given["id"].str.to_lowercase().is_in(items["alias"].implode()).any() else "id"
            given = self._covering(
                protocol, given.with_columns(spelled("id", items[written])), items.with_columns(written=written)
            )
            parts.append(
                self._predictions(protocol, given, written == "alias").with_columns(track=pl.lit(protocol.track.name))
            )
        return pl.concat(parts, how="diagonal")

    @abstractmethod
    def _by_id(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With the item or query in `id`, and at most one track in a row."""

    @abstractmethod
    def _predictions(self, protocol: Protocol, given: pl.DataFrame, exported: bool) -> pl.DataFrame:
        """`given` has `seed`, `fold`, and the task's own id in `item`."""

    @abstractmethod
    def _unnamed_track(self) -> str:
        """The one meant where neither the file nor the user names any."""

    def _items(self, protocol: Protocol) -> pl.DataFrame:
        return self.items

    def _by_track(self, rows: pl.DataFrame, requested: Sequence[str]) -> list[tuple[Protocol, pl.DataFrame]]:
        named: list[str] = []
        if "track" in rows.columns:
            check_filled(rows, "track")
            rows = rows.with_columns(spelled("track", self.tracks))
            named = rows["track"].unique(maintain_order=True).to_list()
        for name in (*requested, *named):
            if name not in self.tracks:
                raise unknown_name(f"{self.key.manifest.name} track for outside predictions called", name, self.tracks)
        if not named:
            return [(self.tracks[name], rows) for name in dict.fromkeys(requested or [self._unnamed_track()])]
        if absent := [name for name in requested if name not in named]:
            raise HbenchError(f"No row is of the track {absent[0]!r}. There are: {', '.join(named)}.")
        return [(self.tracks[name], rows.filter(track=name)) for name in dict.fromkeys(requested or named)]

    def _covering(self, protocol: Protocol, given: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
        name, asked = protocol.track.name, items.join(protocol.expected(self.key), on="id", how="semi")
        # An export does not say which tracks test an item, since that could give a label away.
        spare = items.join(asked, on="id", how="anti").select(id="written")
        given = given.join(spare, on="id", how="anti")
        if given.is_empty():
            raise HbenchError(f"No row is of an item that the track {name!r} tests. Predict every test item.")
        answered = given.select("seed", "id")
        one_row_each = "prediction" in given.columns
        check_coverage(
            asked.select("fold", id="written"), answered if one_row_each else answered.unique(), f"The track {name!r}"
        )
        return given.drop("fold", "item", strict=False).join(asked.select("fold", item="id", id="written"), on="id")


def in_order(scored: pl.DataFrame, candidate: str, salt: str = "ties") -> pl.DataFrame:
    """With each row's `place` for its id. Ties break as in the evaluator, and not by the file's order."""
    if len(repeated := scored.filter(scored.select("seed", "id", candidate).is_duplicated()).sort(ROW)):
        first = repeated.row(0, named=True)
        raise HbenchError(f"The {candidate} {first[candidate]} is repeated for {first['id']}. Give it once.")
    order = pl.col("own").cast(pl.Enum(shuffled(scored["own"].unique(), salt)))
    ordered = scored.sort(pl.col("score"), order, descending=[True, False])
    return ordered.with_columns(place=pl.int_range(1, pl.len() + 1).over("seed", "id"))


def check_filled(rows: pl.DataFrame, *columns: str) -> None:
    for column in columns:
        if len(empty := rows.filter(pl.col(column).is_null())):
            raise HbenchError(f"Row {empty[ROW].sort()[0]} has no {column}. Fill it in.")


def spelled(column: str, known: Iterable[str]) -> pl.Expr:
    """A known name in whatever letter case gets its proper one. Anything else stays, to be refused by name."""
    names = list(known)
    text = pl.col(column)
    folded = text.str.to_lowercase().replace_strict({name.lower(): name for name in names}, default=text)
    return pl.when(text.is_in(names)).then(text).otherwise(folded)


def numbers(rows: pl.DataFrame, column: str) -> pl.Series:
    return pl.Series(numbers_of(rows, [column], "the predictions")[:, 0])


def _seeds(rows: pl.DataFrame) -> pl.Expr | pl.Series:
    if "seed" not in rows.columns:
        return pl.lit(0, pl.Int64)
    seeds = numbers(rows, "seed")
    found = seeds.unique().sort().to_list()
    if found != list(range(len(found))):
        raise HbenchError(f"The seeds are {some_of(f'{seed:g}' for seed in found)}. Number them from 0, with no gap.")
    return seeds.cast(pl.Int64)
