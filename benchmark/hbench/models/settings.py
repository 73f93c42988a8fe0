"""A model's settings by value, as JSON from which each fold, and a resumed run, gets the same values again.

What JSON lacks is an object with one tag, such as {"$path": "weights"}.
"""

import hashlib
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from hbench._util.errors import HbenchError
from hbench._util.files import atomic
from hbench.models.seeding import SEED_NAME

_CONTAINERS: dict[str, Any] = {"$tuple": tuple, "$set": set, "$dict": dict}
_SIMPLE: dict[str, Any] = {"$path": Path, "$float": float}


class Settings:
    def __init__(self, given: Mapping[str, Any]) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        """By the digest that stands for each."""
        self.objects: dict[str, Any] = {}
        """Whatever has no value to store, such as a function. A run with any cannot be told to be the same again."""
        self.stored = {name: self._stored(value) for name, value in given.items()}
        if picked := next((name for name in _names(given) if SEED_NAME.search(name)), None):
            raise HbenchError(
                f"A seed is never picked, so {picked} cannot be set. Use --seeds N, which averages the seeds 0 to N-1."
            )

    @classmethod
    def load(cls, stored: Mapping[str, Any], folder: Path) -> "Settings":
        arrays = {}
        for path in folder.glob("*.npy"):
            with suppress(ValueError, EOFError):  # Named as missing where it is needed.
                arrays[path.stem] = np.load(path, allow_pickle=False)
        return cls({name: _value(value, arrays) for name, value in stored.items()})

    def save_arrays(self, folder: Path) -> None:
        for digest, array in self.arrays.items():
            with atomic(folder / f"{digest}.npy") as scratch:
                np.save(scratch, array)

    def values(self) -> dict[str, Any]:
        """New copies, so that what one fold does to a list or an array reaches no other."""
        return {name: _value(value, self.arrays | self.objects) for name, value in self.stored.items()}

    def _stored(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if type(value) is float and not math.isfinite(value):
            return {"$float": str(value)}
        if value is None or type(value) in (bool, int, float, str):
            return value
        if isinstance(value, PurePath):
            return {"$path": str(value)}
        if type(value) is list:
            return [self._stored(item) for item in value]
        if type(value) is dict and all(type(key) is str and not key.startswith("$") for key in value):
            return {key: self._stored(item) for key, item in value.items()}
        if type(value) in _CONTAINERS.values():
            items = [self._stored(item) for item in (value.items() if isinstance(value, dict) else value)]
            return {f"${type(value).__name__}": sorted(items, key=repr) if isinstance(value, set) else items}
        if type(value) is np.ndarray and not value.dtype.hasobject:
            digest = hashlib.sha256(f"{value.dtype.descr}{value.shape}".encode() + value.tobytes()).hexdigest()[:32]
            self.arrays[digest] = value.copy()
            return {"$array": digest}
        name = f"{getattr(value, '__name__', type(value).__name__)} {len(self.objects) + 1}"
        self.objects[name] = value
        return {"$object": name}


def parse_setting(text: str) -> object:
    """JSON where it is that, and text otherwise. Python's spellings of the constants count too."""
    try:
        return _value(msgspec.json.decode({"True": "true", "False": "false", "None": "null"}.get(text, text)), {})
    except (ValueError, TypeError):
        return text


def _value(stored: Any, kept: Mapping[str, Any]) -> Any:
    if isinstance(stored, list):
        return [_value(item, kept) for item in stored]
    if not isinstance(stored, dict):
        return stored
    tag, content = next(iter(stored.items())) if len(stored) == 1 else ("", "")
    if tag in ("$array", "$object"):
        if content not in kept:
            raise HbenchError(f"The setting {stored} was given in Python, and is not at hand. Start a new run there.")
        return kept[content].copy() if tag == "$array" else kept[content]
    if convert := (_CONTAINERS | _SIMPLE).get(tag):
        return convert(_value(content, kept))
    return {key: _value(item, kept) for key, item in stored.items()}


def _names(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield str(name)
            yield from _names(item)


def texts_among(stored: Any) -> Iterator[str]:
    """Each text and path at any depth of stored settings. Any of them may name a file."""
    if isinstance(stored, dict | list):
        for item in stored.values() if isinstance(stored, dict) else stored:
            yield from texts_among(item)
    elif isinstance(stored, str):
        yield stored
