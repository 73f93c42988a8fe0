"""The forms of MODEL: a built-in, a file, a module's attribute, a live object, or a probe of one of those."""

import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, reduce
from importlib import import_module
from importlib.util import find_spec
from os import PathLike, fspath
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from hbench._util.errors import HbenchError, ModelError, unknown_name
from hbench._util.extras import needs_extra
from hbench._util.files import write_atomically
from hbench.core.registry import BuiltIn, built_ins
from hbench.models.code import add_to_path, forget_modules, import_file, installed_sources, local_sources, texts_in
from hbench.models.guard import users_code

PROBE = "probe"


class Origin(ABC):
    """Finding an origin runs none of the model's code; `load` does."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def reference(self) -> str | None:
        """What MODEL takes to find it again, from any folder."""
        return self.name

    @property
    def folder(self) -> Path:
        """Where its own files may lie."""
        return Path()

    @property
    def packages(self) -> list[str]:
        """Those that hold its code."""
        return []

    def sources(self) -> Mapping[str, bytes]:
        return {}

    def constants(self) -> set[str]:
        """The texts in its source, any of which may name a file."""
        return set()

    def arguments(self) -> list[str]:
        """The parts of its name that may name a file."""
        return []

    def local_files(self) -> Mapping[str, bytes]:
        """Those of its sources that lie in `folder`."""
        return {}

    def forget(self) -> None:  # noqa: B027
        """Drops what an earlier evaluation imported of it."""

    @property
    def is_trusted(self) -> bool:
        """Whether it is a built-in model that keeps its folds apart by itself."""
        return False

    @abstractmethod
    def load(self) -> Any:
        """A class, a function, an object, or a mapping from kind to one of those."""


@dataclass(frozen=True)
class Deferred:
    """One kind's part of a built-in, imported only when a task of that kind runs."""

    built_in: BuiltIn
    kind: str
    keywords: Mapping[str, Any] = field(default_factory=dict)

    def resolve(self) -> Any:
        with needs_extra(self.built_in.extra or "baselines", f"The model {self.built_in.name}"):
            return resolve_name(self.built_in.targets[self.kind])


@dataclass(frozen=True)
class BuiltInOrigin(Origin):
    built_in: BuiltIn
    argument: str

    @property
    def name(self) -> str:
        return f"{self.built_in.name}:{self.argument}" if self.argument else self.built_in.name

    @property
    def packages(self) -> list[str]:
        return [target.partition(":")[0].partition(".")[0] for target in self.built_in.targets.values()]

    @property
    def is_trusted(self) -> bool:
        return self.built_in.caches_by_content

    def sources(self) -> Mapping[str, bytes]:
        return installed_sources(self.packages[0])

    def arguments(self) -> list[str]:
        return [self.argument, self.argument.partition("/")[2]]

    def load(self) -> Any:
        keywords = {"name": self.argument} if self.argument else {}
        return {kind: Deferred(self.built_in, kind, keywords) for kind in self.built_in.targets}


@dataclass(frozen=True)
class LocalOrigin(Origin):
    """A module in the user's own folder. It carries its sources, for workers that cannot see that folder."""

    root: Path
    module: str
    attribute: str
    files: Mapping[str, bytes]

    @property
    def name(self) -> str:
        return self.module if self.attribute == "model" else f"{self.module}:{self.attribute}"

    @property
    def reference(self) -> str:
        place = f"{self.module}.py" if self._is_one_file else self.module
        return f"{self.root / place}:{self.attribute}"

    @property
    def _is_one_file(self) -> bool:
        return f"{self.module}.py" in self.files

    @property
    def folder(self) -> Path:
        return self.root

    def sources(self) -> Mapping[str, bytes]:
        return self.files

    local_files = sources

    def forget(self) -> None:
        forget_modules(self.root, self.files, self.module if self._is_one_file else "")

    def constants(self) -> set[str]:
        return {text for content in self.files.values() for text in texts_in(content)}

    def load(self) -> Any:
        is_at_hand = all((self.root / name).is_file() for name in self.files)
        root = self.root if is_at_hand else Path(_scratch(tuple(self.files.items())).name)
        add_to_path(root)
        file = f"{self.module}.py"
        module = import_file(root / file, self.files[file]) if self._is_one_file else _imported(self.module)
        return _attribute(module, self.module, self.attribute)


@dataclass(frozen=True)
class InstalledOrigin(Origin):
    module: str
    attribute: str

    @property
    def name(self) -> str:
        return f"{self.module}:{self.attribute}"

    @property
    def packages(self) -> list[str]:
        return [self.module.partition(".")[0]]

    def sources(self) -> Mapping[str, bytes]:
        return installed_sources(self.module)

    def constants(self) -> set[str]:
        file = getattr(_imported(self.module), "__file__", None)
        return set(texts_in(Path(file).read_bytes())) if file else set()

    def load(self) -> Any:
        return _attribute(_imported(self.module), self.module, self.attribute)


