"""Tactile images, classified by their likeness to prompts.

The key has one row for each image: `id`, `group`, the folds, a column of class names for each track (null
where the image is not in the track), each track's unit, and, where they exist, `text` and `vision`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hbench._util.errors import ModelError
from hbench._util.wording import percent, plural
from hbench.core.manifest import Finding
from hbench.core.results import Mode, Result
from hbench.core.task import AnswerKey
from hbench.data.folds import fold_names, side
from hbench.data.store import TaskData
from hbench.kinds.kind import Kind
from hbench.kinds.reading.dataset import Reader
from hbench.kinds.touch.protocol import TouchClassification, TouchDetails
from hbench.metrics.classification import ACCURACY, BALANCED_ACCURACY
from hbench.models.guard import Guarded

if TYPE_CHECKING:
    from hbench.kinds.finished import FinishedTask, View
    from hbench.kinds.frozen import FrozenEncoder, Head
    from hbench.kinds.outside.export import Export
    from hbench.kinds.outside.split import Split
    from hbench.kinds.outside.translator import Translator
    from hbench.kinds.trainer import Trainer


class Touch(Kind):
    name = "touch"
    label = "Tactile images"
    contracts = (("encode_touch", "encode_text"), ("classify", "fit_labels"), ("choose_class",))
    probes = "encode_touch"
    columns = ("id", "prediction")
    metrics = (BALANCED_ACCURACY, ACCURACY)
    protocols = (TouchClassification,)
    modes = ("zero-shot", "trained", "supervised")
    folder = Path(__file__).parent
    media_checks = "copies of an image between folds, and whether the images can be read"
    hub_task = "image-classification"

    def sizes(self, key: AnswerKey) -> dict[str, int]:
        unit = key.manifest.tracks[0].unit
        return {"images": len(key.table), plural(unit): key.table[unit].n_unique()}

    def mode(self, model: Guarded, key: AnswerKey) -> Mode:
        if not model.has("fit_labels"):
            return "trained" if model.has("fit") and not self.impossible_mode("trained", key) else "zero-shot"
        if reason := self.impossible_mode("supervised", key):
            raise ModelError(f"The model learns from labels, and {reason}.")
        return "supervised"

    def impossible_mode(self, mode: Mode, key: AnswerKey) -> str | None:
        if mode != "zero-shot" and side(key.table, fold_names(key.table)[0], "train").is_empty():
            return f"{key.manifest.name} has no training images"
        if mode == "trained" and "text" not in key.table.columns:
            return f"{key.manifest.name} has no descriptions to train on"
        return None

    def probed(self, encoder: FrozenEncoder) -> Head:
        from hbench.kinds.touch.head import TouchHead

        return TouchHead(encoder)

    def remarks(self, result: Result) -> Iterator[str]:
        for column, scores in result.details_as(TouchDetails).get("accuracy_by", {}).items():
            yield f"Accuracy by {column}: {', '.join(f'{name} {percent(value)}' for name, value in scores.items())}."

    def reader(self) -> Reader[Any]:
        from hbench.kinds.touch.own import reader, spec

        return Reader(spec.TouchSpec, reader.files, reader.read)

    def trainer(self, source: TaskData, target: TaskData) -> Trainer:
        from hbench.kinds.touch.trainer import TouchTrainer

        return TouchTrainer(source, target)

    def audit_key(self, key: AnswerKey) -> Iterable[Finding]:
        from hbench.kinds.touch.audit import of_key

        return of_key(key)

    def audit_media(self, data: TaskData) -> Iterable[Finding]:
        from hbench.kinds.touch.audit import of_media

        return of_media(data)

    def split_class(self) -> type[Split]:
        from hbench.kinds.touch.split import TouchSplit

        return TouchSplit

    def export(self, export: Export) -> None:
        from hbench.kinds.touch.export import write_export

        write_export(export)

    def translator(self, key: AnswerKey) -> Translator:
        from hbench.kinds.outside.classes import ClassTranslator

        return ClassTranslator(key, self.tracks(key.manifest))

    def view(self, finished: FinishedTask) -> View:
        from hbench.kinds.touch.view import view

        return view(finished)
