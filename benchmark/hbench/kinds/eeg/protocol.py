"""EEG: leave one subject out, with a fresh model for each fold and each kind of label."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, ModelError, some_of
from hbench._util.shuffling import shuffled
from hbench.core.manifest import Track
from hbench.core.results import Mode
from hbench.data.store import AnswerKey, TaskData
from hbench.kinds.eeg.calibrated import CALIBRATION_SIZES
from hbench.kinds.eeg.ring import RING, Trials, in_ring_order, ring_rows, write_ring
from hbench.kinds.eeg.scoring import calibration_size
from hbench.kinds.encoding import as_floats
from hbench.kinds.tracks import all_tracks
from hbench.kinds.trial import Outcome, Trial
from hbench.models.guard import Guarded

Labels = NDArray[np.int64]
CALIBRATION_WEIGHT = 0.2
PROBED_TRIALS = 16
PREDICTIONS = dict.fromkeys(("fold", "track", "id", "prediction"), pl.String)


def derive(frozen: TaskData) -> list[str]:
    write_ring(frozen)
    return [RING]


def folds(key: AnswerKey) -> list[str]:
    return key.table["subject"].unique().sort().to_list()


def mode(model: Guarded, key: AnswerKey) -> Mode:
    return "trained"


class Subjects:
    """The trials of a task, split around any one subject."""

    def __init__(self, frozen: TaskData) -> None:
        self.frozen = frozen
        self.table = in_ring_order(frozen.key.table)
        self.ids: list[str] = self.table["id"].to_list()
        self.groups = self.table["subject"].rle_id().to_numpy().astype(np.int64)
        spans = self.table.with_row_index().group_by("subject").agg(pl.min("index"), pl.len())
        self._rows = {subject: slice(start, start + size) for subject, start, size in spans.iter_rows()}
        self._labels = {
            track.name: self.table[track.name].cast(pl.Enum(track.classes)).to_physical().to_numpy().astype(np.int64)
            for track in frozen.key.manifest.tracks
        }

    @cached_property
    def details(self) -> dict[str, Any]:
        return self.frozen.open_media().details

    def rows(self, subject: str) -> slice:
        return self._rows[subject]

    def labels(self, track: Track) -> Labels:
        return self._labels[track.name].copy()

    def trials(self, subject: str) -> Trials:
        rows = self.rows(subject)
        return ring_rows(self.frozen, rows.start, rows.stop - rows.start)

    def training(self, subject: str, track: Track) -> dict[str, Any]:
        """The keywords of `fit`, from everyone else."""
        rows = self.rows(subject)
        others = np.r_[rows.stop : len(self.table), : rows.start]
        ch_names = self.details.get("ch_names")
        return {
            "X": ring_rows(self.frozen, rows.stop, len(others)),
            "y": self.labels(track)[others],
            "groups": self.groups[others],
            "sfreq": self.details.get("sfreq"),
            "ch_names": list(ch_names) if ch_names else None,
        }


# Sorting the key again for every fold would grow with the square of the subjects.
_subjects_of = lru_cache(maxsize=1)(Subjects)


def predict(trial: Trial, folds: list[str]) -> Outcome:
    subjects, known = _subjects_of(trial.frozen), all_tracks(trial.frozen.key.manifest)
    by_training: dict[str, list[Track]] = {}
    for track in trial.tracks:
        by_training.setdefault(track.name if calibration_size(track) is None else "ps", []).append(track)
    rows: list[tuple[str, str, str, str]] = []
    transductive = False
    for trained_on, tracks in by_training.items():
        models = [trial.fresh_model() for _ in folds]
        if trial.mode == "trained":
            _fit(models, [subjects.training(subject, known[trained_on]) for subject in folds])
        for subject, fitted in zip(folds, models, strict=True):
            ids = subjects.ids[subjects.rows(subject)]
            for track in tracks:
                size = calibration_size(track)
                model = fitted if size is None else _calibrated(trial, subjects, subject, fitted, size)
                tested = {name: row for row, name in enumerate(ids) if size is None or row >= max(CALIBRATION_SIZES)}
                order = shuffled(tested, subject, trial.seed)
                trials = subjects.trials(subject)[[tested[name] for name in order]]
                answers = _answers(model, trials, track)
                transductive = transductive or _is_transductive(model, trials, answers, track)
                rows += [(subject, track.name, name, track.classes[a]) for name, a in zip(order, answers, strict=True)]
    return Outcome(pl.DataFrame(rows, PREDICTIONS, orient="row"), transductive, models[-1])


def _fit(models: list[Guarded], trainings: list[dict[str, Any]]) -> None:
    if len(models) > 1:
        models[0].call("fit_together", [model.inner for model in models], trainings)
        return
    [model], [training] = models, trainings
    trials, labels = training.pop("X"), training.pop("y")
    model.call("fit", trials, labels, **model.accepted("fit", training))


def _calibrated(trial: Trial, subjects: Subjects, subject: str, fitted: Guarded, size: int) -> Guarded:
    """The model trained on the others' stimuli, after the subject's first `size` reports."""
    own, tracks = subjects.trials(subject), all_tracks(trial.frozen.key.manifest)
    if len(own) <= max(CALIBRATION_SIZES):
        raise HbenchError(
            f"Subject {subject} has {len(own)} trials, and sr-calibrated tests those after the first "
            f"{max(CALIBRATION_SIZES)}. Leave that track out."
        )
    if size == 0:
        return fitted
    rows = subjects.rows(subject)
    trials, reports = np.array(own[:size]), subjects.labels(tracks["sr"])[rows][:size]
    if fitted.has("adapt"):
        model = fitted.copy()
        model.call("adapt", trials, reports)
        return model
    # Without `adapt`, a fresh model trains on both. The others supply any class that the reports lack.
    training = subjects.training(subject, tracks["ps"])
    repeats = max(1, round(CALIBRATION_WEIGHT * len(training["y"]) / size))
    for name, values in (("X", trials), ("y", reports), ("groups", subjects.groups[rows][:size])):
        training[name] = np.concatenate([training[name], *[values] * repeats])
    model = trial.fresh_model()
    _fit([model], [training])
    return model


def _answers(model: Guarded, trials: Trials, track: Track) -> Labels:
    answers = as_floats(model.call("predict", trials.copy()), "predict")
    if answers.shape not in ((len(trials),), (len(trials), 1)):
        raise ModelError(
            f"predict returned the shape {answers.shape} for {len(trials)} trials. It must return one class for "
            "each trial; of scores, take the argmax."
        )
    if not (valid := np.isin(answers, np.arange(len(track.classes)))).all():
        raise ModelError(
            f"predict returned {some_of(np.unique(answers[~valid]))}. It must return the classes that fit was "
            f"given: 0 to {len(track.classes) - 1}."
        )
    return answers.ravel().astype(np.int64)


def _is_transductive(model: Guarded, trials: Trials, answers: Labels, track: Track) -> bool:
    """Trials that got one answer come back alone. A model that centres its test set then changes its mind."""
    if model.attribute("transductive", False):
        return True
    same = np.flatnonzero(answers == answers[0])[:PROBED_TRIALS]
    alone = _answers(model, trials[same], track)
    # One change may be rounding at a boundary, and a model that never repeats itself is merely random.
    return int((alone != answers[0]).sum()) > 1 and np.array_equal(alone, _answers(model, trials[same], track))
