"""A kind of task: what its models must have, and how its data is run, scored, checked, read and shown."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from hbench._util.errors import HbenchError, unknown_name
from hbench.core.manifest import Finding, Manifest
from hbench.core.registry import installed_entries, suite_tasks
from hbench.core.results import Mode, Result
from hbench.core.task import AnswerKey, Task
from hbench.data.folds import fold_names, side
from hbench.data.store import TaskData
from hbench.formats.predictions import PROBABILITIES
from hbench.kinds.protocol import Protocol
from hbench.kinds.reading.dataset import Reader
from hbench.kinds.trainer import Trainer
from hbench.metrics.catalog import declared_metrics
from hbench.metrics.metric import Metric
from hbench.metrics.roc import ProbabilityMetric
from hbench.models.guard import Guarded

if TYPE_CHECKING:
    from hbench.kinds.finished import Analysis, FinishedTask, View
    from hbench.kinds.frozen import FrozenEncoder, Head
    from hbench.kinds.outside.export import Export
    from hbench.kinds.outside.split import Split
    from hbench.kinds.outside.translator import Translator


class Kind(ABC):
    """A family of tasks: which methods its models need, and how its data is run, scored, checked, read and shown.

    Import a heavy library inside the method that needs it, since every run loads every kind.
    """

    name: ClassVar[str]
    label: ClassVar[str]
    contracts: ClassVar[tuple[tuple[str, ...], ...]]
    """A model has all methods of one of these. The first is the usual one, and its first method tells the kind."""
    probes: ClassVar[str] = ""
    """The one method that an encoder needs for `probe:MODEL`, where the kind has a head for it."""
    columns: ClassVar[tuple[str, ...]]
    """Of its predictions, after `seed` and `track`. The first names the query or item."""
    metrics: ClassVar[tuple[Metric[Any], ...]]
    """The ranking one first."""
    protocols: ClassVar[tuple[type[Protocol], ...]]
    modes: ClassVar[tuple[Mode, ...]] = ("zero-shot", "trained")
    folder: ClassVar[Path]
    """Where it keeps any of starter.py.txt for `hbench new`, export.md.jinja and view.html."""
    media_checks: ClassVar[str] = "the media"
    """What an audit leaves unchecked without the media."""
    has_bulk_media: ClassVar[bool] = False
    """Whether its media hardly compress, and never reach a model in their stored order. They are then frozen faster."""
    hub_task: ClassVar[str] = "other"

    @abstractmethod
    def sizes(self, key: AnswerKey) -> dict[str, int]:
        """Counts by what they count, the two most telling first."""

    def all_metrics(self) -> list[Metric[Any]]:
        """The kind's own metrics, and those that installed packages add to it."""
        added = (metric for metric in declared_metrics().values() if self.name in metric.kinds)
        return list({metric.name: metric for metric in (*self.metrics, *added)}.values())

    @property
    def keeps_probabilities(self) -> bool:
        return any(isinstance(metric, ProbabilityMetric) for metric in self.metrics)

    def scored(self, predictions: pl.DataFrame) -> pl.DataFrame:
        """The columns from which scores follow."""
        return predictions.select(
            "seed", "track", *self.columns, *([PROBABILITIES] if self.keeps_probabilities else [])
        )

    def tracks(self, manifest: Manifest) -> dict[str, Protocol]:
        """Every track that the task can run, with those that installed packages add."""
        added = (protocol for protocol in installed_entries("hbench.protocols") if protocol.kind == self.name)
        tracks: dict[str, Protocol] = {}
        for offer in (offer for protocol in (*self.protocols, *added) for offer in protocol.offered(manifest)):
            tracks.setdefault(offer.track.name, offer)
        return tracks

    def chosen_tracks(self, manifest: Manifest, requests: Sequence[str] = ()) -> list[Protocol]:
        """Those that a request names, alone or by their family. With no request, the default ones."""
        tracks = self.tracks(manifest)
        if not requests:
            return [protocol for protocol in tracks.values() if protocol.by_default]
        if chosen := [protocol for name, protocol in tracks.items() if {name, protocol.family} & set(requests)]:
            return chosen
        raise unknown_name(f"{manifest.name} track", requests[0], tracks)

    def misfit(self, model: Guarded, manifest: Manifest) -> str | None:
        """What a model that has the methods needs and the task lacks, as the end of a sentence on the model."""
        return None

    def mode(self, model: Guarded, key: AnswerKey) -> Mode:
        """How the model is evaluated unless the user asks for zero-shot."""
        return "trained" if model.has("fit") else "zero-shot"

    def impossible_mode(self, mode: Mode, key: AnswerKey) -> str | None:
        """Why no model can have run on the task in this mode, if none can."""
        return None if mode in self.modes else f"{self.name} tasks have only the modes {' and '.join(self.modes)}"

    def adapted(self, model: Guarded) -> Guarded:
        """A fresh model as the protocols call it."""
        return model

    def probed(self, encoder: FrozenEncoder) -> Head:
        """The standard linear head on an encoder that has the method `probes`, untrained."""
        raise NotImplementedError

    def folds_at_once(self, model: Guarded, mode: Mode, folds: int) -> int:
        """A model that no fold trains takes all folds together, and so encodes each item once."""
        return 1 if mode in ("trained", "supervised") else folds

    def derive(self, data: TaskData) -> list[str]:
        """Writes any files that the protocols need beside the media, and names them."""
        return []

    def answers(self, predictions: pl.DataFrame) -> pl.DataFrame:
        """The part of the predictions that rounding hardly changes, by which two runs of a fold are compared."""
        return predictions.select("track", *self.columns)

    def practice_tasks(self) -> list[Task]:
        """Synthetic ones for `hbench check`. A model must pass on one of them."""
        return [task for task in suite_tasks("demo") if task.manifest.kind == self.name]

    def remarks(self, result: Result) -> Iterator[str]:
        """Sentences on a result's details."""
        return iter(())

    def upgraded(self, result: Result) -> Result:
        """A result of format 1 whose scores are already today's, with today's details too."""
        return result

    def of_format_2(self, result: Result) -> Result:
        """What a result of format 2 means today, apart from the chance levels that follow from its `per_unit`."""
        return result

    def reader(self) -> Reader[Any]:
        """Of a task.toml and a lab's files."""
        raise HbenchError(f"Tasks of the kind {self.name} cannot be made from a task.toml. Ship one as a package.")

    def trainer(self, source: TaskData, target: TaskData) -> Trainer:
        """What fits a model on the whole of `source`, for `--train-on` and `hbench.fit`."""
        raise HbenchError(
            f"No model can be fitted on the whole of a task of the kind {self.name}. Evaluate it by folds."
        )

    def audit_key(self, key: AnswerKey) -> Iterable[Finding]:
        """The audit's findings that need only the answer key."""
        return ()

    def audit_media(self, data: TaskData) -> Iterable[Finding]:
        """The audit's findings that need the media."""
        return ()

    def splits(self, key: AnswerKey) -> Iterator[tuple[str, str, pl.DataFrame]]:
        """Each fold's name, with the name and the key's rows of each of its sides."""
        for fold in fold_names(key.table):
            yield from ((fold, split, side(key.table, fold, split)) for split in ("train", "validation", "test"))

    def split_class(self) -> type[Split]:
        """What `hbench.load_task` makes of each of those sides. This one has the key's rows alone."""
        from hbench.kinds.outside.split import Split

        return Split

    def export(self, export: Export) -> None:
        """Writes the folds for `hbench data export`."""
        raise HbenchError(f"Tasks of the kind {self.name} cannot be exported. Evaluate the model in Python.")

    def translator(self, key: AnswerKey) -> Translator:
        """What turns predictions made elsewhere into a run's, for `hbench score`."""
        raise HbenchError(f"Tasks of the kind {self.name} take no predictions made elsewhere. Use `hbench evaluate`.")

    def view(self, finished: FinishedTask) -> View | None:
        """What `hbench inspect` shows beside the scores."""
        return None

    def analyse(self, finished: FinishedTask, refits: int) -> Analysis | None:
        """What `hbench analyse` prints and plots, if the kind has an analysis."""
        return None
