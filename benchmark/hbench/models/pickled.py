"""A live object with all of the user's code that it reaches, pickled before any training. Each load is a new copy.

hbench unpickles only these bytes, which it made itself in the same evaluation.
"""

import io
import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

_CACHED_FUNCTION: Any = type(lru_cache(print))
_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_ABOUT_A_MODULE = ("__file__", "__package__", "__path__")
_GENERATORS = {"<random>": vars(random)["_inst"], "<numpy>": vars(np.random.mtrand)["_rand"]}
"""They get each fold's seed, which a copy would miss."""
_GENERATOR_NAMES = {id(generator): name for name, generator in _GENERATORS.items()}


class Pickled:
    def __init__(self, value: object, is_copied: Callable[[str], bool], shared: Iterable[str] = ()) -> None:
        """`is_copied` tells the user's modules by name. What the `shared` modules hold is never copied."""
        pickler = CodePickler(buffer := io.BytesIO(), is_copied, shared)
        try:
            pickler.dump(value)
        except Exception as error:
            raise UnpicklableError(str(error), sorted(pickler.modules)) from error
        pickler.dump(list(pickler.definitions))
        self._content, self._kept, self._modules = buffer.getvalue(), pickler.kept, pickler.modules

    def load(self) -> tuple[Any, dict[str, ModuleType]]:
        """A copy, and the new modules in which its classes and functions lie."""
        modules = {name: ModuleType(name) for name in self._modules}
        for name, about in self._modules.items():
            vars(modules[name]).update(about)
        unpickler = _Unpickler(self._content, [*enumerate(self._kept), *modules.items(), *_GENERATORS.items()])
        value, definitions = unpickler.load(), unpickler.load()
        for definition in definitions:
            setattr(modules[definition.__module__], definition.__name__, definition)
        for name in modules.keys() & sys.modules.keys():
            # A function may import a name that the copy lacks.
            vars(modules[name]).setdefault("__getattr__", partial(getattr, sys.modules[name]))
        return value, modules


class UnpicklableError(Exception):
    def __init__(self, reason: str, modules: list[str]) -> None:
        super().__init__(reason)
        self.modules = modules
        """The user's, of those that were reached."""


class _NewModule(NamedTuple):
    name: str


class _Globals(NamedTuple):
    module: str


class CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle would load a class into the very class that it came from, and give a module's functions other
    globals than the module has. This makes new classes, and one new namespace for each module."""

    def __init__(self, file: Any, is_copied: Callable[[str], bool], shared: Iterable[str] = ()) -> None:
        super().__init__(file)
        self.kept: list[object] = []
        self.definitions: list[Any] = []
        self.modules: dict[str, dict[str, Any]] = {}
        self._is_copied = is_copied
        held = (value for name in shared if name in sys.modules for value in vars(sys.modules[name]).values())
        self._shared = set(map(id, held))

    def persistent_id(self, item: Any) -> int | str | None:
        if type(item) is _NewModule:
            return item.name
        if name := _GENERATOR_NAMES.get(id(item)):
            return name
        module = _module_of(item)
        is_output = isinstance(item, io.IOBase) and (item.closed or not item.readable())
        if id(item) in self._shared or is_output or type(item) in _LOCKS or (module and not self._is_copied(module)):
            self.kept.append(item)
            return len(self.kept) - 1
        return None

    def reducer_override(self, item: Any) -> Any:
        if type(item) is _Globals:
            return vars, (_NewModule(item.module),)
        if not (name := _module_of(item)):
            return NotImplemented
        self.modules.setdefault(name, {})
        if (module := item if isinstance(item, ModuleType) else sys.modules.get(name)) is None:
            return self._by_value(item)
        self.modules[name] = {key: vars(module)[key] for key in _ABOUT_A_MODULE if key in vars(module)}
        self.globals_ref[id(vars(module))] = _Globals(name)
        if item is module:
            return _same, (_NewModule(name),), {key: value for key, value in vars(module).items() if key[:2] != "__"}
        if vars(module).get(getattr(item, "__name__", "")) is item:
            self.definitions.append(item)
        return self._by_value(item)

    def _by_value(self, item: Any) -> Any:
        if type(item) is _CACHED_FUNCTION:
            return _cached_anew, (item.__wrapped__, item.cache_parameters())
        if isinstance(item, FunctionType):
            return self._dynamic_function_reduce(item)
        make, (*arguments, _, extra), *rest = cloudpickle.cloudpickle._dynamic_class_reduce(item)
        return make, (*arguments, None, extra), *rest


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, known: Iterable[tuple[int | str, object]]) -> None:
        super().__init__(io.BytesIO(content))
        self._known = dict(known)

    def persistent_load(self, name: int | str) -> object:
        return self._known[name]


def _module_of(item: object) -> str | None:
    """Of a module, a class or a function. None for any other object."""
    if isinstance(item, ModuleType):
        return item.__name__
    return str(item.__module__) if isinstance(item, type | FunctionType | _CACHED_FUNCTION) else None


def _same(module: ModuleType) -> ModuleType:
    return module


def _cached_anew(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
