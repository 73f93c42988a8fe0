"""Which kinds of task a model is for, and why it does not fit a task."""

from collections.abc import Mapping
from difflib import get_close_matches

from hbench._util.errors import ModelError
from hbench.core.manifest import Manifest
from hbench.kinds import all_kinds, find_kind
from hbench.kinds.kind import Kind
from hbench.models.guard import Guarded
from hbench.models.model import Model
from hbench.models.origins import find_origin
from hbench.models.settings import Settings


def find_model(reference: object, settings: Settings, device: str | None) -> Model:
    """None of the model's code runs yet."""
    # A bare network may well have a `fit` of its own, so that alone makes no model.
    return Model(find_origin(reference), settings, device, _contract_methods() - {"fit"})


def kinds_of(model: Model) -> list[str]:
    if isinstance(model.target, Mapping):
        return [find_kind(str(name)).name for name in model.target]
    kinds = all_kinds().values()
    specimen = model.specimen(next(iter(kinds)).name)
    if fitting := [kind.name for kind in kinds if _has_methods(specimen, kind)]:
        return fitting
    closest = max(kinds, key=lambda kind: _likeness(specimen, kind))
    raise ModelError(_missing_methods(specimen, closest) if _likeness(specimen, closest) else _no_methods(specimen))


def misfit(model: Model, manifest: Manifest) -> str | None:
    """Why the model cannot run on the task, if it cannot."""
    kind, name = find_kind(manifest.kind), model.origin.name
    if isinstance(model.target, Mapping) and kind.name not in (kinds := kinds_of(model)):
        return f"{name} is for {' and '.join(kinds)} tasks, and {manifest.name} is for {kind.name}."
    specimen = model.specimen(kind.name)
    if not _has_methods(specimen, kind):
        return _missing_methods(specimen, kind)
    reason = kind.misfit(specimen, manifest)
    return reason and f"{name} {reason}"


def _contract_methods() -> frozenset[str]:
    return frozenset(method for kind in all_kinds().values() for contract in kind.contracts for method in contract)


def _has_methods(model: Guarded, kind: Kind) -> bool:
    return any(all(map(model.has, contract)) for contract in kind.contracts)


def _misspelling(model: Guarded, method: str) -> str | None:
    others = [name for name in dir(model.inner) if name not in _contract_methods() and not name.startswith("_")]
    return next(iter(get_close_matches(method, others, n=1, cutoff=0.75)), None)


def _likeness(model: Guarded, kind: Kind) -> int:
    telling, *others = (model.has(method) or bool(_misspelling(model, method)) for method in kind.contracts[0])
    return 2 * telling + any(others)


def _missing_methods(model: Guarded, kind: Kind) -> str:
    missing = [method for method in kind.contracts[0] if not model.has(method)]
    hints = "".join(
        f" Is {found!r} meant to be {method!r}?" for method in missing if (found := _misspelling(model, method))
    )
    return (
        f"The model has no method {' or '.join(missing)}, which {kind.name} tasks call.{hints} "
        f"`hbench new {kind.name} NAME` writes a working example."
    )


def _no_methods(model: Guarded) -> str:
    contracts = "; ".join(f"{' and '.join(kind.contracts[0])} for {name}" for name, kind in all_kinds().items())
    return (
        f"The model, of the type {type(model.inner).__name__}, has the methods of no kind of task: {contracts}. "
        "`hbench new` writes a working example."
    )
