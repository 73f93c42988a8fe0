"""Seeds: of the global generators, and of the estimators inside a model."""

import random
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import wrapt

SEED_NAME = re.compile(r"(^|__)((random|rng|manual|torch|numpy|np)_)?(seed|random_state)$", re.IGNORECASE)
"""Not every name that ends in "seed": a seed may also be a channel from which connectivity is measured."""


_latest_seed: int | None = None


@wrapt.when_imported("torch")
def _seed_late_torch(torch: ModuleType) -> None:
    """A model may first import torch inside its own methods, after the seed was set."""
    if _latest_seed is not None:
        torch.manual_seed(_latest_seed)


def seed_everything(seed: int) -> None:
    global _latest_seed
    random.seed(seed)
    np.random.seed(seed)
    _latest_seed = seed
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


class Generators(NamedTuple):
    """The state of the global generators. Two are equal if nothing was drawn in between."""

    python: tuple[Any, ...]
    numpy: tuple[Any, ...]
    torch: tuple[bytes, ...]

    @classmethod
    def now(cls) -> "Generators":
        name, words, *rest = np.random.get_state(legacy=True)
        states = []
        if torch := sys.modules.get("torch"):
            states = [torch.get_rng_state(), *(torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else ())]
        return cls(
            random.getstate(), (name, np.asarray(words).tolist(), *rest), tuple(bytes(s.numpy()) for s in states)
        )

    def restore(self) -> None:
        random.setstate(self.python)
        np.random.set_state(self.numpy)
        if self.torch:
            torch = sys.modules["torch"]
            cpu, *gpus = (torch.frombuffer(bytearray(state), dtype=torch.uint8) for state in self.torch)
            torch.set_rng_state(cpu)
            torch.cuda.set_rng_state_all(gpus)
        elif late := sys.modules.get("torch"):
            _seed_late_torch(late)


@contextmanager
def borrowed_generators() -> Iterator[None]:
    """The caller's own random numbers go on afterwards as if hbench had seeded nothing."""
    global _latest_seed
    before = Generators.now()
    try:
        yield
    finally:
        before.restore()
        _latest_seed = None
        if not before.torch and (torch := sys.modules.get("torch")):
            torch.seed()


def seed_estimators(model: Any, seed: int) -> Any:
    """Sets every `random_state` of the model, of the estimators among its attributes, and of those nested in them.

    Those that were equal stay equal, and all others differ, so the members of an ensemble do not become one.
    """
    seeds: dict[object, int] = {}

    def in_place_of(state: object) -> int:
        derived = int(np.random.SeedSequence([seed, len(seeds)]).generate_state(1)[0] >> 1) if seeds else seed
        return seeds.setdefault(state if isinstance(state, Integral) else object(), derived)

    owners: dict[int, Any] = {}
    for holder in (model, *getattr(model, "__dict__", {}).values()):
        if _is_estimator(holder):
            owners |= {id(part): part for part in (holder, *holder.get_params().values())}
    for owner in owners.values():
        if _is_estimator(owner):
            states = {name: state for name, state in _own_parameters(owner).items() if SEED_NAME.search(name)}
            if states:
                owner.set_params(**{name: in_place_of(state) for name, state in states.items()})
        elif hasattr(owner, "get_n_splits") and getattr(owner, "random_state", None) is not None:
            owner.random_state = in_place_of(owner.random_state)
    return model


def _is_estimator(part: object) -> bool:
    return not isinstance(part, type) and hasattr(part, "get_params") and hasattr(part, "set_params")


def _own_parameters(estimator: Any) -> dict[str, Any]:
    """Without those of the estimators in it. skorch's `module__seed` is its own, since the module is no estimator."""
    parameters = estimator.get_params()
    return {
        name: value
        for name, value in parameters.items()
        if "__" not in name or not _is_estimator(parameters.get(name.partition("__")[0]))
    }
