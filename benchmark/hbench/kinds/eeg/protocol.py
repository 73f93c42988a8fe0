"""Leave one subject out, with a fresh model for each fold and each kind of label. Other protocols vary this one."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypedDict, cast

import polars as pl

from hbench._util.shuffling import shuffled
from hbench.core.manifest import Manifest
from hbench.core.results import Estimate, Mode, UnitConfusions
from hbench.core.task import AnswerKey
from hbench.kinds.confusions import ClassDetails, ClassProtocol, class_details
from hbench.kinds.eeg.answer_sheet import AnswerSheet
from hbench.kinds.eeg.decoding import fit
from hbench.kinds.eeg.sharing import shared_steps
from hbench.kinds.eeg.subjects import Subjects, Training, subjects_of
from hbench.kinds.protocol import Assignment, Outcome
from hbench.metrics.intervals import unit_values
from hbench.models.guard import Guarded
from hbench.models.seeding import seed_everything

LABELS = {"ps": "Physical stimulus (PS)", "sr": "Self-report (SR)"}


class WorstSubject(TypedDict):
    name: str
    balanced_accuracy: float


class EegDetails(ClassDetails, total=False):
    """What `Result.details` holds on an EEG track."""

    worst_subject: WorstSubject
    match_ratio: float
    control: dict[str, Estimate]
    """By metric, on a calibrated track."""


@dataclass(frozen=True)
class CrossSubject(ClassProtocol):
    """The EEG protocol that tests each subject with a model trained on all the others."""

    trained_on: str
    tested_on: str
    """Each is `ps` or `sr`."""

    kind = "eeg"
    pooled = False

    @classmethod
    def offered(cls, manifest: Manifest) -> Iterable[Self]:
        return (cls(track, track.name, track.name) for track in manifest.tracks)

    @property
    def label(self) -> str:
        return LABELS.get(self.track.name) or super().label

    def tested(self, trials: pl.DataFrame) -> pl.DataFrame:
        """Those of the key's rows that are tested, each with its `fold`."""
        return trials.with_columns(fold="subject")

    def training_set(self, subjects: Subjects, fold: str) -> Training:
        return subjects.training_without(fold, self.trained_on)

    def made_ready(self, fitted: Guarded, subjects: Subjects, fold: str, assignment: Assignment) -> Guarded:
        """The model that answers. Other tracks may share the fitted one, so it must stay as it is."""
        return fitted

    def training(self, key: AnswerKey, mode: Mode) -> Hashable:
        return type(self).training_set, self.trained_on

    def folds(self, key: AnswerKey) -> list[str]:
        return self.tested(key.table)["fold"].unique().sort().to_list()

    def expected(self, key: AnswerKey) -> pl.DataFrame:
        return self.tested(key.table).with_columns(truth=self.tested_on)

    @classmethod
    def predict(cls, assignment: Assignment, together: Sequence[Self]) -> Outcome:
        folds, whole_model = assignment.folds, assignment.fresh_model
        models = [whole_model() for _ in folds]
        shared = shared_steps(assignment, subjects_of(assignment.data), models[0])
        subjects, models = shared.subjects, list(map(shared.rest_of, models))
        assignment = replace(assignment, fresh_model=lambda: shared.rest_of(whole_model()))
        if assignment.mode == "trained":
            fit(models, [together[0].training_set(subjects, fold) for fold in folds])
        sheet = AnswerSheet(shared.remarks)
        for fold, fitted in zip(folds, models, strict=True):
            for protocol in together:
                track = protocol.track
                seed_everything(assignment.seed)
                model = protocol.made_ready(fitted, subjects, fold, assignment)
                tested = subjects.tested(track.name, fold, protocol.tested)
                order = shuffled(tested, fold, assignment.seed)
                sheet.ask(model, track, order, subjects.trials_at([tested[name] for name in order]))
        return sheet.outcome(models[-1])

    def details(self, key: AnswerKey, scored: pl.DataFrame, units: UnitConfusions) -> EegDetails:
        scores = unit_values(units, "balanced_accuracy")
        worst = WorstSubject(name=units.names[scores.argmin()], balanced_accuracy=float(scores.min()))
        details = cast(EegDetails, class_details(units))
        details["worst_subject"] = worst
        if labels_are_comparable(key.manifest):
            details["match_ratio"] = float(match_ratios(key.table)["match_ratio"].to_numpy().mean())
        return details


def labels_are_comparable(manifest: Manifest) -> bool:
    """Whether the reports have the classes of the stimuli, so that one can equal the other."""
    classes = {track.name: set(track.classes) for track in manifest.tracks}
    return classes.get("sr") == classes["ps"]


def match_ratios(trials: pl.DataFrame) -> pl.DataFrame:
    """For each subject, the share of trials whose report equals the stimulus."""
    return trials.group_by("subject").agg(match_ratio=(pl.col("ps") == pl.col("sr")).mean()).sort("subject")
