"""A model as the evaluator knows it: where it comes from, its settings, and how to make a fresh one."""

from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from hbench._util.errors import HbenchError, ModelError, unknown_name
from hbench._util.files import sha256_of
from hbench.core.manifest import KindName, Manifest
from hbench.kinds import KINDS
from hbench.kinds.eeg.flat import Flattened, takes_only_tables
from hbench.models.building import build, is_factory
from hbench.models.code import digest_of_sources
from hbench.models.guard import Guarded
from hbench.models.origins import Origin
from hbench.models.seeding import seed_everything


class Model:
    def __init__(self, origin: Origin, settings: Mapping[str, Any], device: str | None) -> None:
        if "seed" in settings:
            raise HbenchError("A seed is never picked. Use --seeds N, which averages the seeds 0 to N-1.")
        self.origin = origin
        self.settings = dict(settings)
        self.device = device
        self._unused: dict[int, Guarded] = {}
        self._built: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.origin, self.settings, self.device)

    @cached_property
    def code_digest(self) -> str:
        """Of the model's source, and of any file that a setting names."""
        named = {f"--set {name}": sha256_of(path).encode() for name, path in self._named_files().items()}
        return digest_of_sources({**self.origin.sources(), **named})

    @cached_property
    def kinds(self) -> list[KindName]:
        if isinstance(self._target, Mapping):
            for name in self._target:
                if name not in KINDS:
                    raise unknown_name("kind of task", str(name), KINDS)
            return list(self._target)
        model = self.specimen("retrieval")
        fitting = [
            name for name, kind in KINDS.items() if all(map(model.has, kind.methods)) or self._is_probe(model, name)
        ]
        if not fitting:
            closest = max(KINDS, key=lambda name: _likeness(model, name))
            raise ModelError(_missing_methods(model, closest) if _likeness(model, closest) else _no_methods(model))
        return fitting

    def misfit(self, manifest: Manifest) -> str | None:
        """Why the model cannot run on the task, if it cannot."""
        kind = manifest.kind
        if isinstance(self._target, Mapping) and kind not in self.kinds:
            return f"{self.origin.name} is for {' and '.join(self.kinds)} tasks, and {manifest.name} is for {kind}."
        model = self.specimen(kind)
        if not (all(map(model.has, KINDS[kind].methods)) or self._is_probe(model, kind)):
            return _missing_methods(model, kind)
        needs = model.attribute("needs") if kind == "eeg" else None
        if needs not in (None, "waveforms", "features"):
            raise ModelError(f"The model's `needs` is {needs!r}. Make it 'waveforms' or 'features', or remove it.")
        if needs not in (None, manifest.inputs):
            return f"{self.origin.name} needs EEG {needs}, and {manifest.name} holds {manifest.inputs}."
        return None

    def specimen(self, kind: KindName) -> Guarded:
        """A model to look at but not to train. It then serves as the first fresh one, since building can be slow."""
        identity = id(self._part(kind))
        if identity not in self._unused:
            self._unused[identity] = self._build(kind, seed=0)
        return self._unused[identity]

    def fresh(self, kind: KindName, seed: int) -> Guarded:
        unused = self._unused.pop(id(self._part(kind)), None)
        model = unused if unused and seed == 0 else self._build(kind, seed)
        seed_everything(seed)
        return Flattened(model.inner) if kind == "eeg" and takes_only_tables(model.inner) else model

    @cached_property
    def _target(self) -> Any:
        seed_everything(0)
        return self.origin.load()

    def _part(self, kind: KindName) -> Any:
        return self._target[kind] if isinstance(self._target, Mapping) else self._target

    def _build(self, kind: KindName, seed: int) -> Guarded:
        target = self._part(kind)
        seed_everything(seed)
        model = build(target, self.settings, {"seed": seed, "device": self.device})
        if is_factory(target) and model.has("fit"):
            if id(model.inner) in self._built:
                raise ModelError(
                    "The model's function returns the same object each time, so one fold's training would reach "
                    "the next. Build a new one inside the function."
                )
            with suppress(TypeError):  # A class with slots has no weak references.
                self._built[id(model.inner)] = model.inner
        return model

    def _named_files(self) -> dict[str, Path]:
        paths = {
            name: Path(value) for name, value in self.settings.items() if isinstance(value, str) and len(value) < 255
        }
        return {name: path for name, path in paths.items() if path.is_file()}

    @staticmethod
    def _is_probe(model: Guarded, kind: KindName) -> bool:
        return kind == "touch" and model.has("fit_labels") and model.has("classify")


def _misspelling(model: Guarded, method: str) -> str | None:
    contract = {name for kind in KINDS.values() for name in kind.methods}
    others = [name for name in dir(model.inner) if name not in contract and not name.startswith("_")]
    return next(iter(get_close_matches(method, others, n=1, cutoff=0.75)), None)


def _likeness(model: Guarded, kind: KindName) -> int:
    telling, other = (model.has(method) or bool(_misspelling(model, method)) for method in KINDS[kind].methods)
    return 2 * telling + other


def _missing_methods(model: Guarded, kind: KindName) -> str:
    missing = [method for method in KINDS[kind].methods if not model.has(method)]
    hints = "".join(
        f" Is {found!r} meant to be {method!r}?" for method in missing if (found := _misspelling(model, method))
    )
    return (
        f"The model has no method {' or '.join(missing)}, which {kind} tasks call.{hints} "
        f"`hbench new {kind} NAME` writes a working example."
    )


def _no_methods(model: Guarded) -> str:
    contracts = "; ".join(f"{' and '.join(kind.methods)} for {name}" for name, kind in KINDS.items())
    return (
        f"The model, of the type {type(model.inner).__name__}, has the methods of no kind of task: {contracts}. "
        "`hbench new` writes a working example."
    )
