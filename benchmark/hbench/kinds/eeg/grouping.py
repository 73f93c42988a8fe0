"""The subjects, as `groups`, for whatever splits by them inside a scikit-learn model."""

import sys
from contextlib import suppress
from typing import Any

from hbench.kinds.eeg.subjects import Training
from hbench.models.guard import Guarded, parameters_of, users_code

GROUPS = "groups"


def fit_with_groups(model: Guarded, training: Training) -> None:
    optional = {name: value for name, value in training.items() if name not in ("X", "y")}
    keywords = model.accepted("fit", optional)
    if GROUPS in keywords or not _is_scikit_learns(model.inner):
        model.call("fit", training["X"], training["y"], **keywords)
        return
    from sklearn import config_context, get_config

    routing = get_config()["enable_metadata_routing"]
    with users_code("Finding the model's splitters"):
        names = _names_without_routing(model.inner)
        # The user's choice of routing changes only where the other alone reaches a splitter.
        if (routing or names is None) and _is_routed(model.inner):
            names, routing = [GROUPS], True
        elif routing and _holds_splitter(model.inner):
            routing = False
        elif routing:
            names = []
    with config_context(enable_metadata_routing=routing):
        model.call("fit", training["X"], training["y"], **keywords, **dict.fromkeys(names or (), training["groups"]))


def is_search(estimator: Any) -> bool:
    """GridSearchCV or one of its relatives."""
    return any(base.__name__ == "BaseSearchCV" for base in type(estimator).__mro__)


def _is_scikit_learns(estimator: Any) -> bool:
    """One whose `fit` passes keywords on, as scikit-learn's pipelines, searches and ensembles do."""
    base = sys.modules.get("sklearn.base")
    if not (base and isinstance(estimator, base.BaseEstimator)):
        return False
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters_of(estimator.fit).values())


def _names_without_routing(estimator: Any) -> list[str] | None:
    """The keywords of `fit` that lead to a splitter, or to a step that names `groups`. None if some are not reached."""
    if isinstance(getattr(estimator, "steps", None), list) and hasattr(estimator, "named_steps"):
        inside = {step: _names_without_routing(one) for step, one in estimator.steps}
        if None in inside.values():
            return None
        return [f"{step}__{name}" for step, names in inside.items() for name in names or ()]
    if is_search(estimator) or type(estimator).__name__ == "RFECV":
        names = _names_without_routing(estimator.estimator)
        if names is None or GROUPS in names:  # A search keeps that keyword for its own splitter.
            return None if _holds_splitter(estimator.estimator) else _own_name(estimator)
        return names + _own_name(estimator)
    methods = [getattr(estimator, name) for name in ("fit", "fit_transform") if hasattr(estimator, name)]
    if methods and GROUPS in parameters_of(methods[0]) and all(map(_takes_groups, methods)):
        return [GROUPS]
    return None if _is_scikit_learns(estimator) and _holds_splitter(estimator) else []


def _own_name(search: Any) -> list[str]:
    """A splitter of the user's own need not declare what it takes."""
    is_foreign = hasattr(search.cv, "get_n_splits") and not type(search.cv).__module__.startswith("sklearn.")
    return [GROUPS] if is_foreign or _consumes(search.cv, "split") else []


def _is_routed(estimator: Any) -> bool:
    from sklearn import config_context
    from sklearn.utils.metadata_routing import process_routing

    with config_context(enable_metadata_routing=True), suppress(NotImplementedError, TypeError, ValueError):
        # `consumes` misses a selector that a pipeline calls by fit_transform, which routing itself reaches.
        return _consumes(estimator, "fit") or bool(
            _holds_splitter(estimator) and process_routing(estimator, "fit", **{GROUPS: []})
        )
    return False


def _takes_groups(method: Any) -> bool:
    return any(name == GROUPS or one.kind is one.VAR_KEYWORD for name, one in parameters_of(method).items())


def _holds_splitter(estimator: Any) -> bool:
    values = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return any(hasattr(value, "get_n_splits") and _consumes(value, "split") for value in values)


def _consumes(router: Any, method: str) -> bool:
    from sklearn.utils.metadata_routing import get_routing_for_object

    return bool(get_routing_for_object(router).consumes(method, [GROUPS]))
