"""Class predictions against the truth, as the touch and EEG tasks both score them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypedDict

import numpy as np
import polars as pl
from msgspec.structs import replace

from hbench._util.errors import HbenchError, some_of
from hbench.core.manifest import Track
from hbench.core.results import UnitConfusions
from hbench.core.task import AnswerKey
from hbench.formats.predictions import PROBABILITIES
from hbench.kinds.coverage import check_coverage
from hbench.kinds.naming import NO_CLASS
from hbench.kinds.probabilities import with_probability_scores
from hbench.kinds.protocol import Protocol
from hbench.metrics.classification import CountMetric, recalls
from hbench.metrics.intervals import confusion_matrix, jackknife, with_blind_scores
from hbench.metrics.metric import Metric

MOST_CLASSES_OF_A_MATRIX = 100
"""In a result's details. Of more, `per_unit` alone has the counts, without the zeros."""


class ClassDetails(TypedDict, total=False):
    """A result from an earlier release may lack any detail."""

    per_class_accuracy: dict[str, float]
    classes: list[str]
    confusion_matrix: list[list[float]]


@dataclass(frozen=True)
class ClassProtocol(Protocol):
    """The base of protocols in which the model names a class for each item. It supplies their scoring."""

    pooled: ClassVar[bool]
    """Whether a metric is computed once on all items, or for each unit and then averaged."""
    takes_words: ClassVar[bool] = False
    """Whether a model may answer in words, and so name no class."""

    @abstractmethod
    def expected(self, key: AnswerKey) -> pl.DataFrame:
        """With `truth` and the track's unit."""

    def commonest_in_training(self, key: AnswerKey) -> pl.DataFrame | None:
        """Each `fold` with its commonest class as `prediction`, where a fold trains on labels of the unit it tests.

        That answer can beat every constant one, and then sets the chance level.
        """
        return None

    def blind_predictions(self, key: AnswerKey) -> pl.DataFrame:
        return self.expected(key).select("id", prediction=pl.lit(self.track.classes[0]))

    def statistics(
        self, key: AnswerKey, predictions: pl.DataFrame, metrics: Sequence[Metric[Any]]
    ) -> tuple[UnitConfusions, Mapping[str, object]]:
        track = self.as_answered(predictions)
        scored = with_truth(self.expected(key), track, predictions)
        units = count_confusions(scored, track, self.pooled)
        if (commonest := self.commonest_in_training(key)) is not None:
            blind = count_confusions(
                self.expected(key).join(commonest, on="fold").with_columns(seed=0), track, self.pooled
            )
            counted = (metric.name for metric in metrics if isinstance(metric, CountMetric))
            units = with_blind_scores(units, {name: jackknife(blind, name).value for name in counted})
        return with_probability_scores(units, self.track, scored, metrics), self.details(key, scored, units)

    def guesses(
        self, key: AnswerKey, metric: Metric[Any], random: np.random.RandomState, count: int
    ) -> list[UnitConfusions]:
        """The frames of one object look alike, so a pooled track gets one guess for all of them."""
        expected, classes = self.expected(key), pl.Series(self.track.classes)
        alike = (
            expected.select(pl.struct(self.track.unit, "truth") if self.pooled else "id").to_series().rank("dense") - 1
        )
        drawn = (classes.gather(random.randint(len(classes), size=len(alike))[alike.to_numpy()]) for _ in range(count))
        return [
            count_confusions(expected.with_columns(seed=0, prediction=one), self.track, self.pooled) for one in drawn
        ]

    def as_answered(self, predictions: pl.DataFrame) -> Track:
        """The track, with NO_CLASS as a last class if it is predicted. No item has it, so no metric counts it right."""
        if self.takes_words and NO_CLASS not in self.track.classes and NO_CLASS in predictions["prediction"]:
            return replace(self.track, classes=[*self.track.classes, NO_CLASS])
        return self.track

    def details(self, key: AnswerKey, scored: pl.DataFrame, units: UnitConfusions) -> ClassDetails:
        return class_details(units)


def with_truth(expected: pl.DataFrame, track: Track, predictions: pl.DataFrame) -> pl.DataFrame:
    """`expected`, which has `truth`, beside the checked `prediction` of each `seed`."""
    where = f"The track {track.name!r}"
    check_coverage(expected, predictions, where)
    if unknown := sorted(set(predictions["prediction"].unique()) - set(track.classes)):
        raise HbenchError(f"{where} has no class {some_of(map(repr, unknown))}. Use: {', '.join(track.classes)}.")
    return expected.join(predictions.select("seed", "id", "prediction", PROBABILITIES), on="id", maintain_order="left")


def count_confusions(scored: pl.DataFrame, track: Track, pooled: bool) -> UnitConfusions:
    names = scored[track.unit].unique().sort().to_list()
    counts = (
        scored.group_by(
            "seed",
            pl.col(track.unit).cast(pl.Enum(names)).to_physical().alias("unit index"),
            pl.col("truth", "prediction").cast(pl.Enum(track.classes)).to_physical(),
        )
        .len()
        .rows()
    )
    return UnitConfusions(names=names, classes=track.classes, pooled=pooled, counts=sorted(counts))


def class_details(units: UnitConfusions) -> ClassDetails:
    matrix = confusion_matrix(units)
    per_class = zip(units.classes, recalls(matrix).tolist(), strict=True)
    details: ClassDetails = {
        "per_class_accuracy": {name: recall for name, recall in per_class if not np.isnan(recall)},
        "classes": units.classes,
    }
    if len(units.classes) <= MOST_CLASSES_OF_A_MATRIX:
        details["confusion_matrix"] = matrix.tolist()
    return details
