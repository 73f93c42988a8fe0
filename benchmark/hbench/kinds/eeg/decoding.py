"""Calls into an EEG model: fitted, asked, and probed for dependence on chance and on the other test trials."""

from collections.abc import Sequence

import numpy as np

from hbench._util.errors import ModelError, some_of
from hbench.kinds.eeg.ring import Trials
from hbench.kinds.eeg.subjects import Integers, Training
from hbench.kinds.encoding import PROBED_ANSWERS, as_floats, unless_random
from hbench.models.guard import Guarded


def fit(models: Sequence[Guarded], trainings: Sequence[Training]) -> None:
    if len(models) > 1:
        models[0].call("fit_together", [model.inner for model in models], list(trainings))
        return
    [model], [training] = models, trainings
    optional = {name: value for name, value in training.items() if name not in ("X", "y")}
    model.call("fit", training["X"], training["y"], **model.accepted("fit", optional))


def decoded(model: Guarded, trials: Trials, classes: int) -> tuple[Integers, bool]:
    """A class for each trial, and whether those depend on each other."""
    answers, is_guessing = unless_random(
        "predict", lambda order: _answers(model, trials[order], classes), np.array_equal
    )
    if model.attribute("transductive", False):
        return answers, True
    # Trials that got one answer come back alone. A model that centres its test set then changes its mind.
    same = np.flatnonzero(answers == answers[0])[:PROBED_ANSWERS]
    changed = int((_answers(model, trials[same], classes) != answers[0]).sum())
    return answers, changed > 1 and not is_guessing()  # One change may be rounding at a boundary.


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
