"""The trials of a task by row, in the order of subject and position."""

import copy
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, Self, TypedDict

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench.data.store import TaskData
from hbench.kinds.eeg.ring import ScratchRing, Trials, in_ring_order, open_ring, ring_rows

Integers = NDArray[np.int64]


class Training(TypedDict):
    """The keywords of `fit`."""

    X: Trials
    y: Integers
    groups: Integers
    sfreq: float | None
    ch_names: list[str] | None


class Subjects:
    """The trials and labels of a prepared EEG task, by subject."""

    def __init__(self, data: TaskData) -> None:
        self.data = data
        self.table = in_ring_order(data.key.table)
        self.groups = self.table["subject"].rle_id().to_numpy().astype(np.int64)
        self.labels = {
            track.name: self.table[track.name].cast(pl.Enum(track.classes)).to_physical().to_numpy().astype(np.int64)
            for track in data.key.manifest.tracks
        }
        spans = self.table.with_row_index().group_by("subject").agg(pl.min("index"), pl.len())
        self._rows = {subject: slice(start, start + size) for subject, start, size in spans.iter_rows()}
        self._tested: dict[str, dict[str, tuple[list[str], list[int]]]] = {}
        self._inputs: ScratchRing | None = None

    @cached_property
    def details(self) -> dict[str, Any]:
        return self.data.open_media().details

    @cached_property
    def _ring(self) -> np.memmap[Any, Any]:
        return open_ring(self.data)

    @cached_property
    def _number_rings(self) -> tuple[dict[str, ScratchRing], ScratchRing]:
        return {name: ScratchRing(labels) for name, labels in self.labels.items()}, ScratchRing(self.groups)

    def rows(self, subject: str) -> slice:
        return self._rows[subject]

    def trials(self, subject: str) -> Trials:
        return self.trials_at(self.rows(subject))

    def trials_at(self, rows: slice | Integers | list[int]) -> Trials:
        return np.array((self._inputs.private() if self._inputs else self._ring)[rows])

    def with_inputs(self, inputs: Trials) -> Self:
        """The same subjects, with a row of `inputs` in place of each trial."""
        changed = copy.copy(self)
        changed._inputs = ScratchRing(inputs)
        return changed

    def tested(self, track: str, fold: str, choose: Callable[[pl.DataFrame], pl.DataFrame]) -> dict[str, int]:
        """The row of each id that the fold tests. `choose` is a protocol's `tested`, and is asked once."""
        if track not in self._tested:
            by_fold = choose(self.table.with_row_index()).group_by("fold").agg("id", "index")
            self._tested[track] = {name: (ids, rows) for name, ids, rows in by_fold.iter_rows()}
        return dict(zip(*self._tested[track][fold], strict=True))

    def training_on(self, rows: Integers, label: str) -> Training:
        return self._training(self.trials_at(rows), self.labels[label][rows], self.groups[rows])

    def training_without(self, subject: str, label: str) -> Training:
        """Everyone else, with no copy of their trials."""
        own = self.rows(subject)
        count = len(self.groups) - (own.stop - own.start)
        others, (labels, groups) = slice(own.stop, own.stop + count), self._number_rings
        trials = self._inputs.private()[others] if self._inputs else ring_rows(self._ring, own.stop, count)
        return self._training(trials, labels[label].private()[others], groups.private()[others])

    def _training(self, trials: Trials, labels: Integers, groups: Integers) -> Training:
        names = self.details.get("ch_names")
        return Training(
            X=trials, y=labels, groups=groups, sfreq=self.details.get("sfreq"), ch_names=list(names) if names else None
        )


# Sorting the key again for every fold would grow with the square of the subjects.
subjects_of = lru_cache(maxsize=1)(Subjects)
