"""What a run's folder stores about the run."""

from typing import Any

from hbench._util.documents import FORMAT_VERSION, Record
from hbench.core.results import Mode, Result


class PlannedTask(Record, kw_only=True, frozen=True):
    name: str
    reference: str
    """Its name, or the path of its task.toml."""
    version: int
    digest: str
    media_digest: str | None
    tracks: list[str]
    mode: Mode


class Plan(Record, kw_only=True, frozen=True):
    """Everything that decides the predictions. Two runs with equal plans are the same run."""

    model: str
    reference: str | None
    """What MODEL takes to find the model again. None for a live object, and for predictions made elsewhere."""
    code_digest: str | None
    settings: dict[str, Any]
    seeds: int
    device: str | None
    hbench: str
    tasks: list[PlannedTask]
    external: bool = False
    """Whether the predictions were made outside the evaluator."""


class Provenance(Record, kw_only=True, frozen=True):
    started: str
    command: str | None
    """Repeats the run. None for a live object."""
    versions: dict[str, str]
    hardware: dict[str, str]


class RunRecord(Record, kw_only=True, frozen=True):
    """run.json, written before any model runs."""

    format_version: int = FORMAT_VERSION
    plan: Plan
    provenance: Provenance


class ModelFacts(Record, kw_only=True, frozen=True):
    """What a task cost, and what the model says of itself."""

    seconds: float | None = None
    """Summed over folds and seeds, wherever they ran."""
    note: str = ""
    parameters: int | None = None


class Part(Record, kw_only=True, frozen=True):
    """One finished fold of one seed."""

    format_version: int = FORMAT_VERSION
    facts: ModelFacts
    transductive: bool
    predictions: dict[str, list[Any]]


class Scores(Record, kw_only=True, frozen=True):
    """results.json, which exists only once every fold has run."""

    format_version: int = FORMAT_VERSION
    facts: dict[str, ModelFacts]
    """By task."""
    results: list[Result]
