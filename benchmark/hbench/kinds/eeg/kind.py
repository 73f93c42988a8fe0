"""EEG trials, decoded under the physical stimulus (PS) and under the subject's own report (SR).

The key has one row for each trial: `id`, `subject`, `position` (from 0 within the subject), `ps`, and, where they
exist, `sr`, the physical `condition` and the raw `report`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from msgspec import to_builtins
from msgspec.structs import replace

from hbench._util.errors import ModelError
from hbench._util.wording import percent
from hbench.core.manifest import Finding, Manifest
from hbench.core.results import Estimate, Mode, Result
from hbench.core.task import AnswerKey, Task
from hbench.data.store import TaskData
from hbench.kinds.eeg.calibrated import Calibrated
from hbench.kinds.eeg.flat import Flattened, takes_only_tables
from hbench.kinds.eeg.missing import unfit_for_gaps
from hbench.kinds.eeg.protocol import CrossSubject, EegDetails
from hbench.kinds.eeg.ring import RING, write_ring
from hbench.kinds.eeg.within_subject import WITHIN, WithinSubject
from hbench.kinds.kind import Kind
from hbench.kinds.reading.dataset import Reader
from hbench.metrics.classification import ACCURACY, BALANCED_ACCURACY, MACRO_F1
from hbench.metrics.intervals import with_blind_scores
from hbench.metrics.roc import ROC_AUC
from hbench.models.guard import Guarded

if TYPE_CHECKING:
    from hbench.kinds.finished import Analysis, FinishedTask, View
    from hbench.kinds.frozen import FrozenEncoder, Head
    from hbench.kinds.outside.export import Export
    from hbench.kinds.outside.split import Split
    from hbench.kinds.outside.translator import Translator
    from hbench.kinds.trainer import Trainer


class Eeg(Kind):
    name = "eeg"
    has_bulk_media = True
    label = "EEG"
    contracts = (("predict", "fit"),)
    probes = "transform"
    columns = ("id", "prediction")
    metrics = (BALANCED_ACCURACY, ACCURACY, MACRO_F1, ROC_AUC)
    protocols = (CrossSubject, Calibrated, WithinSubject)
    folder = Path(__file__).parent
    media_checks = "repeated trials, and inputs that give a label away"

    def sizes(self, key: AnswerKey) -> dict[str, int]:
        return {"subjects": key.table["subject"].n_unique(), "trials": len(key.table)}

    def misfit(self, model: Guarded, manifest: Manifest) -> str | None:
        needs = model.attribute("needs")
        if needs not in (None, "waveforms", "features"):
            raise ModelError(f"The model's `needs` is {needs!r}. Make it 'waveforms' or 'features', or remove it.")
        if needs not in (None, manifest.inputs):
            return f"needs EEG {needs}, and {manifest.name} holds {manifest.inputs}."
        return unfit_for_gaps(model, manifest)

    def adapted(self, model: Guarded) -> Guarded:
        return Flattened(model.inner) if takes_only_tables(model.inner) else model

    def probed(self, encoder: FrozenEncoder) -> Head:
        from hbench.kinds.eeg.head import EegHead

        return EegHead(encoder)

    def folds_at_once(self, model: Guarded, mode: Mode, folds: int) -> int:
        return max(1, int(model.attribute("folds_at_once", 1))) if model.has("fit_together") else 1

    def derive(self, data: TaskData) -> list[str]:
        write_ring(data)
        return [RING]

    def practice_tasks(self) -> list[Task]:
        from hbench.kinds.eeg.practice import as_features

        return [variant for task in super().practice_tasks() for variant in (task, as_features(task))]

    def remarks(self, result: Result) -> Iterator[str]:
        details = result.details_as(EegDetails)
        if "match_ratio" in details:
            yield f"Reports match the stimulus in {percent(details['match_ratio'])}% of trials."
        if "control" in details:
            # A constant answer for each subject has chance's balanced accuracy, so plain accuracy says more.
            control: Estimate = details["control"][ACCURACY.name]
            yield f"The same reports without EEG give an accuracy of {ACCURACY.with_interval(control)}."

    def upgraded(self, result: Result) -> Result:
        """The control is tested on the model's own trials, so it has the same chance levels."""
        if not (control := result.details_as(EegDetails).get("control")):
            return result
        no_interval = {"low": None, "high": None} if result.metrics[result.ranking_metric].low is None else {}
        control = {
            name: replace(old, chance=result.metrics[name].chance, **no_interval) for name, old in control.items()
        }
        return replace(result, details=result.details | {"control": to_builtins(control)})

    def of_format_2(self, result: Result) -> Result:
        if result.track.endswith(f"-{WITHIN}"):
            return replace(result, conditions=replace(result.conditions, earlier_folds=True))
        control = result.details_as(EegDetails).get("control", {})
        scores = {name: score.value for name, score in control.items() if name in result.metrics}
        return replace(result, per_unit=with_blind_scores(result.per_unit, scores))

    def reader(self) -> Reader[Any]:
        from hbench.kinds.eeg.own import reader, spec

        return Reader(spec.EegSpec, reader.files, reader.read)

    def trainer(self, source: TaskData, target: TaskData) -> Trainer:
        from hbench.kinds.eeg.trainer import EegTrainer

        return EegTrainer(source, target)

    def audit_key(self, key: AnswerKey) -> Iterable[Finding]:
        from hbench.kinds.eeg.audit import of_key

        return of_key(key)

    def audit_media(self, data: TaskData) -> Iterable[Finding]:
        from hbench.kinds.eeg.audit import of_media

        return of_media(data)

    def split_class(self) -> type[Split]:
        from hbench.kinds.eeg.split import EegSplit

        return EegSplit

    def export(self, export: Export) -> None:
        from hbench.kinds.eeg.export import write_export

        write_export(export)

    def translator(self, key: AnswerKey) -> Translator:
        from hbench.kinds.outside.probabilities import ProbabilityTranslator

        return ProbabilityTranslator(key, self.tracks(key.manifest))

    def view(self, finished: FinishedTask) -> View:
        return self.analyse(finished, refits=0)

    def analyse(self, finished: FinishedTask, refits: int) -> Analysis:
        from hbench.kinds.eeg.analysis.report import analyse

        return analyse(finished, refits)

    def splits(self, key: AnswerKey) -> Iterator[tuple[str, str, pl.DataFrame]]:
        for index, subject in enumerate(key.table["subject"].unique().sort()):
            yield f"fold_{index}", "train", key.table.filter(pl.col("subject") != subject)
            yield f"fold_{index}", "test", key.table.filter(subject=subject)
