"""Touch: each test image gets a class in each track, and the folds are pooled."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self, cast

import polars as pl

from hbench.core.manifest import Manifest, Track
from hbench.core.results import Mode, UnitConfusions
from hbench.core.task import AnswerKey
from hbench.data.folds import side
from hbench.kinds.confusions import ClassDetails, ClassProtocol, class_details
from hbench.kinds.protocol import Assignment, Outcome


class TouchDetails(ClassDetails, total=False):
    accuracy_by: dict[str, dict[str, float]]


@dataclass(frozen=True)
class TouchClassification(ClassProtocol):
    """The touch protocol, in which each test image is given one of the track's classes."""

    kind = "touch"
    pooled = True
    takes_words = True

    @classmethod
    def offered(cls, manifest: Manifest) -> Iterable[Self]:
        return map(cls, manifest.tracks)

    def companions(self, key: AnswerKey, mode: Mode) -> list[Track]:
        """The tracks that one model answers with this one, asked for or not. Labels must be on the same images."""
        missing = key.table[self.track.name].is_null()
        return [
            t for t in key.manifest.tracks if mode != "supervised" or (key.table[t.name].is_null() == missing).all()
        ]

    def training(self, key: AnswerKey, mode: Mode) -> Hashable:
        return tuple(track.name for track in self.companions(key, mode))

    @classmethod
    def predict(cls, assignment: Assignment, together: Sequence[Self]) -> Outcome:
        from hbench.kinds.touch.classifying import classified

        key = assignment.data.key
        outcome = classified(assignment, together[0].companions(key, assignment.mode), [one.track for one in together])
        wanted = pl.concat(one.expected(key).select("id", track=pl.lit(one.track.name)) for one in together)
        return Outcome(
            outcome.predictions.join(wanted, on=["track", "id"], how="semi"), outcome.transductive, outcome.model
        )

    def expected(self, key: AnswerKey) -> pl.DataFrame:
        labelled = key.table.drop_nulls(self.track.name)
        columns = sorted({"id", self.track.unit, self.track.shown_by or "id"})
        return pl.concat(
            side(labelled, fold, "test").select(*columns, truth=self.track.name, fold=pl.lit(fold))
            for fold in self.folds(key)
        )

    def details(self, key: AnswerKey, scored: pl.DataFrame, units: UnitConfusions) -> TouchDetails:
        details = cast(TouchDetails, class_details(units))
        if column := self.track.shown_by:
            accuracy = scored.group_by(column).agg((pl.col("truth") == pl.col("prediction")).mean())
            details["accuracy_by"] = {column: dict(accuracy.sort(column).iter_rows())}
        return details
