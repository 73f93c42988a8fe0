"""A model as the evaluator knows it: where it comes from, its settings, and how to make a fresh one."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any
from weakref import WeakValueDictionary

from hbench._util.errors import ModelError
from hbench.models.building import Builder, is_factory
from hbench.models.code import digest_of_sources
from hbench.models.file_use import FileUse
from hbench.models.guard import Guarded
from hbench.models.origins import Origin
from hbench.models.own_code import Sources
from hbench.models.seeding import seed_everything
from hbench.models.settings import Settings

NewFolder = Callable[[], Path]


class Model:
    frozen = False
    """Whether an object is used with what it has already learnt, and never trained."""

    def __init__(self, origin: Origin, settings: Settings, device: str | None, methods: frozenset[str]) -> None:
        """`methods` tell a model from a bare network."""
        self.origin, self.settings, self.device, self._methods = origin, settings, device, methods
        self.shortened = False
        """Whether a fresh model is asked to cut its training down."""
        self.loading = FileUse()
        """The files that were touched before any fold."""
        self.sources = Sources({str(origin.folder / name): code for name, code in origin.local_files().items()})
        self._unused: dict[int, Guarded] = {}
        self._built: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"shortened": self.shortened, "sources": self.sources}
        return type(self), (self.origin, self.settings, self.device, self._methods), state

    @cached_property
    def code_digest(self) -> str | None:
        """None for a live object, and where a setting is one: neither can be told to be the same again."""
        return digest_of_sources(self.origin.sources()) if self.origin.reference and not self.settings.objects else None

    @property
    def is_trusted(self) -> bool:
        """Whether none of the user's code is part of it."""
        return self.origin.is_trusted and not self.settings.objects

    @cached_property
    def target(self) -> Any:
        self.origin.forget()
        seed_everything(0)
        with self._being_loaded():
            return self.origin.load()

    def load_again_as(self, copy: "Model") -> None:
        """Loads the copy. Both keep one record of what was built, so a factory that repeats an object is noticed."""
        seed_everything(0)
        copy.target, copy._built = copy.origin.load(), self._built

    def unload(self) -> None:
        """Frees what was loaded only to look at."""
        vars(self).pop("target", None)
        self._unused.clear()

    def declared_shares(self, kinds: Iterable[str]) -> list[str]:
        """A clone of an estimator lacks the attribute, so the original is asked too."""
        holders = (one for kind in kinds for one in (Guarded(self._part(kind)), self.users_part(kind)))
        return [name for holder in holders for name in as_shares(holder.attribute("shares", ()))]

    def specimen(self, kind: str) -> Guarded:
        """A model to look at but not to train. It then serves as the first fresh one, since building can be slow."""
        identity = id(self._part(kind))
        if identity not in self._unused:
            with self._being_loaded():
                self._unused[identity] = self._build(kind, 0, self._scratch_folder)
        return self._unused[identity]

    def users_part(self, kind: str) -> Guarded:
        """The specimen, without anything that hbench puts around it."""
        return self.specimen(kind)

    def fresh(self, kind: str, seed: int, new_folder: NewFolder | None = None) -> Guarded:
        """`new_folder` makes its `fold_dir`. Without it, that is a temporary one."""
        unused = self._unused.pop(id(self._part(kind)), None)
        is_reusable = seed == 0 and "_scratch" not in vars(self)
        model = unused if unused and is_reusable else self._build(kind, seed, new_folder or self._scratch_folder)
        if self.shortened and model.has("shorten"):
            model.call("shorten")
        seed_everything(seed)
        return model

    @contextmanager
    def _being_loaded(self) -> Iterator[None]:
        with self.sources.in_use(), self.loading.recording():
            yield

    @cached_property
    def _scratch(self) -> "TemporaryDirectory[str]":
        return TemporaryDirectory(prefix="hbench-fold-", ignore_cleanup_errors=True)

    def _scratch_folder(self) -> Path:
        return Path(mkdtemp(dir=self._scratch.name))

    def _part(self, kind: str) -> Any:
        return self.target[kind] if isinstance(self.target, Mapping) else self.target

    def _build(self, kind: str, seed: int, new_folder: NewFolder) -> Guarded:
        target = self._part(kind)
        seed_everything(seed)
        model = Builder(self.settings.values(), seed, self.device, self._methods, new_folder, self.frozen).build(target)
        if is_factory(target) and model.has("fit"):
            if id(model.inner) in self._built:
                raise ModelError(
                    "The model's function returns the same object each time, so one fold's training would reach "
                    "the next. Build a new one inside the function."
                )
            with suppress(TypeError):  # A class with slots has no weak references.
                self._built[id(model.inner)] = model.inner
        return model


def as_shares(stated: object) -> list[str]:
    """One path or module, or several. A property of a class has no value yet."""
    names = [stated] if isinstance(stated, str | os.PathLike) else stated
    if not isinstance(names, list | tuple | set | frozenset):
        return []
    return sorted(os.fspath(name) for name in names if isinstance(name, str | os.PathLike) and name != "")
