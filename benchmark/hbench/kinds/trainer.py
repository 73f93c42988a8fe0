"""Fitting a model once on all of a task: to keep it, or to test it on another task."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from hbench.core.manifest import Track
from hbench.data.folds import fold_names
from hbench.data.store import TaskData
from hbench.kinds.protocol import Protocol
from hbench.models.guard import Guarded


@dataclass(frozen=True)
class Trainer(ABC):
    source: TaskData
    target: TaskData
    """The task whose classes and order of inputs the model is to answer in. It may be the source."""

    def misfit(self, model: Guarded, protocols: Sequence[Protocol]) -> str | None:
        """Why the model cannot learn these tracks of the target from the source, if it cannot."""
        return None if model.has("fit") else "The model has no method fit, so it cannot be trained."

    @abstractmethod
    def shared_ids(self) -> set[str]:
        """The source's items that the target has too, by their content."""

    @abstractmethod
    def fit(self, model: Guarded, protocol: Protocol, left_out: Collection[str]) -> None: ...

    def to_keep(self, model: Guarded) -> object:
        """The fitted model as its owner calls it."""
        return model.inner

    def _rows(self, left_out: Collection[str]) -> pl.DataFrame:
        return self.source.key.table.filter(~pl.col("id").is_in(list(left_out)))

    def _sides(self, left_out: Collection[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Everything, with the first fold's validation set apart for a model that stops early by it."""
        rows = self._rows(left_out)
        validates = pl.col(fold_names(rows)[0]) == "validation"
        train, validation = rows.filter(~validates), rows.filter(validates)
        return (train, validation) if len(train) else (validation, train)

    def _other_classes(self, track: Track) -> str | None:
        source, target = self.source.key.manifest, self.target.key.manifest
        theirs = next((one.classes for one in source.tracks if one.name == track.name), None)
        if theirs is None:
            return f"{source.name} has no labels for the track {track.name}. Choose the other tracks with --track."
        if set(map(str.casefold, theirs)) != set(map(str.casefold, track.classes)):
            return (
                f"The classes of {track.name} differ: {source.name} has {', '.join(theirs)}, and {target.name} has "
                f"{', '.join(track.classes)}. Give both tasks the same classes, or leave that track out with --track."
            )
        return None


def respelled(rows: pl.DataFrame, track: Track) -> pl.Series:
    """The rows' labels as the track spells its classes."""
    spellings = {name.casefold(): name for name in track.classes}
    return rows[track.name].replace_strict(
        {name: spellings[name.casefold()] for name in rows[track.name].drop_nulls().unique()}
    )
