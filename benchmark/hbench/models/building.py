"""A fresh model from a class, a function or an object."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hbench._util.errors import ModelError, unknown_name
from hbench.core.registry import built_ins
from hbench.models.guard import Guarded, parameters_of, users_code
from hbench.models.origins import Deferred
from hbench.models.seeding import SEED_NAME, seed_estimators

NETWORK_SHAPE = {"n_chans", "n_outputs", "n_times"}
FOLD_DIR = "fold_dir"


@dataclass(frozen=True)
class Builder:
    settings: Mapping[str, Any]
    seed: int
    device: str | None
    methods: frozenset[str]
    """Whatever has one of these is a model, and no bare network."""
    new_folder: Callable[[], Path]
    frozen: bool = False
    """Whether an object keeps what it has learnt, which scikit-learn's `clone` would drop."""

    def build(self, target: Any) -> Guarded:
        if isinstance(target, Deferred):
            return self._construct(target.resolve(), {**self.settings, **target.keywords})
        if self._is_network(target):
            return self._trainer(target)
        if not is_factory(target):
            return self._configured(target)
        named = parameters_of(target)
        if NETWORK_SHAPE & named.keys() and not self._is_model(target):
            return self._trainer(target)
        if inspect.isclass(target):
            return self._construct(target, self.settings)
        # Only calling a function tells whether it makes a bare network, whose trainer takes the other settings.
        own = {name: value for name, value in self.settings.items() if name in named or _takes_any(named)}
        model = self._construct(target, own)
        if self._is_network(model.inner):
            return self._trainer(target)
        _check_settings(own | dict(named), self.settings)
        return model

    def _is_model(self, target: Any) -> bool:
        return any(hasattr(target, method) for method in self.methods)

    def _is_network(self, target: Any) -> bool:
        """A torch module with none of the contract's methods. Told by name, so as not to import torch."""
        bases = (target if inspect.isclass(target) else type(target)).__mro__
        return not self._is_model(target) and any(base.__module__ == "torch.nn.modules.module" for base in bases)

    def _trainer(self, network: Any) -> Guarded:
        trainer = next(built_in for built_in in built_ins().values() if built_in.wraps_networks)
        return self.build(Deferred(trainer, next(iter(trainer.targets)), {"network": network}))

    def _construct(self, factory: Any, settings: Mapping[str, Any]) -> Guarded:
        """The seed, the device and a folder go only to a signature that names them."""
        named = parameters_of(factory)
        if not _takes_any(named):
            _check_settings(named, settings)
        keywords: dict[str, Any] = {name: self.seed for name in named if SEED_NAME.search(name)} | dict(settings)
        for name, parameter in named.items():
            is_required = parameter.default is parameter.empty and not str(parameter).startswith("*")
            if name == "device" and (self.device or is_required):
                keywords.setdefault(name, self.device)
            elif name == FOLD_DIR and name not in keywords:
                keywords[name] = self.new_folder()
            elif is_required and name not in keywords:
                raise ModelError(f"The model needs a value for {name!r}. Give it with --set {name}=VALUE.")
        with users_code("Building the model"):
            return Guarded(seed_estimators(factory(**keywords), self.seed))

    def _configured(self, instance: Any) -> Guarded:
        model = Guarded(instance)
        if model.has("get_params") and model.has("set_params"):
            from sklearn.base import clone

            _check_settings(named := model.call("get_params"), self.settings)
            folders = {name: self.new_folder() for name in named if name.rpartition("__")[2] == FOLD_DIR}
            with users_code("Cloning the model"):
                fresh = model.copy().inner if self.frozen else clone(instance)
                fresh.set_params(**{**folders, **self.settings})
                return Guarded(seed_estimators(fresh, self.seed))
        seeds = {name: self.seed for name in getattr(instance, "__dict__", ()) if SEED_NAME.search(name)}
        learns = not self.frozen and (model.has("fit") or model.has("fit_labels"))
        folders = {FOLD_DIR: self.new_folder()} if FOLD_DIR in parameters_of(type(instance)) else {}
        if not (self.settings or seeds or folders or learns):
            return model  # It learns nothing, and may be too large to copy.
        model = model.copy()
        _check_settings({name: None for name in dir(instance) if not name.startswith("_")}, self.settings)
        for name, value in self.settings.items():
            setattr(model.inner, name, value)
        for name, value in (seeds | folders).items():
            if name not in self.settings:
                object.__setattr__(model.inner, name, value)
        return Guarded(seed_estimators(model.inner, self.seed))


def is_factory(target: Any) -> bool:
    return (
        inspect.isclass(target)
        or inspect.isroutine(target)
        or isinstance(target, partial)
        or hasattr(target, "__wrapped__")
    )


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
