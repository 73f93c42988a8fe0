"""Trials of one side of a fold, for training outside hbench."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from hbench.kinds.eeg.ring import Trials
from hbench.kinds.eeg.subjects import subjects_of
from hbench.kinds.outside.split import ClassSplit


class EegSplit(ClassSplit):
    @cached_property
    def trials(self) -> Trials:
        """Trials x channels x samples, or trials x features."""
        subjects = subjects_of(self._data)
        rows = self.table.select("id").join(subjects.table.with_row_index(), on="id", maintain_order="left")
        return subjects.trials_at(rows["index"].to_list())

    @property
    def subjects(self) -> list[str]:
        return self.table["subject"].to_list()

    @property
    def sfreq(self) -> float | None:
        return subjects_of(self._data).details.get("sfreq")

    @property
    def ch_names(self) -> list[str] | None:
        return list(subjects_of(self._data).details.get("ch_names") or ()) or None

    def _features(self, datasets: Any) -> dict[str, Any]:
        shape = subjects_of(self._data).trials_at([0]).shape[1:]
        trial = datasets.Array2D(shape, "float32") if shape[1:] else datasets.List(datasets.Value("float32"))
        return super()._features(datasets) | {"trial": trial}

    def _records(self) -> Iterator[dict[str, Any]]:
        subjects = subjects_of(self._data)
        rows = self._with_class_numbers(subjects.table.select(self.table.columns))
        for row, record in enumerate(rows.iter_rows(named=True)):
            yield record | {"trial": list(subjects.trials_at([row])[0])}
