"""A model trains on a subject's own trials, and is tested on an unbroken stretch of that subject's time.

Neighbouring trials of one label may be windows of one trial, or share a slow drift. Such a run of trials is one piece
of evidence, so no fold cuts it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from hbench._util.errors import some_of
from hbench._util.progress import say
from hbench.core.manifest import Manifest
from hbench.core.results import Conditions, Mode
from hbench.core.task import AnswerKey
from hbench.kinds.eeg.calibrated import TrialOrder
from hbench.kinds.eeg.protocol import CrossSubject
from hbench.kinds.eeg.subjects import Integers, Subjects, Training
from hbench.models.guard import Guarded

WITHIN = "within-subject"
STRETCHES = 5
FEWEST_OF_A_CLASS = 2
"""In a training set. One trial has no variance."""
RULE = f"{FEWEST_OF_A_CLASS} trials of every class to train on in each of its folds, and classes that recur"
STATE_ORDER = (
    "If each subject's rows are in the order of their recording, add this at the top of task.toml:\n"
    'order = "rows"\nOtherwise name the columns of numbers that give that order, as in order = ["session", "trial"].'
)


class Timing(TrialOrder):
    overlap: int = 0
    """The most later trials with which one trial shares samples."""
    is_unordered: bool = False
    """Whether the task's table has not stated its order in time."""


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

    def under(self, conditions: Conditions) -> "WithinSubject":
        return (
            EqualStretches(self.track, self.trained_on, self.tested_on, self.gap) if conditions.earlier_folds else self
        )

    def misfit(self, model: Guarded, mode: Mode, key: AnswerKey) -> str | None:
        if key.manifest.choices_as(Timing).is_unordered:
            return f"{self.track.name} needs the trials' order in time, which a table must state. {STATE_ORDER}"
        lacking = {name: why for name, labels in self._labels(key.table) if (why := self._lacks(labels))}
        named, subjects = some_of(f"{name} ({why})" for name, why in lacking.items()), key.table["subject"].n_unique()
        if len(lacking) == subjects:
            return (
                f"{self.track.name} needs a subject with {RULE}, and {key.manifest.name} has none: {named}. Classes "
                "must be spread over each subject's time, and the trials be in that order. Leave that track out."
            )
        if lacking:
            say(f"{key.manifest.name}: {self.track.name} leaves out {len(lacking)} of {subjects} subjects: {named}.")
        return None

    def tested(self, trials: pl.DataFrame) -> pl.DataFrame:
        folds = [
            None if lacks else f"{subject}/{stretch + 1}"
            for subject, labels in self._labels(trials)
            for lacks in [self._lacks(labels)]
            for stretch in self._stretches(labels).tolist()
        ]
        return (
            trials.sort("subject", "position").with_columns(fold=pl.Series(folds, dtype=pl.String)).drop_nulls("fold")
        )

    def training_set(self, subjects: Subjects, fold: str) -> Training:
        subject, _, number = fold.rpartition("/")
        own = subjects.rows(subject)
        labels = subjects.labels[self.trained_on][own]
        trains = self._trains(self._stretches(labels), int(number) - 1)
        training = subjects.training_on(own.start + np.flatnonzero(trains), self.trained_on)
        # What a model holds out to choose its settings: half stretches, since four groups are too few for five folds.
        training["groups"] = self._stretches(labels, parts=2)[trains]
        return training

    def commonest_in_training(self, key: AnswerKey) -> pl.DataFrame:
        answers = [
            (f"{subject}/{tested + 1}", self.track.classes[counts.argmax()])
            for subject, labels in self._labels(key.table)
            for tested, counts in enumerate(self._training_counts(labels))
        ]
        return pl.DataFrame(answers, ["fold", "prediction"], orient="row")

    def _labels(self, trials: pl.DataFrame) -> Iterator[tuple[str, Integers]]:
        codes = pl.col(self.trained_on).cast(pl.Enum(self.track.classes)).to_physical().sort_by("position")
        for subject, labels in trials.group_by("subject").agg(codes).sort("subject").iter_rows():
            yield subject, np.array(labels)

    def _stretches(self, labels: Integers, parts: int = 1) -> Integers:
        """Of each trial. They hold equally many runs, and are fewer if a class has too few runs to be in each."""
        starts = np.diff(labels, prepend=-1) != 0
        count = int(np.clip(np.bincount(labels[starts]).min(), 2, STRETCHES)) * parts
        return np.asarray((starts.cumsum() - 1) * count // starts.sum())

    def _trains(self, stretches: Integers, tested: int) -> NDArray[np.bool_]:
        start, stop = stretches.searchsorted([tested, tested + 1])
        places = np.arange(len(stretches))
        return np.asarray((places < start - self.gap) | (places >= stop + self.gap))

    def _training_counts(self, labels: Integers) -> Integers:
        """Folds x classes."""
        stretches = self._stretches(labels)
        trained = (labels[self._trains(stretches, tested)] for tested in range(stretches[-1] + 1))
        return np.array([np.bincount(some, minlength=len(self.track.classes)) for some in trained])

    def _lacks(self, labels: Integers) -> str | None:
        """Why a subject cannot be scored. It follows from the key, so it holds for every model."""
        classes, fewest = self.track.classes, self._training_counts(labels).min(axis=0)
        runs = np.bincount(labels[np.diff(labels, prepend=-1) != 0], minlength=len(classes))
        if (single := self._single_run(runs)) is not None:
            return f"{classes[single]!r} is one block of its time"
        if fewest.min() < FEWEST_OF_A_CLASS:
            return f"a fold would train on {fewest.min()} of {classes[fewest.argmin()]!r}"
        return None

    def _single_run(self, runs: Integers) -> int | None:
        return int(runs.argmin()) if runs.min() == 1 else None


@dataclass(frozen=True)
class EqualStretches(WithinSubject):
    """The folds of results in format 2, which could cut a run. Those results are still recomputed."""

    def _stretches(self, labels: Integers, parts: int = 1) -> Integers:
        return np.arange(len(labels)) * STRETCHES * parts // len(labels)

    def _single_run(self, runs: Integers) -> int | None:
        return 0 if (runs == 1).all() else None
