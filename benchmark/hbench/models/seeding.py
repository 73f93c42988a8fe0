"""Seeds: of the global generators, and of the estimators inside a model."""

import random
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

SEED_NAME = re.compile(r"(^|__)((random|rng|manual|torch|numpy|np)_)?(seed|random_state)$", re.IGNORECASE)
"""Not every name that ends in "seed": a seed may also be a channel from which connectivity is measured."""


class _LateTorch:
    """A model may first import torch inside its own methods, after the seed was set."""

    seed = 0

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "torch" else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                execute(module)
                module.manual_seed(cls.seed)

            spec.loader.exec_module = execute_and_seed  # type: ignore[method-assign]
        return spec


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    _LateTorch.seed = seed
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    elif _LateTorch not in sys.meta_path:
        sys.meta_path.insert(0, _LateTorch)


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
            late.manual_seed(_LateTorch.seed)


@contextmanager
def borrowed_generators() -> Iterator[None]:
    """The caller's own random numbers go on afterwards as if hbench had seeded nothing."""
    before = Generators.now()
    try:
        yield
    finally:
        before.restore()
        if _LateTorch in sys.meta_path:
            sys.meta_path.remove(_LateTorch)
        if not before.torch and (torch := sys.modules.get("torch")):
            torch.seed()


def seed_estimators(model: Any, seed: int) -> Any:
    """Sets every `random_state` of the model, of the estimators among its attributes, and of those nested in them."""
    for holder in (model, *getattr(model, "__dict__", {}).values()):
        if isinstance(holder, type) or not (hasattr(holder, "get_params") and hasattr(holder, "set_params")):
            continue
        parameters = holder.get_params()
        holder.set_params(**{name: seed for name in parameters if SEED_NAME.search(name)})
        for splitter in parameters.values():
            if hasattr(splitter, "get_n_splits") and getattr(splitter, "random_state", None) is not None:
                splitter.random_state = seed
    return model
