"""A submission's folder: submission.json, and a file of scores and one of predictions for each entry.

An entry's files are named after their content, and only submission.json says which of them count. So one atomic
write of it changes the whole submission.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from msgspec import Meta, field
from msgspec.structs import replace

from hbench._util.documents import Document, Record
from hbench.core import registry
from hbench.core.results import Mode, Result
from hbench.kinds.scoring import upgraded
from hbench.runs.records import ModelFacts, Provenance

INDEX = "submission.json"
SCORES = ".scores.json"
PREDICTIONS = ".csv.gz"
STEM = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,100}-[0-9a-f]{8}"

Name = Annotated[str, Meta(pattern=r"^[^\s\x00-\x1f\x7f-\x9f][^\x00-\x1f\x7f-\x9f]*\Z", max_length=80)]
Text = Annotated[str, Meta(max_length=2000)]
Url = Annotated[str, Meta(pattern=r"^https?://[^\s\x00-\x1f\x7f]+\Z", max_length=500)]


class Description(Record, kw_only=True, frozen=True):
    """The submitter's own words. Whatever is empty was not stated."""

    name: Name
    summary: Text = ""
    authors: Annotated[list[Name], Meta(max_length=200)] = field(default_factory=list)
    links: Annotated[dict[Name, Url], Meta(max_length=50)] = field(default_factory=dict)
    """By label, such as paper, code or weights."""
    licence: Text = ""
    parameters: Annotated[int, Meta(ge=0, le=10**15)] | None = None
    training_data: Text = ""
    """What the model learnt from before the evaluation."""
    trained_on: Annotated[list[Name], Meta(max_length=200)] = field(default_factory=list)
    """The tasks whose data is among that."""
    designed_on: Annotated[list[Name], Meta(max_length=200)] = field(default_factory=list)
    """The tasks whose test items were in view as its design or settings were chosen."""


class EntryRecord(Record, kw_only=True, frozen=True):
    """One run on one task. A submission may have several of a task, for other modes or tracks."""

    task: Name
    mode: Mode
    model: Text
    """As the run called it."""
    settings: dict[str, Any] = field(default_factory=dict)
    external: bool = False
    """Whether the predictions were made outside the evaluator."""
    facts: ModelFacts = field(name="effort")
    provenance: Provenance
    """Its `command` repeats the run."""
    stem: Annotated[str, Meta(pattern=rf"^{STEM}\Z")]
    """The name of its two files, before their endings."""


class Index(Document, kw_only=True, frozen=True):
    """submission.json"""

    format_version: int = 3
    description: Description
    entries: Annotated[list[EntryRecord], Meta(min_length=1, max_length=100)]


class EntryScores(Document, kw_only=True, frozen=True):
    """An entry's file of scores."""

    format_version: int = 3
    results: Annotated[list[Result], Meta(min_length=1)]

    def upgraded(self) -> Self:
        return replace(self, results=[upgraded(result, self.format_version) for result in self.results])


class Entry(EntryRecord, kw_only=True, frozen=True):
    """One model's results on one task in one mode, within a submission."""

    results: list[Result]
    """One for each track."""

    def record(self) -> EntryRecord:
        """The entry without its results, as submission.json holds it."""
        return EntryRecord(**{name: getattr(self, name) for name in EntryRecord.__struct_fields__})


@dataclass(frozen=True)
class Submission:
    """One model's folder in submissions/: its description and its entries."""

    folder: Path
    description: Description
    entries: list[Entry]

    @property
    def id(self) -> str:
        """The folder's name, which is safe in a URL. The `name` is any text."""
        return self.folder.name

    @property
    def name(self) -> str:
        return self.description.name

    def predictions_file(self, entry: EntryRecord) -> Path:
        return self.folder / (entry.stem + PREDICTIONS)

    def was_trained_on(self, task: str) -> bool:
        """Whether its authors declare that the model learnt from the task's data."""
        return _data_set(task) in map(_data_set, self.description.trained_on)

    def was_designed_on(self, task: str) -> bool:
        """Whether its authors declare that they designed the model on the task's test items."""
        return _data_set(task) in map(_data_set, self.description.designed_on)


def _data_set(name: str) -> str:
    task = registry.tasks().get(name.casefold())
    return (task and task.manifest.parent) or name.casefold()
