"""What every fresh model of one class or function can reach: globals, class attributes, closures and caches."""

import gc
import io
import logging
import random
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np
from xxhash import xxh3_64

from hbench.models.file_use import LIBRARY_FOLDERS

# A model that is one of these libraries' own classes is still not the user's code.
LIBRARIES = {"builtins", "functools", "hbench", "sklearn", "torch", "braindecode", "pyriemann", "xgboost", "lightgbm"}
_SCALARS = (type(None), bool, int, float, complex, str, bytes, np.generic)
_OUTSIDE = (io.IOBase, logging.Logger, threading.Thread, FrameType, CodeType, BuiltinFunctionType, ModuleType)
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


class SharedState:
    def __init__(self, roots: Mapping[str, object], packages: Iterable[str]) -> None:
        """`packages` count as the user's code even if they are installed."""
        self.modules: set[str] = set()
        """The user's, of those met."""
        self.texts: set[str] = set()
        """The constants in the user's code."""
        self._roots = roots
        self._packages = set(packages) - LIBRARIES
        self._imported = set(sys.modules) - {"sys", "os"}  # Importing a library changes both.
        self._generators: dict[int, tuple[Any, Any]] = {}
        self.at_first = self.fingerprints()

    def changes(self) -> dict[str, int]:
        """The places that hold something else than at first."""
        return {place: mark for place, mark in self.fingerprints().items() if self.at_first.get(place) != mark}

    def rewind_generators(self) -> None:
        """A generator at the top of a module would make a fold depend on how many ran before it."""
        for generator, state in self._generators.values():
            generator.__setstate__(state)

    def arrays_of(self, model: object) -> int:
        """A digest of the arrays and tensors that one model holds."""
        digest = xxh3_64()
        deque(self._walk(model, {}, digest), maxlen=0)
        return digest.intdigest()

    def fingerprints(self) -> dict[str, int]:
        """For each place that holds data, by the name that the user knows it by."""
        places, seen, found = deque(self._roots.items()), dict[int, object](), dict[str, int]()
        while places:
            place, value = places.popleft()
            digest, holds_data = xxh3_64(), False
            for item in self._walk(value, seen, digest):
                if isinstance(item, type | FunctionType):
                    places.extend(self._places_in(item))
                    continue
                holds_data = True
                if isinstance(item, _SCALARS):
                    digest.update(repr(item).encode(errors="replace"))
                elif type(item) in _GENERATORS:
                    generator = getattr(item, "bit_generator", item)
                    self._generators.setdefault(id(generator), (generator, generator.__getstate__()))
            if holds_data:
                found[place] = found.get(place, 0) ^ digest.intdigest()
        return found

    def _walk(self, value: object, seen: dict[int, object], digest: xxh3_64) -> Iterator[Any]:
        """All that the value refers to, up to classes and functions."""
        pending = [value]
        while pending:
            item = pending.pop()
            if isinstance(item, _SCALARS):
                yield item
            elif id(item) not in seen and not isinstance(item, _OUTSIDE):
                yield seen.setdefault(id(item), item)
                if not isinstance(item, (type, FunctionType, *_GENERATORS)):
                    pending += self._contents(item, digest)

    def _contents(self, item: Any, digest: xxh3_64) -> list[Any]:
        """Adds an array's numbers to the digest. Returns what any other object refers to."""
        torch = sys.modules.get("torch")
        if torch and isinstance(item, torch.Tensor):
            with suppress(RuntimeError, ValueError, TypeError):  # A lazy layer has no values yet.
                values = item.detach().reshape(-1).view(torch.uint8)
                return [(values if values.is_cpu else values.sum().cpu()).numpy()]
        elif isinstance(item, np.ndarray):
            if item.dtype.hasobject:
                return list(item.flat)
            if getattr(item, "mode", None) != "r":  # A read-only map may be larger than the memory.
                digest.update(np.ascontiguousarray(item).reshape(-1).view(np.uint8).data)
        elif isinstance(item, bytearray):
            digest.update(item)
        else:
            with suppress(AttributeError):  # Python makes this dict only on demand, which would look like a change.
                object.__getattribute__(item, "__dict__")
            return [type(item), *gc.get_referents(item), *(dict.keys(item) if isinstance(item, dict) else ())]
        return []

    def _places_in(self, code: type | FunctionType) -> Iterator[tuple[str, object]]:
        name = code.__qualname__.rpartition("<locals>.")[2]
        if isinstance(code, FunctionType):
            # A library's decorator may keep the user's cache in its closure.
            for variable, cell in zip(code.__code__.co_freevars, code.__closure__ or (), strict=True):
                with suppress(ValueError):
                    yield f"{variable} (in the closure of {name})", cell.cell_contents
        if not self._is_users(code.__module__ if isinstance(code, type) else code.__globals__.get("__name__")):
            return
        for attribute, value in list(vars(code).items()):
            if callable(value) or not attribute.startswith(("__", "_abc_")):
                yield f"{name}.{attribute}", value
        if isinstance(code, type):
            yield from ((name, base) for base in (*code.__bases__, type(code)))
            return
        yield f"a default argument of {name}", [code.__defaults__, code.__kwdefaults__]
        names, texts = names_in(code.__code__)
        self.texts |= texts
        imported = {module: sys.modules[module] for module in names if module in sys.modules}
        for namespace in (code.__globals__, imported):
            yield from self._named(namespace, sorted(names | texts), "", set())

    def _named(
        self, namespace: Mapping[str, object], names: list[str], prefix: str, visited: set[str]
    ) -> Iterator[tuple[str, object]]:
        for name in (name for name in names if name in namespace and not name.startswith("__")):
            if not isinstance(value := namespace[name], ModuleType):
                yield prefix + name, value
            elif (module := value.__name__) not in visited and (module in self._imported or self._is_users(module)):
                visited.add(module)
                yield from self._named(vars(value), names, f"{module}.", visited)

    def _is_users(self, module: str | None) -> bool:
        if (package := (module := str(module)).partition(".")[0]) in LIBRARIES or package in sys.stdlib_module_names:
            return False
        file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__") or ""
        if package in self._packages or not file.startswith(LIBRARY_FOLDERS):
            self.modules.add(module)
        return module in self.modules


@cache
def names_in(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The names that the code and its inner functions use, and its constant texts."""
    names, texts, constants = set(code.co_names), set(), list(code.co_consts)
    for constant in constants:
        if isinstance(constant, CodeType):
            names.update(constant.co_names)
            constants += constant.co_consts
        elif isinstance(constant, tuple):
            constants += constant
        elif isinstance(constant, str):
            texts.add(constant)
    return frozenset(names), frozenset(texts)
