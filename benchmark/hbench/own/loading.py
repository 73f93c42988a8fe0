"""A task from a task.toml. Nothing heavy is imported until the data is needed."""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass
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

REFUSED = "refused"
"""The topic of the audit's findings for which a task cannot be evaluated."""


def find_task(reference: str | PathLike[str] | Task) -> Task:
    """A task by its name, or by the path of a task.toml or of its folder."""
    task = find_task_to_audit(reference)
    if task.fingerprint and (refusals := task.manifest.choices_as(ReadingNotes).refusals):
        raise HbenchError(refusals[0])
    return task


def find_task_to_audit(reference: str | PathLike[str] | Task) -> Task:
    """Even one that is refused for a leak."""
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
    spec = replace(spec, frozen_earlier=bool(frozen and not frozen.choices_as(ReadingNotes).in_listed_order))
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
            spec = replace(read_spec(self.path), frozen_earlier=not manifest.choices_as(ReadingNotes).in_listed_order)
            dataset = find_kind(manifest.kind).reader().read(spec, source or self.path.parent)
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
    refusals: tuple[str, ...] = ()
    in_listed_order: bool = False
    """Whether the digest has the inputs in the order listed. Up to release 0.2, it had them in the files' order."""


def reading_notes(key: "AnswerKey") -> list[Finding]:
    read = key.manifest.choices_as(ReadingNotes)
    by_topic = {"reading": read.notes, REFUSED: read.refusals}
    return [Finding(topic=topic, text=text) for topic, texts in by_topic.items() for text in texts]


def _kind(spec: "Spec") -> str:
    return str(spec.__struct_config__.tag)


def _checked(spec: "Spec", path: Path, fingerprint: str, frozen_folds: int) -> Manifest:
    from hbench._util.progress import say
    from hbench.kinds import find_kind
    from hbench.kinds.reading.dataset import Remarks

    cached = home() / "own" / f"{fingerprint}-{frozen_folds}{'-earlier' * spec.frozen_earlier}.json"
    with suppress(HbenchError):
        return read_document(cached, Manifest)
    dataset = find_kind(_kind(spec)).reader().read(spec.keeping(frozen_folds), path.parent)
    remarks = Remarks(list(dataset.notes))
    folds = dataset.check(remarks)
    for note in remarks.notes:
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
        choices=dataset.choices | asdict(remarks) | {"in_listed_order": not spec.frozen_earlier},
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
