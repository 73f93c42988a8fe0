"""The steps with which a scikit-learn pipeline begins, and the same model without them."""

import copy
import sys
from collections.abc import Collection, Iterator, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from hbench.kinds.eeg.grouping import GROUPS, is_search
from hbench.models.guard import parameters_of

KNOWN = {"BlockCovariances", "CoSpectra", "Coherences", "Covariances", "CrossSpectra", "Shrinkage"}
"""In pyriemann.estimation."""


class Step(NamedTuple):
    path: str
    """As `set_params` names it."""
    transformer: Any

    @property
    def label(self) -> str:
        function = getattr(self.transformer, "func", None)
        return str(getattr(function, "__name__", type(self.transformer).__name__))

    @property
    def is_known(self) -> bool:
        """Whether a library defines it trial by trial, and it runs none of the user's code."""
        kind = type(self.transformer)
        is_listed = kind.__module__ == "pyriemann.estimation" and kind.__name__ in KNOWN
        return is_listed and not any(map(callable, vars(self.transformer).values()))


def leading_steps(model: Any) -> list[Step]:
    """Through nested pipelines and searches, up to the first step that a search varies or that takes the subjects."""
    if "sklearn.pipeline" not in sys.modules or hasattr(model, "adapt"):
        return []
    return [step for step in takewhile(bool, _walk(model, "", (), is_last=True)) if step]


def without(model: Any, paths: Collection[str], prefix: str = "") -> Any:
    """A copy, since a part of the model may be an object that other folds' models are made of too."""
    if not any(path.startswith(prefix) for path in paths):
        return model
    model = copy.copy(model)
    if is_search(model):
        model.estimator = without(model.estimator, paths, f"{prefix}estimator__")
        return model
    kept = ((name, step) for name, step in model.steps if prefix + name not in paths)
    inner = ((name, without(step, paths, f"{prefix}{name}__")) for name, step in kept)
    model.steps = [(name, step) for name, step in inner if not _is_pipeline(step) or step.steps]
    return model


def _walk(estimator: Any, path: str, varied: Collection[str], is_last: bool) -> Iterator[Step | None]:
    """None stands for a step that must stay in its place. The last step of all is the classifier."""
    prefix = path and f"{path}__"
    if path in varied:
        yield None
    elif _is_pipeline(estimator) and f"{prefix}steps" not in varied:
        for place, (name, step) in enumerate(estimator.steps, 1):
            yield from _walk(step, prefix + name, varied, is_last and place == len(estimator.steps))
    elif is_last and _is_plain_search(estimator) and not any(name.startswith(prefix) for name in varied):
        inner = f"{prefix}estimator"
        yield from _walk(estimator.estimator, inner, [f"{inner}__{name}" for name in _varied_by(estimator)], True)
    elif estimator is not None and not isinstance(estimator, str):  # Those two are steps that do nothing.
        stays = is_last or any(name.startswith(prefix) for name in varied) or not _takes_only_trials(estimator)
        yield None if stays else Step(path, estimator)


def _is_pipeline(estimator: Any) -> bool:
    """A subclass may use its steps in another way."""
    return type(estimator) is sys.modules["sklearn.pipeline"].Pipeline


def _is_plain_search(estimator: Any) -> bool:
    """A scorer or a splitter of the user's own may read the trials."""
    if not is_search(estimator):
        return False
    scoring = estimator.scoring
    scorers = scoring.values() if isinstance(scoring, Mapping) else [scoring]
    return all(
        not (callable(part) or hasattr(part, "get_n_splits") or part is estimator)
        or type(part).__module__.startswith("sklearn.")
        for part in (estimator, estimator.cv, *scorers)
    )


def _varied_by(search: Any) -> list[str]:
    grids = search.param_grid if hasattr(search, "param_grid") else search.param_distributions
    names = [name for grid in ([grids] if isinstance(grids, Mapping) else grids) for name in grid]
    return [*names, getattr(search, "resource", "")]


def _takes_only_trials(step: Any) -> bool:
    methods = (getattr(step, name) for name in ("fit", "fit_transform", "transform") if hasattr(step, name))
    return hasattr(step, "transform") and not any(GROUPS in parameters_of(method) for method in methods)
