"""A model that was trained on the others' stimuli gets the test subject's first few reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from msgspec import Struct, to_builtins
from msgspec.structs import replace
from numpy.typing import NDArray

from hbench.core.manifest import Manifest
from hbench.core.results import Mode, UnitConfusions
from hbench.core.task import AnswerKey
from hbench.kinds.confusions import count_confusions
from hbench.kinds.eeg.decoding import fit
from hbench.kinds.eeg.protocol import CrossSubject, EegDetails
from hbench.kinds.eeg.subjects import Subjects
from hbench.kinds.protocol import Assignment
from hbench.metrics.intervals import estimate
from hbench.models.guard import Guarded

CALIBRATED = "sr-calibrated"
CALIBRATION_SIZES = (0, 10, 20)
HELD_BACK = max(CALIBRATION_SIZES)
"""Every size is tested on the same trials: those after these."""
REPORTS_WEIGHT = 0.2


class TrialOrder(Struct):
    order: str = ""
    """How the trials' positions came about, where the files keep no order in time."""


@dataclass(frozen=True)
class Calibrated(CrossSubject):
    reports: int

    family = CALIBRATED
    by_default = False

    @classmethod
    def offered(cls, manifest: Manifest) -> Iterable[Self]:
        tracks, caveat = {track.name: track for track in manifest.tracks}, manifest.choices_as(TrialOrder).order
        if "sr" in tracks and tracks["sr"].classes == tracks["ps"].classes:
            for size in CALIBRATION_SIZES:
                yield cls(replace(tracks["sr"], name=f"{CALIBRATED}@{size}", caveat=caveat), "ps", "sr", size)

    @property
    def label(self) -> str:
        return f"SR after {self.reports} reports"

    def misfit(self, model: Guarded, mode: Mode, key: AnswerKey) -> str | None:
        subject, count = key.table["subject"].value_counts().sort("count", "subject").row(0)
        if count <= HELD_BACK:
            return (
                f"Subject {subject} has {count} trials, and {CALIBRATED} tests those after the first {HELD_BACK}. "
                "Leave that track out."
            )
        if mode == "zero-shot" and self.reports and not model.has("adapt"):
            return (
                f"{self.track.name} would have to call fit, which --zero-shot rules out. Give the model a method "
                "adapt(X, y), or leave one of the two out."
            )
        return None

    def tested(self, trials: pl.DataFrame) -> pl.DataFrame:
        return super().tested(trials).filter(pl.col("position") >= HELD_BACK)

    def made_ready(self, fitted: Guarded, subjects: Subjects, fold: str, assignment: Assignment) -> Guarded:
        if not self.reports:
            return fitted
        own = subjects.training_on(subjects.rows(fold).start + np.arange(self.reports), self.tested_on)
        if fitted.has("adapt"):
            model = fitted.copy()
            model.call("adapt", own["X"], own["y"])
            return model
        # Without `adapt`, a fresh model trains on both. The others supply any class that the reports lack.
        training = self.training_set(subjects, fold)
        repeats = max(1, round(REPORTS_WEIGHT * len(training["y"]) / self.reports))

        def joined(others: NDArray[Any], reported: NDArray[Any]) -> NDArray[Any]:
            return np.concatenate([others, *[reported] * repeats])

        training["X"], training["y"] = joined(training["X"], own["X"]), joined(training["y"], own["y"])
        training["groups"] = joined(training["groups"], own["groups"])
        model = assignment.fresh_model()
        fit([model], [training])
        return model

    def commonest_in_training(self, key: AnswerKey) -> pl.DataFrame:
        return self._control(key.table).select("prediction", fold="subject")

    def details(self, key: AnswerKey, scored: pl.DataFrame, units: UnitConfusions) -> EegDetails:
        control = count_confusions(self.expected(key).join(self._control(key.table), on="subject"), self.track, False)
        estimates = {metric: estimate(control, metric) for metric in ("balanced_accuracy", "accuracy", "macro_f1")}
        return {**super().details(key, scored, units), "control": to_builtins(estimates)}

    def _control(self, trials: pl.DataFrame) -> pl.DataFrame:
        """Without EEG: the commonest of the subject's first reports. The others' commonest stimulus breaks a tie."""
        everyone = trials.group_by(prediction="ps").len("everyone")
        own = trials.group_by("subject", prediction="ps").len("own")
        reports = trials.filter(pl.col("position") < self.reports).group_by("subject", prediction="sr").len("reports")
        answers = pl.concat([everyone.select("prediction"), reports.select("prediction")]).unique()
        counted = (
            trials.select("subject").unique().join(answers, how="cross").join(everyone, on="prediction", how="left")
        )
        for counts in (own, reports):
            counted = counted.join(counts, on=["subject", "prediction"], how="left")
        ranked = counted.fill_null(0).sort("reports", pl.col("everyone") - pl.col("own"), "prediction")
        return ranked.group_by("subject").agg(pl.col("prediction").last()).with_columns(seed=0)
