"""A task's data in Python, for training outside hbench."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter
from os import PathLike
from typing import TYPE_CHECKING, Any

import polars as pl

from hbench._util.errors import HbenchError, unknown_name
from hbench._util.extras import needs_extra
from hbench.core.task import Task
from hbench.data.store import TaskData
from hbench.kinds import find_kind, load_task_data
from hbench.own.loading import find_task

if TYPE_CHECKING:
    import datasets

ROLES = ("train", "validation", "test")


@dataclass(frozen=True)
class LoadedFold:
    """Each side is its kind's `Split`. One that the task lacks is empty."""

    name: str
    train: Any
    validation: Any
    test: Any

    def to_dataset(self) -> datasets.DatasetDict:
        """Without the empty sides."""
        with needs_extra("hub", "to_dataset"):
            import datasets

        return datasets.DatasetDict({role: side.to_dataset() for role in ROLES if len(side := getattr(self, role))})


class Folds(Sequence[LoadedFold]):
    """Made one at a time, since a study of many subjects has as many folds."""

    def __init__(self, data: TaskData) -> None:
        self._data, self._kind = data, find_kind(data.key.manifest.kind)

    def __iter__(self) -> Iterator[LoadedFold]:
        key, split = self._data.key, self._kind.split_class()
        tracks = self._kind.tracks(key.manifest)
        for name, found in groupby(self._kind.splits(key), itemgetter(0)):
            sides = dict.fromkeys(ROLES, key.table.clear()) | {role: rows for _, role, rows in found}
            yield LoadedFold(name, *(split(self._data, tracks, name, sides[role]) for role in ROLES))

    @cached_property
    def _names(self) -> list[str]:
        return [fold.name for fold in self]

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, index: int | str | slice) -> Any:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        if isinstance(index, str) and index not in self._names:
            raise unknown_name("fold", index, self._names)
        return next(islice(self, self._names.index(index) if isinstance(index, str) else range(len(self))[index], None))

    def __repr__(self) -> str:
        return f"<{len(self)} folds>"


class LoadedTask:
    def __init__(self, task: Task) -> None:
        data = load_task_data(task)
        self.task, self.name, self.kind = task, task.name, task.manifest.kind
        self.tracks = [protocol.track.name for protocol in find_kind(self.kind).chosen_tracks(task.manifest)]
        self.table: pl.DataFrame = data.key.table.clone()
        """The answer key."""
        self.folds = Folds(data)

    def to_dataset(self, fold: int | str = 0) -> datasets.DatasetDict:
        """One fold's sides. A score needs the test items of every fold."""
        try:
            chosen: LoadedFold = self.folds[fold]
        except IndexError:
            raise HbenchError(f"{self.name} has the folds 0 to {len(self.folds) - 1}. Choose one of those.") from None
        return chosen.to_dataset()

    def __repr__(self) -> str:
        return f"<{self.kind} task {self.name}: {len(self.folds)} folds; tracks {', '.join(self.tracks)}>"


def load_task(task: str | PathLike[str] | Task) -> LoadedTask:
    """A task's folds with their inputs and labels, by its name or the path of a task.toml."""
    return LoadedTask(find_task(task))
