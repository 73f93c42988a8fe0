"""A model as the evaluator knows it: where it comes from, its settings, and how to make a fresh one."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

from hbench._util.errors import ModelError
from hbench.models.building import Builder, is_factory
from hbench.models.code import digest_of_sources
from hbench.models.file_use import FileUse
from hbench.models.guard import Guarded
from hbench.models.origins import Deferred, Origin
from hbench.models.seeding import seed_everything
from hbench.models.settings import Settings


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
        self._unused: dict[int, Guarded] = {}
        self._built: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.origin, self.settings, self.device, self._methods), {"shortened": self.shortened}

    @cached_property
    def code_digest(self) -> str | None:
        """None for a live object, and where a setting is one: neither can be told to be the same again."""
        return digest_of_sources(self.origin.sources()) if self.origin.reference and not self.settings.objects else None

    @cached_property
    def target(self) -> Any:
        seed_everything(0)
        with self.loading.recording():
            return self.origin.load()

    def roots(self, kinds: Iterable[str]) -> dict[str, object]:
        """The objects from which all fresh models for these kinds come, by their names for a message."""
        parts = (
            part
            for part in map(self._part, kinds)
            if not isinstance(part, Deferred) or not part.built_in.caches_by_content
        )
        found = [part.resolve() if isinstance(part, Deferred) else part for part in parts]
        given = {f"the setting {name}": value for name, value in self.settings.objects.items()}
        return ({f"the object {self.origin.name}": found} if found else {}) | given

    def specimen(self, kind: str) -> Guarded:
        """A model to look at but not to train. It then serves as the first fresh one, since building can be slow."""
        identity = id(self._part(kind))
        if identity not in self._unused:
            with self.loading.recording():
                self._unused[identity] = self._build(kind, seed=0)
        return self._unused[identity]

    def fresh(self, kind: str, seed: int) -> Guarded:
        unused = self._unused.pop(id(self._part(kind)), None)
        model = unused if unused and seed == 0 else self._build(kind, seed)
        if self.shortened and model.has("shorten"):
            model.call("shorten")
        seed_everything(seed)
        return model

    def _part(self, kind: str) -> Any:
        return self.target[kind] if isinstance(self.target, Mapping) else self.target

    def _build(self, kind: str, seed: int) -> Guarded:
        target = self._part(kind)
        seed_everything(seed)
        model = Builder(self.settings.values(), seed, self.device, self._methods, self.frozen).build(target)
        if is_factory(target) and model.has("fit"):
            if id(model.inner) in self._built:
                raise ModelError(
                    "The model's function returns the same object each time, so one fold's training would reach "
                    "the next. Build a new one inside the function."
                )
            with suppress(TypeError):  # A class with slots has no weak references.
                self._built[id(model.inner)] = model.inner
        return model
