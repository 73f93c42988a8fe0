"""A package that adds a fourth kind of task, a protocol for EEG and a metric, by hbench's documented names alone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from hbench import Task
from hbench.sdk import (
    CountMetric,
    CrossSubject,
    Fold,
    Imported,
    Kind,
    Media,
    MediaFile,
    Metric,
    Outcome,
    Protocol,
    Track,
    UnitScores,
    side,
    with_folds,
)

ERROR = Metric(
    name="grams_off",
    label="Error in grams",
    score=lambda rows: (rows["grams"] - rows["answer"].cast(int)).abs().to_numpy(),
    chance=lambda rows: (rows["grams"] - rows["grams"].median()).abs().to_numpy(),
    bounds=(0, 1000),
    higher_is_better=False,
)


@dataclass(frozen=True)
class Lifting(Protocol):
    kind = "weight"

    @classmethod
    def offered(cls, manifest):
        return map(cls, manifest.tracks)

    @classmethod
    def predict(cls, assignment, together):
        model, media = assignment.fresh_model(), assignment.data.open_media()
        ids = [name for fold in assignment.folds for name in side(assignment.data.key.table, fold, "test")["id"]]
        answers = model.call("weigh", [media.read(name) for name in ids])
        return Outcome(pl.DataFrame({"track": "grams", "id": ids, "answer": map(str, answers)}), False, model)

    def expected(self, key):
        return pl.concat(side(key.table, fold, "test").with_columns(fold=pl.lit(fold)) for fold in self.folds(key))

    def blind_predictions(self, key):
        return self.expected(key).select("id", answer=pl.lit("0"))

    def statistics(self, key, predictions, metrics):
        rows = self.expected(key).join(predictions, on="id").sort("id")
        scores = {metric.name: metric.score(rows).astype(float).tolist() for metric in metrics}
        chance = {metric.name: metric.chance(rows).tolist() for metric in metrics}
        return UnitScores(names=rows["id"].to_list(), groups=[], scores=scores, chance=chance), {}


class Weight(Kind):
    name, label, folder = "weight", "Weight", Path(__file__).parent
    contracts, columns = (("weigh",),), ("id", "answer")
    metrics, protocols = (ERROR,), (Lifting,)

    def sizes(self, key):
        return {"objects": len(key.table)}


def import_objects(manifest, source):
    key = pl.DataFrame({"id": [f"o{n}" for n in range(20)], "grams": range(10, 210, 10)}).with_columns(group="id")
    files = [MediaFile(name, bytes(grams), ".bin") for name, grams, _ in key.iter_rows()]
    return Imported(with_folds(key, [Fold(test=key["id"].to_list(), validation=[])]), lambda: Media("0" * 64, files))


@dataclass(frozen=True)
class LateTrials(CrossSubject):
    skipped: int

    by_default = False

    @classmethod
    def offered(cls, manifest):
        return [cls(Track(name="ps-late", unit="subject", classes=manifest.tracks[0].classes), "ps", "ps", 30)]

    def tested(self, trials):
        return super().tested(trials).filter(pl.col("position") >= self.skipped)


WORST_RECALL = CountMetric(
    name="worst_recall",
    label="Worst recall",
    score=lambda counts: (np.diagonal(counts, axis1=-2, axis2=-1) / counts.sum(axis=-1)).min(axis=-1),
    chance=lambda counts: np.array(1 / counts.shape[-1]),
    kinds=("eeg",),
)
KINDS, PROTOCOLS, METRICS = [Weight()], [LateTrials], [ERROR, WORST_RECALL]
TASKS = [Task.declared(Path(__file__).with_name("objects.json"), "weighing:import_objects")]
