"""One side of a fold, for training outside hbench. Each kind adds its inputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import version
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import ArrayLike

from hbench._util.errors import HbenchError, unknown_name
from hbench._util.extras import needs_extra
from hbench._util.files import atomic
from hbench._util.home import home
from hbench._util.shuffling import opaque, shuffled
from hbench.data.folds import fold_names
from hbench.data.media_table import MediaTable
from hbench.data.store import TaskData
from hbench.kinds.protocol import Protocol

if TYPE_CHECKING:
    import datasets

RECORDS_AT_ONCE = 64


class Split:
    """Its items are in the order of `ids`, which is a fixed shuffle, so that it tells nothing of the labels."""

    def __init__(self, data: TaskData, tracks: Mapping[str, Protocol], fold: str, rows: pl.DataFrame) -> None:
        self._data, self._tracks, self._fold, self._rows = data, tracks, fold, rows

    @cached_property
    def ids(self) -> list[str]:
        return shuffled(self._rows["id"].unique(), "split")

    @cached_property
    def table(self) -> pl.DataFrame:
        """Its rows of the answer key."""
        order = pl.DataFrame({"id": self.ids}, {"id": pl.String})
        return order.join(self._rows.drop(fold_names(self._rows)), on="id", maintain_order="left_right")

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} items>"

    def to_dataset(self) -> datasets.Dataset:
        """A row for each of `ids`. The whole task is written once, and each split is a view of that file."""
        with needs_extra("hub", "to_dataset"):
            import datasets

        digest = opaque("dataset", self._data.key.digest, self._data.media_digest, version("hbench"))
        if not (path := home() / "datasets" / f"{digest}.arrow").exists():
            whole = type(self)(self._data, self._tracks, self._fold, self._data.key.table)
            schema, records = datasets.Features(whole._features(datasets)).arrow_schema, whole._records()
            # The library's own writer would turn each sample into a Python object first.
            with atomic(path) as scratch, pa.ipc.new_stream(str(scratch), schema) as writer:
                while batch := list(islice(records, RECORDS_AT_ONCE)):
                    writer.write_table(pa.Table.from_pylist(batch, schema))
        dataset = datasets.Dataset.from_file(str(path))
        rows = {name: row for row, name in enumerate(dataset.data["id"].to_pylist())}
        return dataset.select([rows[name] for name in self.ids], keep_in_memory=True)

    @cached_property
    def _media(self) -> MediaTable:
        return self._data.open_media()

    def _features(self, datasets: Any) -> dict[str, Any]:
        return dict(datasets.Features.from_arrow_schema(self.table.clear().to_arrow().schema))

    def _records(self) -> Iterator[dict[str, Any]]:
        """One for each id, in the order that is quickest to read."""
        return self.table.unique("id", keep="first", maintain_order=True).iter_rows(named=True)


class ClassSplit(Split):
    """Of a kind whose tracks have classes."""

    @cached_property
    def classes(self) -> dict[str, list[str]]:
        return {track.name: list(track.classes) for track in self._data.key.manifest.tracks}

    @cached_property
    def labels(self) -> dict[str, list[str | None]]:
        """By track, each item's class. None where the item is not in the track."""
        return {name: self.table[name].to_list() for name in self.classes}

    def predictions(self, answers: Mapping[str, ArrayLike]) -> pl.DataFrame:
        """For `hbench.score`. By track, each item's class: its name, or its place in `classes`."""
        if not isinstance(answers, Mapping) or not answers:
            raise HbenchError(f"Give the answers by track, as in {{{next(iter(self.classes))!r}: answers}}.")
        return pl.concat(self._answered(track, np.asarray(given)) for track, given in answers.items())

    def _answered(self, track: str, given: np.ndarray) -> pl.DataFrame:
        if track not in self.classes:
            raise unknown_name("track", track, self.classes)
        if given.shape != (len(self),):
            raise HbenchError(
                f"{track!r} has answers of the shape {given.shape}. Give one class for each of {len(self):,} items."
            )
        classes = self.classes[track]
        if given.dtype.kind in "iu":
            if len(given) and not 0 <= given.min() <= given.max() < len(classes):
                raise HbenchError(
                    f"A number is a place in {classes}, from 0 to {len(classes) - 1}. Give names as text."
                )
            given = np.array(classes)[given]
        named = pl.Series(list(map(str, given)), dtype=pl.String)
        return (
            self.table.with_columns(prediction=named)
            .drop_nulls(track)
            .select("id", pl.lit(track).alias("track"), "prediction")
        )

    def _features(self, datasets: Any) -> dict[str, Any]:
        labels = {name: datasets.ClassLabel(names=classes) for name, classes in self.classes.items()}
        return super()._features(datasets) | labels

    def _with_class_numbers(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(
            pl.col(name).cast(pl.Enum(names)).to_physical() for name, names in self.classes.items()
        )
