"""A task is a manifest and an importer. Its kind supplies the protocol."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from hbench._util.documents import read_document
from hbench.core.manifest import Finding, Manifest

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class AnswerKey:
    """A task's ids, labels and folds, with its manifest. This is all that scoring needs."""

    manifest: Manifest
    table: pl.DataFrame
    digest: str


@dataclass(frozen=True)
class MediaFile:
    """An audio file, an image, or the .npy of one subject's trials in the order of their `position`."""

    id: str
    content: bytes
    suffix: str
    rate: int | None = None


@dataclass(frozen=True)
class Media:
    """A task's recordings or images, as an importer hands them over."""

    digest: str
    """Of the upstream files, by `digest_of_files`."""
    files: Iterable[MediaFile]
    details: dict[str, Any] = field(default_factory=dict)
    """For EEG: `sfreq` and `ch_names`."""


@dataclass(frozen=True)
class Imported:
    """What an importer returns. The key comes at once and the media on demand, because scoring needs only the key."""

    key: pl.DataFrame
    media: Callable[[], Media]


Importer = Callable[[Manifest, Path | None], Imported]
"""Gets the manifest, and the folder that the user named with --from, if any."""


@dataclass(frozen=True)
class Task:
    """A data set with its folds and tracks, given as a manifest and an importer."""

    manifest: Manifest
    importer: Importer
    path: Path
    """The manifest's file, or a user's task.toml."""
    fingerprint: str = ""
    """Of a user's own files, so that an edited task is imported again."""
    auditor: Callable[[AnswerKey], list[Finding]] | None = None
    """Findings particular to the data set, beyond those of its kind."""

    @classmethod
    def declared(cls, manifest: Path, importer: str, auditor: str | None = None) -> Task:
        """Functions are named as "module:function", so that listing the tasks imports nothing heavy."""
        return cls(
            read_document(manifest, Manifest),
            _Deferred(importer),
            manifest,
            auditor=_Deferred(auditor) if auditor else None,
        )

    @property
    def name(self) -> str:
        """The name that --task takes."""
        return self.manifest.name

    @property
    def reference(self) -> str:
        """What --task takes to find this task again."""
        return str(self.path) if self.fingerprint else self.name


@dataclass(frozen=True)
class _Deferred:
    name: str

    def __call__(self, *arguments: object) -> Any:
        return resolve_name(self.name)(*arguments)