@dataclass(frozen=True)
class LiveOrigin(Origin):
    target: Any

    @property
    def name(self) -> str:
        return str(getattr(self.target, "__name__", type(self.target).__name__))

    @property
    def reference(self) -> None:
        return None

    @property
    def packages(self) -> list[str]:
        return [str(getattr(self.target, "__module__", "")).partition(".")[0]]

    def load(self) -> Any:
        return self.target


@dataclass(frozen=True)
class ProbeOrigin(Origin):
    """Its code, files and settings are the encoder's. The head is hbench's own."""

    encoder: Origin

    @property
    def name(self) -> str:
        return f"{PROBE}:{self.encoder.name}"

    @property
    def reference(self) -> str | None:
        return self.encoder.reference and f"{PROBE}:{self.encoder.reference}"

    @property
    def folder(self) -> Path:
        return self.encoder.folder

    @property
    def packages(self) -> list[str]:
        return self.encoder.packages

    def sources(self) -> Mapping[str, bytes]:
        return self.encoder.sources()

    def constants(self) -> set[str]:
        sources = () if isinstance(self.encoder, BuiltInOrigin) else self.sources().values()
        return {text for content in sources for text in texts_in(content)}

    def arguments(self) -> list[str]:
        return self.encoder.arguments()

    def local_files(self) -> Mapping[str, bytes]:
        return self.encoder.local_files()

    def forget(self) -> None:
        self.encoder.forget()

    def load(self) -> Any:
        return self.encoder.load()


def probe(encoder: object) -> ProbeOrigin:
    """A model for `evaluate`: this encoder, frozen, under the standard linear head. It may be any form of model."""
    origin = find_origin(encoder)
    if isinstance(origin, ProbeOrigin):
        raise HbenchError(f"{origin.name} has its linear head already. Write {PROBE}: once.")
    return ProbeOrigin(origin)


def find_origin(model: object) -> Origin:
    if isinstance(model, Origin):
        return model
    if not isinstance(model, str | PathLike):
        return LiveOrigin(model)
    text = fspath(model)
    family, _, argument = text.partition(":")
    if family == PROBE and (argument or not Path(f"{PROBE}.py").is_file()):
        return _probe(argument)
    built_in = built_ins().get(family)
    if built_in and (built_in.argument or not argument):
        return _built_in(built_in, argument)
    place, _, attribute = text.rpartition(":")
    # A Windows drive's colon is followed by a path, which is no attribute.
    if not place or not all(part.isidentifier() for part in attribute.split(".")):
        place, attribute = text, "model"
    path = Path(place).expanduser().absolute()
    module = path.name.removesuffix(".py")
    top = module if (path.parent / f"{module}.py").is_file() else module.partition(".")[0]
    nested = module.replace(".", "/")
    if module and any(
        (path.parent / file).is_file() for file in (f"{top}.py", f"{nested}.py", f"{nested}/__init__.py")
    ):
        return LocalOrigin(path.parent, module, attribute, local_sources(path.parent, top))
    if all(part.isidentifier() for part in place.split(".")) and not place.endswith(".py"):
        if top in sys.modules or find_spec(top):
            return InstalledOrigin(place, attribute)
        raise HbenchError(
            f"{unknown_name('model', text, built_ins())}\nThere is no {place}.py in this folder either. "
            "`hbench new` writes one."
        )
    raise HbenchError(f"The model file {place} does not exist. Check the path; `hbench new` writes such a file.")


def _probe(argument: str) -> ProbeOrigin:
    if not argument:
        raise HbenchError(f"Name the encoder too, as in {PROBE}:my_encoder.py.")
    if argument.isidentifier() and Path(f"{PROBE}.py").is_file():
        raise HbenchError(
            f"{PROBE}:{argument} may also mean {argument} in the file {PROBE}.py here. Write {PROBE}.py:{argument} "
            "for that, or rename the file."
        )
    return probe(argument)


def _built_in(built_in: BuiltIn, argument: str) -> BuiltInOrigin:
    name = built_in.name
    if built_in.argument and not argument:
        raise HbenchError(f"Write this model as {name}:{built_in.argument}.")
    if not argument and Path(f"{name}.py").is_file():
        raise HbenchError(f"{name} is both a built-in model and a file here. Write {name}.py, or rename the file.")
    return BuiltInOrigin(built_in, argument)


@cache
def _scratch(files: tuple[tuple[str, bytes], ...]) -> "tempfile.TemporaryDirectory[str]":
    folder = tempfile.TemporaryDirectory(prefix="hbench-model-")
    for name, content in files:
        write_atomically(Path(folder.name, name), content)
    return folder


def _imported(module: str) -> Any:
    with users_code(f"Importing {module}"):
        return import_module(module)


def _attribute(module: Any, where: str, attribute: str) -> Any:
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        raise ModelError(
            f"{where} has no attribute {attribute!r}. Add the line `{attribute} = YourClass`, or name the class as "
            f"{where}:YourClass."
        ) from None
