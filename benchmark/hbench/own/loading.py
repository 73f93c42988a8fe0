"""A task from a task.toml. Nothing heavy is imported until the data is needed."""

import os
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from hbench._util.documents import read_document, write_document
from hbench._util.errors import HbenchError, unknown_name
from hbench._util.home import home
from hbench.core.manifest import Finding, Manifest
from hbench.core.registry import tasks
from hbench.core.task import Imported, Task

if TYPE_CHECKING:
    from hbench.core.task import AnswerKey
    from hbench.kinds.reading.spec import Spec


def find_task(reference: str | PathLike[str] | Task) -> Task:
    """A task by its name, or by the path of a task.toml or of its folder."""
    if isinstance(reference, Task):
        return reference
    if isinstance(reference, str) and reference in tasks():
        return tasks()[reference]
    path = Path(reference).expanduser()
    if path.suffix.lower() == ".toml" or path.exists():
        return load_own_task(path / "task.toml" if path.is_dir() else path)
    raise unknown_name("task", str(reference), tasks())


def load_own_task(path: str | PathLike[str]) -> Task:
    """The files are read and checked once for each state of their content."""
    from hbench.kinds import find_kind
    from hbench.kinds.reading.dataset import digest_of_named
    from hbench.own.task_file import read_spec

    path = Path(os.path.abspath(path))  # noqa: PTH100 (drops "..", and follows no link)
    spec = read_spec(path)
    files = [path, *find_kind(_kind(spec)).reader().files(spec, path.parent)]
    named = {str(file).removeprefix(str(path.parent)): file for file in files}
    fingerprint = digest_of_named(named, spec.name, version("hbench"))
    frozen = _frozen(manifest_path(path), spec.version)
    manifest = _checked(spec, path, fingerprint, len(frozen.folds) if frozen else 0)
    manifest = _pinned(manifest, frozen) if frozen else manifest
    return Task(manifest, OwnImporter(path), path, fingerprint, reading_notes)


def packaged_task(path: str | PathLike[str]) -> Task:
    """A frozen task.toml, for the `hbench.tasks` entry point of a package. Only its manifest is read."""
    path = Path(path).absolute()
    frozen = manifest_path(path)
    if not frozen.exists():
        raise HbenchError(f"{frozen} is missing. Run `hbench data freeze` on {path.name}, and ship both files.")
    return Task(read_document(frozen, Manifest), OwnImporter(path, packaged=True), frozen, auditor=reading_notes)


def manifest_path(path: Path) -> Path:
    """Where `hbench data freeze` pins a task.toml."""
    return path.with_suffix(".frozen.json")


@dataclass(frozen=True)
class OwnImporter:
    path: Path
    packaged: bool = False

    def __call__(self, manifest: Manifest, source: Path | None) -> Imported:
        from hbench.data.folds import with_folds
        from hbench.kinds import find_kind
        from hbench.own.task_file import read_spec

        try:
            dataset = find_kind(manifest.kind).reader().read(read_spec(self.path), source or self.path.parent)
        except HbenchError as error:
            if self.packaged and source is None:
                error.add_note(
                    f"If the data comes apart from the package: hbench data prepare {manifest.name} --from DIR"
                )
            raise
        key = with_folds(dataset.key, manifest.folds) if manifest.folds else dataset.key
        return Imported(key, dataset.media)


class ReadingNotes(Struct):
    notes: tuple[str, ...] = ()
    """What the reader left out or merged."""


def reading_notes(key: "AnswerKey") -> list[Finding]:
    return [Finding(topic="reading", text=note) for note in key.manifest.choices_as(ReadingNotes).notes]


def _kind(spec: "Spec") -> str:
    return str(spec.__struct_config__.tag)


def _checked(spec: "Spec", path: Path, fingerprint: str, frozen_folds: int) -> Manifest:
    from hbench._util.progress import say
    from hbench.kinds import find_kind

    cached = home() / "own" / f"{fingerprint}-{frozen_folds}.json"
    with suppress(HbenchError):
        return read_document(cached, Manifest)
    dataset = find_kind(_kind(spec)).reader().read(spec.keeping(frozen_folds), path.parent)
    notes = list(dataset.notes)
    folds = dataset.check(notes)
    for note in notes:
        say(f"{spec.name}: {note}")
    manifest = Manifest(
        name=spec.name,
        version=spec.version,
        kind=_kind(spec),
        title=spec.title or spec.name,
        description=spec.description,
        licence=spec.licence,
        redistributable=spec.redistributable,
        credit=spec.credit,
        citation=spec.citation,
        homepage=spec.homepage,
        inputs=dataset.inputs,
        tracks=dataset.tracks,
        folds=folds,
        choices=dataset.choices | {"notes": notes},
    )
    write_document(cached, manifest)
    return manifest


def _frozen(path: Path, version: int) -> Manifest | None:
    """The pins hold until the task.toml names a later version."""
    if not path.exists():
        return None
    frozen = read_document(path, Manifest)
    if version < frozen.version:
        raise HbenchError(f"{path} pins version {frozen.version}, and the task says {version}. Versions only go up.")
    return frozen if version == frozen.version else None


def _pinned(manifest: Manifest, frozen: Manifest) -> Manifest:
    measured = ["key_digest", "media_digest", "counts", "chance", "resolution", "audit", "references", "hub"]
    # One fold is stated and not drawn, so a change to it must show in the digest.
    if len(manifest.folds) != 1:
        measured.append("folds")
    return replace(manifest, **{name: getattr(frozen, name) for name in measured})
