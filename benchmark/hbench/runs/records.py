"""What a run's folder stores about the run."""

from typing import Any, Self

from msgspec import field
from msgspec.structs import replace

from hbench._util.documents import Document, Record
from hbench._util.errors import some_of
from hbench.core.data_version import DataVersion
from hbench.core.results import Conditions, Mode, Result
from hbench.kinds.scoring import upgraded


class TaskReference(Record, kw_only=True, frozen=True):
    name: str
    reference: str
    """Its name, or the path of its task.toml."""
    version: int
    digest: str
    media_digest: str | None

    @property
    def data(self) -> DataVersion:
        return DataVersion(self.name, self.version, self.digest, self.media_digest)


class PlannedTask(TaskReference, kw_only=True, frozen=True, omit_defaults=True):
    tracks: list[str]
    mode: Mode
    source: TaskReference | None = None
    """The task that the model is fitted on instead."""
    left_out: list[str] = field(default_factory=list)
    """The source's items that this task has too."""
    prompts: dict[str, list[str]] = field(default_factory=dict)
    """By track, in place of the task's."""

    @property
    def conditions(self) -> Conditions:
        source = self.source.name if self.source else None
        return Conditions(source=source, left_out=len(self.left_out), prompts=self.prompts)


class Plan(Record, kw_only=True, frozen=True):
    """What decides the predictions, beside the files that the model turns out to read."""

    model: str
    reference: str | None
    """What MODEL takes to find the model again. None for a live object, and for predictions made elsewhere."""
    code_digest: str | None
    settings: dict[str, Any]
    """As `Settings` stores them."""
    seeds: int
    zero_shot: bool = False
    """Whether the user asked that `fit` be skipped."""
    device: str | None
    hbench: str
    tasks: list[PlannedTask]
    external: bool = False
    """Whether the predictions were made outside the evaluator."""
    shares: list[str] = field(default_factory=list)
    """Those that the user gave, beside any that the model states."""

    @property
    def references(self) -> list[TaskReference]:
        """Its tasks, and then their sources."""
        return [*self.tasks, *(task.source for task in self.tasks if task.source)]


class Provenance(Record, kw_only=True, frozen=True):
    started: str
    command: str | None
    """Repeats the run. None for a live object."""
    versions: dict[str, str]
    hardware: dict[str, str]


class RunRecord(Document, kw_only=True, frozen=True):
    """run.json, written before any model runs. Its version covers the predictions too."""

    format_version: int = 3
    plan: Plan
    provenance: Provenance

    def upgraded(self) -> Self:
        if self.format_version > 1:
            return self
        zero_shot = "--zero-shot" in (self.provenance.command or "").split()
        return replace(self, plan=replace(self.plan, zero_shot=zero_shot))


class ModelFacts(Record, kw_only=True, frozen=True):
    """How long the model took on a task, and what it says of itself."""

    seconds: float | None = None
    """Summed over folds and seeds, wherever they ran."""
    note: str = ""
    parameters: int | None = None
    shares: list[str] = field(default_factory=list)
    """The paths and modules that its folds could share, on its user's word that they hold nothing learnt."""

    @property
    def sharing(self) -> str:
        """The shares as a remark, if there are any."""
        return f"Its folds share {some_of(self.shares)}, stated to hold nothing learnt." if self.shares else ""


class JobRecord(Document, kw_only=True, frozen=True):
    """A finished job, kept until the run ends."""

    facts: ModelFacts
    transductive: bool
    predictions: dict[str, list[Any]]
    remarks: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    """The files that the model wrote."""
    files: dict[str, str] = field(default_factory=dict)
    """The state of each of the user's files that the model read, unless an earlier job has it."""


class Scores(Document, kw_only=True, frozen=True):
    """results.json, which exists only once every fold has run."""

    format_version: int = 3
    facts: dict[str, ModelFacts] = field(name="efforts")
    """By task."""
    files: dict[str, str] = field(default_factory=dict)
    results: list[Result]

    def upgraded(self) -> Self:
        return replace(self, results=[upgraded(result, self.format_version) for result in self.results])
