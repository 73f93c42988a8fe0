"""A fresh model from a class, a function or an object."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

from hbench._util.errors import ModelError, unknown_name
from hbench.core.registry import built_ins
from hbench.kinds import KINDS
from hbench.models.guard import Guarded, parameters_of, users_code
from hbench.models.origins import Deferred

NETWORK_SHAPE = {"n_chans", "n_outputs", "n_times"}
TELLING_METHODS = [kind.methods[0] for kind in KINDS.values()]


def build(target: Any, settings: Mapping[str, Any], offered: Mapping[str, Any]) -> Guarded:
    """`offered` holds the seed and the device, which a constructor gets only if its signature names them."""
    if isinstance(target, Deferred):
        return _construct(target.resolve(), {**settings, **target.keywords}, offered)
    if not is_factory(target):
        return _trainer(target, settings, offered) if _is_network(target) else _configured(target, settings)
    named = parameters_of(target)
    if _is_network(target) or (NETWORK_SHAPE & named.keys() and not _is_model(target)):
        return _trainer(target, settings, offered)
    if inspect.isclass(target):
        return _construct(target, settings, offered)
    # Only calling a function tells whether it makes a bare network, whose trainer takes the other settings.
    own = dict(settings) if _takes_any(named) else {name: settings[name] for name in settings.keys() & named.keys()}
    model = _construct(target, own, offered)
    if _is_network(model.inner):
        return _trainer(target, settings, offered)
    _check_settings(own | dict(named), settings)
    return model


def is_factory(target: Any) -> bool:
    return (
        inspect.isclass(target)
        or inspect.isroutine(target)
        or isinstance(target, partial)
        or hasattr(target, "__wrapped__")
    )


def _is_model(target: Any) -> bool:
    return any(hasattr(target, method) for method in (*TELLING_METHODS, "encode_text"))


def _is_network(target: Any) -> bool:
    """A torch module with none of the contract's methods. Told by name, so as not to import torch."""
    bases = (target if inspect.isclass(target) else type(target)).__mro__
    return not _is_model(target) and any(base.__module__ == "torch.nn.modules.module" for base in bases)


def _trainer(network: Any, settings: Mapping[str, Any], offered: Mapping[str, Any]) -> Guarded:
    trainer = next(built_in for built_in in built_ins().values() if built_in.wraps_networks)
    return build(Deferred(trainer, "eeg", {"network": network}), settings, offered)


def _takes_any(named: Mapping[str, inspect.Parameter]) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in named.values())


def _check_settings(named: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    for name in settings:
        if name not in named:
            raise (
                unknown_name("setting", name, named)
                if named
                else ModelError(f"The model has no setting {name!r}, nor any other.")
            )


def _construct(factory: Any, settings: Mapping[str, Any], offered: Mapping[str, Any]) -> Guarded:
    named = parameters_of(factory)
    if not _takes_any(named):
        _check_settings(named, settings)
    keywords = {name: value for name, value in offered.items() if name in named and value is not None} | dict(settings)
    for name, parameter in named.items():
        if parameter.default is parameter.empty and parameter.kind not in (
            parameter.VAR_KEYWORD,
            parameter.VAR_POSITIONAL,
        ):
            if name in offered:
                keywords.setdefault(name, None)
            elif name not in keywords:
                raise ModelError(f"The model needs a value for {name!r}. Give it with --set {name}=VALUE.")
    with users_code("Building the model"):
        return Guarded(factory(**keywords))


def _configured(instance: Any, settings: Mapping[str, Any]) -> Guarded:
    model = Guarded(instance)
    if model.has("get_params") and model.has("set_params"):
        from sklearn.base import clone

        _check_settings(model.call("get_params"), settings)
        with users_code("Cloning the model"):
            return Guarded(clone(instance).set_params(**settings))
    if not (settings or model.has("fit") or model.has("fit_labels")):
        return model  # It learns nothing, and may be too large to copy.
    model = model.copy()
    _check_settings({name: None for name in dir(instance) if not name.startswith("_")}, settings)
    for name, value in settings.items():
        setattr(model.inner, name, value)
    return model
