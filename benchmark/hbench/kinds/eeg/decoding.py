"""Calls into an EEG model: fitted, asked, and probed for dependence on chance and on the other test trials."""

from collections.abc import Sequence

import numpy as np

from hbench._util.errors import ModelError, some_of
from hbench.kinds.eeg.grouping import fit_with_groups
from hbench.kinds.eeg.ring import Trials
from hbench.kinds.eeg.subjects import Integers, Training
from hbench.kinds.encoding import PROBED_ANSWERS, TOLERANCE, Vectors, as_floats, unless_random
from hbench.kinds.probabilities import are_probabilities
from hbench.models.guard import Guarded


def fit(models: Sequence[Guarded], trainings: Sequence[Training]) -> None:
    if len(models) > 1:
        models[0].call("fit_together", [model.inner for model in models], list(trainings))
        return
    [model], [training] = models, trainings
    fit_with_groups(model, training)


def decoded(model: Guarded, trials: Trials, classes: int) -> tuple[Integers, bool]:
    """A class for each trial, and whether those depend on each other."""
    answers, is_guessing = unless_random(
        "predict", lambda order: _answers(model, trials[order], classes), np.array_equal
    )
    if model.attribute("transductive", False):
        return answers, True
    # Trials that got one answer come back alone. A model that centres its test set then changes its mind.
    same = _answered_alike(answers)
    changed = int((_answers(model, trials[same], classes) != answers[0]).sum())
    return answers, changed > 1 and not is_guessing()  # One change may be rounding at a boundary.


def believed(model: Guarded, trials: Trials, answers: Integers, classes: int) -> tuple[Vectors, bool]:
    """Trials x classes, from `predict_proba`, and whether the rows depend on each other."""

    def ask(rows: slice | Integers) -> Vectors:
        return _probabilities(model, trials[rows], classes)

    def alike(first: Vectors, second: Vectors) -> bool:
        return bool(np.abs(first - second).max() <= TOLERANCE)

    probabilities, is_guessing = unless_random("predict_proba", ask, alike)
    if model.attribute("transductive", False):
        return probabilities, True
    same = _answered_alike(answers)
    return probabilities, not alike(ask(same), probabilities[same]) and not is_guessing()


def _answered_alike(answers: Integers) -> Integers:
    return np.flatnonzero(answers == answers[0])[:PROBED_ANSWERS]


def _probabilities(model: Guarded, trials: Trials, classes: int) -> Vectors:
    """A class that the fold did not train on has no column in scikit-learn, and gets 0."""
    given = as_floats(model.call("predict_proba", trials.copy()), "predict_proba")
    known = np.ravel(model.attribute("classes_", ())).tolist() or list(range(classes))
    if given.shape != (len(trials), len(known)) or not set(known) <= set(range(classes)):
        raise ModelError("predict_proba must return trials x classes, with the classes in `classes_` if some lack.")
    if not are_probabilities(given).all():
        raise ModelError("predict_proba must return numbers from 0 to 1 that sum to 1 for each trial.")
    probabilities = np.zeros((len(trials), classes))
    probabilities[:, list(map(int, known))] = given
    return probabilities


def _answers(model: Guarded, trials: Trials, classes: int) -> Integers:
    answers = as_floats(model.call("predict", trials.copy()), "predict")
    if answers.shape not in ((len(trials),), (len(trials), 1)):
        raise ModelError(
            f"predict returned the shape {answers.shape} for {len(trials)} trials. It must return one class for "
            "each trial; of scores, take the argmax."
        )
    if not (valid := np.isin(answers, np.arange(classes))).all():
        raise ModelError(
            f"predict returned {some_of(np.unique(answers[~valid]))}. It must return the classes that fit was "
            f"given: 0 to {classes - 1}."
        )
    return answers.ravel().astype(np.int64)
