"""A task's manifest: all that is known of a task without its data."""

from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct, convert, field

from hbench._util.documents import Document, Record
from hbench._util.errors import HbenchError
from hbench._util.files import fits_a_name
from hbench.core.data_version import DataVersion

Choices = TypeVar("Choices", bound=Struct)
SUITES = ("demo", "dev", "core", "papers")
NAME_RULE = "up to 80 letters of any script (fewer in some), digits, - and _, with a letter or digit first"


def is_task_name(name: str) -> bool:
    """It names a folder, so it must leave room within a file system's 255 bytes."""
    return name[:1].isalnum() and all(map(fits_a_name, name)) and len(name) <= 80 and len(name.encode()) <= 160


class Track(Record, kw_only=True, frozen=True, omit_defaults=True):
    """One question that a task asks of a model. It has its own score and ranking."""

    name: str
    unit: str
    """The key's column that intervals resample: signal, item, video, touch or subject."""
    classes: list[str] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)
    """Templates in which {} stands for a class's name."""
    shown_by: str | None = None
    """A coarser column, with too few values to resample, whose values each get a score."""
    caveat: str = ""
    """Shown beside every score of the track."""

    def __post_init__(self) -> None:
        if len({name.casefold() for name in self.classes}) < len(self.classes):
            raise HbenchError(f"Two classes of the track {self.name!r} have the same name. Rename one.")
        for prompt in self.prompts:
            if "{}" not in prompt:
                raise HbenchError(f"The prompt {prompt!r} has no {{}}. Put one where the class's name goes.")


class Fold(Record, kw_only=True, frozen=True):
    """The groups that one fold tests and validates on, as values of the key's `group` column. All others train."""

    test: list[str]
    validation: list[str]


class Finding(Record, kw_only=True, frozen=True, omit_defaults=True):
    """One line of an audit."""

    topic: str
    text: str
    figures: dict[str, float] = field(default_factory=dict)
    leak: bool = False
    """True if the task's own folds share content or people."""


class Figure(Record, kw_only=True, frozen=True, omit_defaults=True):
    """A score that is no entry on the leaderboard, as a fraction."""

    label: str
    track: str
    metric: str
    value: float
    source: str
    """The paper's table, or the method."""


class HubCopy(Record, kw_only=True, frozen=True):
    repo: str
    revision: Annotated[str, Meta(pattern="^[0-9a-f]{40}$")]
    files: dict[str, str]
    """The SHA-256 of each published file."""


class Manifest(Document, kw_only=True, frozen=True):
    """All that is known of a task without its data. It is stored as a JSON file."""

    format_version: int = 2
    name: str
    version: int
    kind: str
    suite: Literal["demo", "dev", "core", "papers"] | None = None
    parent: str | None = None
    """The task whose data set this one is cut from. A model that learnt from either has seen both."""
    title: str
    description: str
    licence: str
    redistributable: bool = False
    """Whether a stated licence lets us publish the labels and the media."""
    credit: str
    citation: str
    homepage: str = ""
    inputs: Literal["waveforms", "features"] | None = None
    """What an EEG trial is."""
    unseen: str = ""
    """Which of the task's files its maintainers have never had, if any."""
    tracks: list[Track]
    key_digest: str | None = None
    media_digest: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    chance: dict[str, dict[str, float]] = field(default_factory=dict)
    """By track, then by metric."""
    resolution: dict[str, float] = field(default_factory=dict)
    """By track, the smallest difference in the ranking metric that a paired test finds four times in five."""
    audit: list[Finding] = field(default_factory=list)
    reported: list[Figure] = field(default_factory=list)
    """As a paper prints them."""
    references: list[Figure] = field(default_factory=list)
    """Reference lines, measured on this task."""
    hub: HubCopy | None = None
    folds: list[Fold] = field(default_factory=list)
    choices: dict[str, Any] = field(default_factory=dict)
    """The importer's decisions that could otherwise vary with a library's version. Read them with `choices_as`."""

    def __post_init__(self) -> None:
        if not is_task_name(self.name):
            raise ValueError(f"A task's `name` takes {NAME_RULE}, and {self.name!r} does not")

    def choices_as(self, shape: type[Choices]) -> Choices:
        """The importer's frozen decisions as a typed record."""
        return convert(self.choices, shape)

    @property
    def pinned(self) -> DataVersion:
        """The name, version and digests that the manifest states."""
        return DataVersion(self.name, self.version, self.key_digest, self.media_digest)

    @property
    def synthetic(self) -> bool:
        """Whether the task is one of the generated demo tasks."""
        return self.suite == "demo"
