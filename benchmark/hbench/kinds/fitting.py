"""Which kinds of task a model is for, and why it does not fit a task."""

from collections.abc import Mapping
from difflib import get_close_matches

from hbench._util.errors import ModelError
from hbench.core.manifest import Manifest
from hbench.kinds import all_kinds, find_kind
from hbench.kinds.kind import Kind
from hbench.kinds.probing import ProbedModel
from hbench.models.guard import Guarded
from hbench.models.model import Model
from hbench.models.origins import ProbeOrigin, find_origin
from hbench.models.settings import Settings


def find_model(reference: object, settings: Settings, device: str | None) -> Model:
    """None of the model's code runs yet."""
    # A bare network may well have a `fit` of its own, so that alone makes no model.
    origin, methods = find_origin(reference), _contract_methods() - {"fit"}
    if isinstance(origin, ProbeOrigin):
        return ProbedModel(origin, settings, device, methods | set(_probed_methods()))
    return Model(origin, settings, device, methods)


def kinds_of(model: Model) -> list[str]:
    if isinstance(model, ProbedModel):
        return _kinds_to_probe(model)
    if named := _named_kinds(model):
        return named
    kinds = all_kinds().values()
    specimen = model.specimen(next(iter(kinds)).name)
    if fitting := [kind.name for kind in kinds if _has_methods(specimen, kind)]:
        return fitting
    closest = max(kinds, key=lambda kind: _likeness(specimen, kind))
    raise ModelError(
        _missing_methods(model, specimen, closest) if _likeness(specimen, closest) else _no_methods(specimen)
    )


def misfit(model: Model, manifest: Manifest) -> str | None:
    """Why the model cannot run on the task, if it cannot."""
    kind, name = find_kind(manifest.kind), model.origin.name
    if (kinds := _named_kinds(model)) and kind.name not in kinds:
        return f"{name} is for {' and '.join(kinds)} tasks, and {manifest.name} is for {kind.name}."
    if isinstance(model, ProbedModel) and not _can_be_probed(model.users_part(kind.name), kind):
        return _nothing_to_probe(model.users_part(kind.name), [kind])
    specimen = model.specimen(kind.name)
    if not _has_methods(specimen, kind):
        return _missing_methods(model, specimen, kind)
    reason = kind.misfit(specimen, manifest)
    return reason and f"{name} {reason}"


def _named_kinds(model: Model) -> list[str]:
    return [find_kind(str(name)).name for name in model.target] if isinstance(model.target, Mapping) else []


def _kinds_to_probe(model: ProbedModel) -> list[str]:
    kinds = [find_kind(name) for name in _named_kinds(model) or all_kinds()]
    if fitting := [kind.name for kind in kinds if _can_be_probed(model.users_part(kind.name), kind)]:
        return fitting
    raise ModelError(_nothing_to_probe(model.users_part(kinds[0].name), kinds))


def _can_be_probed(encoder: Guarded, kind: Kind) -> bool:
    return bool(kind.probes) and encoder.has(kind.probes)


def _nothing_to_probe(encoder: Guarded, kinds: list[Kind]) -> str:
    if not (kinds := [kind for kind in kinds if kind.probes]):
        return "Tasks of this kind have no standard linear head. Evaluate the model without probe:."
    methods = " or ".join(f"{kind.probes} (for {kind.name} tasks)" for kind in kinds)
    hints = _misspellings(encoder, [kind.probes for kind in kinds])
    return f"probe: calls the encoder's method {methods}, which {type(encoder.inner).__name__} does not have.{hints}"


def _probed_methods() -> list[str]:
    return [kind.probes for kind in all_kinds().values() if kind.probes]


def _contract_methods() -> frozenset[str]:
    return frozenset(method for kind in all_kinds().values() for contract in kind.contracts for method in contract)


def _has_methods(model: Guarded, kind: Kind) -> bool:
    return any(all(map(model.has, contract)) for contract in kind.contracts)


def _misspelling(model: Guarded, method: str) -> str | None:
    others = [name for name in dir(model.inner) if name not in _contract_methods() and not name.startswith("_")]
    return next(iter(get_close_matches(method, others, n=1, cutoff=0.75)), None)


def _likeness(model: Guarded, kind: Kind) -> int:
    telling, *others = (model.has(method) or bool(_misspelling(model, method)) for method in kind.contracts[0])
    return 2 * (telling or _can_be_probed(model, kind)) + any(others)


def _misspellings(model: Guarded, missing: list[str]) -> str:
    return "".join(
        f" Is {found!r} meant to be {method!r}?" for method in missing if (found := _misspelling(model, method))
    )


def _missing_methods(model: Model, specimen: Guarded, kind: Kind) -> str:
    missing = [method for method in kind.contracts[0] if not specimen.has(method)]
    hints = _misspellings(specimen, missing)
    if _can_be_probed(specimen, kind):
        name = model.origin.name
        spelt = f"probe:{name}" if model.origin.reference else f"hbench.probe({name})"
        hints += f" To test its {kind.probes} alone, under a standard linear head, evaluate {spelt}."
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
