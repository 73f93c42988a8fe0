"""What the reader of each kind makes of a lab's files."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

import msgspec
import polars as pl

from hbench._util.errors import HbenchError
from hbench._util.files import sha256_of
from hbench._util.progress import with_progress
from hbench.core.manifest import Fold, Track
from hbench.core.task import Media
from hbench.kinds.reading.spec import Spec

T = TypeVar("T")
S = TypeVar("S", bound=Spec)
FAULTS_SHOWN = 10


@dataclass(frozen=True)
class Remarks:
    notes: list[str]
    refusals: list[str] = field(default_factory=list)
    """Each with its remedy. They are not raised, since an audit goes on."""


@dataclass(frozen=True)
class Dataset:
    key: pl.DataFrame
    """Without folds."""
    tracks: list[Track]
    media: Callable[[], Media]
    check: Callable[[Remarks], list[Fold]]
    """Reads every recording, adds what it finds to the remarks, and draws the folds."""
    notes: list[str] = field(default_factory=list)
    """What was left out or merged."""
    inputs: Literal["waveforms", "features"] | None = None
    choices: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reader(Generic[S]):
    """Its functions get the task.toml's content and its folder."""

    spec: type[S]
    files: Callable[[S, Path], Iterable[Path]]
    """Every file that the task depends on, found without decoding a recording."""
    read: Callable[[S, Path], Dataset]


def digest_of_named(paths: Mapping[str, Path], *settings: object) -> str:
    """Covers which name has which content, so that swapping two files changes it, and how they are read."""
    digests = {name: sha256_of(paths[name]) for name in with_progress(list(paths), "Checking files")}
    return hashlib.sha256(msgspec.json.encode([digests, settings], order="sorted")).hexdigest()


def readable(names: Iterable[str], read: Callable[[str], T]) -> Iterator[tuple[str, T]]:
    """Each file that can be read. The faults of the others come at the end, together, so one run shows them."""
    faults = []
    for name in names:
        try:
            yield name, read(name)
        except HbenchError as error:
            faults.append(str(error))
            if len(faults) == FAULTS_SHOWN:
                break
    if faults:
        raise HbenchError("\n".join(faults))
