"""A model trains on a subject's own trials, and is tested on an unbroken stretch of that subject's time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from hbench._util.errors import some_of
from hbench._util.progress import say
from hbench.core.manifest import Manifest
from hbench.core.results import Mode
from hbench.core.task import AnswerKey
from hbench.kinds.eeg.calibrated import TrialOrder
from hbench.kinds.eeg.protocol import CrossSubject
from hbench.kinds.eeg.subjects import Integers, Subjects, Training
from hbench.models.guard import Guarded

WITHIN = "within-subject"
STRETCHES = 5
FEWEST_OF_A_CLASS = 2
"""In a training set. One trial has no variance."""
RULE = f"{FEWEST_OF_A_CLASS} trials of every class to train on in each of its {STRETCHES} folds, and classes that recur"


class Timing(TrialOrder):
    overlap: int = 0
    """The most later trials with which one trial shares samples."""


@dataclass(frozen=True)
class WithinSubject(CrossSubject):
    gap: int
    """So many trials on each side of the tested stretch do not train."""

    family = WITHIN
    by_default = False

    @classmethod
    def offered(cls, manifest: Manifest) -> Iterable[Self]:
        timing = manifest.choices_as(Timing)
        caveat = f"A subject is scored only if it has {RULE}. {timing.order}".strip()
        for track in manifest.tracks:
            # One more than overlap, since a filter and a slow response carry over to the next trial.
            gap = timing.overlap + 1
            yield cls(replace(track, name=f"{track.name}-{WITHIN}", caveat=caveat), track.name, track.name, gap)

    @property
    def label(self) -> str:
        return f"{self.tested_on.upper()} within subjects"

    def misfit(self, model: Guarded, mode: Mode, key: AnswerKey) -> str | None:
        lacking, subjects = self._lacking(key.table), key.table["subject"].n_unique()
        named = some_of(f"{subject} ({reason})" for subject, reason in lacking.items())
        if len(lacking) == subjects:
            return (
                f"{self.track.name} needs a subject with {RULE}, and {key.manifest.name} has none: {named}. Classes "
                "must be spread over each subject's time, and the trials be in that order. Leave that track out."
            )
        if lacking:
            say(f"{key.manifest.name}: {self.track.name} leaves out {len(lacking)} of {subjects} subjects: {named}.")
        return None

    def tested(self, trials: pl.DataFrame) -> pl.DataFrame:
        stretch = (pl.col("position").rank("ordinal") - 1) * STRETCHES // pl.len()
        scored = trials.filter(~pl.col("subject").is_in(list(self._lacking(trials))))
        return scored.with_columns(fold=pl.format("{}/{}", "subject", stretch.over("subject") + 1))

    def training_set(self, subjects: Subjects, fold: str) -> Training:
        subject, _, number = fold.rpartition("/")
        own = subjects.rows(subject)
        stretches = _stretches(own.stop - own.start)
        trains = self._trains(stretches, int(number) - 1)
        training = subjects.training_on(own.start + np.flatnonzero(trains), self.trained_on)
        # What a model holds out to choose its settings: half stretches, since four groups are too few for five folds.
        training["groups"] = _stretches(len(stretches), 2 * STRETCHES)[trains]
        return training

    def _trains(self, stretches: Integers, tested: int) -> NDArray[np.bool_]:
        start, stop = stretches.searchsorted([tested, tested + 1])
        places = np.arange(len(stretches))
        return np.asarray((places < start - self.gap) | (places >= stop + self.gap))

    def _lacking(self, trials: pl.DataFrame) -> dict[str, str]:
        """Why each subject that cannot be scored cannot. It follows from the key, so it holds for every model."""
        classes, lacking = self.track.classes, {}
        codes = pl.col(self.trained_on).cast(pl.Enum(classes)).to_physical().sort_by("position")
        for subject, own in trials.group_by("subject").agg(codes).sort("subject").iter_rows():
            labels, stretches = np.array(own), _stretches(len(own))
            trained = (labels[self._trains(stretches, tested)] for tested in range(STRETCHES))
            fewest = np.min([np.bincount(some, minlength=len(classes)) for some in trained], axis=0)
            if fewest.min() < FEWEST_OF_A_CLASS:
                lacking[subject] = f"a fold would train on {fewest.min()} of {classes[fewest.argmin()]!r}"
            elif np.count_nonzero(np.diff(labels)) < len(classes):
                # A model could then tell the classes by the drift of the electrodes.
                lacking[subject] = "each class is one block of its time"
        return lacking


def _stretches(trials: int, count: int = STRETCHES) -> Integers:
    return np.arange(trials, dtype=np.int64) * count // trials
