"""The task that a run was made on. A user's own may since have been moved, renamed, edited or deleted."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from shlex import quote

from msgspec.structs import replace

from hbench._util.documents import read_document
from hbench._util.errors import HbenchError, UnavailableError, some_of
from hbench._util.home import home
from hbench.core.manifest import Manifest
from hbench.core.registry import tasks
from hbench.core.task import Imported, Task
from hbench.data.location import RECEIPT, is_prepared
from hbench.data.store import Receipt, load_key
from hbench.kinds import load_task_data
from hbench.own.loading import find_task, reading_notes
from hbench.runs.records import TaskReference


def task_of(run: Path, planned: TaskReference) -> Task:
    """The cache comes first, since it holds the data as it was. The task found may have another name."""
    if planned.reference in tasks():
        return tasks()[planned.reference]
    cached = sorted(_cached(run, planned), key=lambda task: not is_prepared(task))
    if cached and is_prepared(cached[0]):
        return cached[0]
    try:
        task = find_task(planned.reference)
        if load_key(task).digest == planned.digest:
            return task
        cause = "It has changed since the run was made."
    except HbenchError as error:
        cause = str(error) if Path(planned.reference).exists() else "It is no longer there."
    if cached:
        return cached[0]
    raise HbenchError(
        f"{run} was made on {planned.reference}, and the cache does not hold its data. {cause}\n{_remedy(run, planned)}"
    )


def take_in(place: str | PathLike[str], wanted: Sequence[TaskReference]) -> None:
    """Puts the task that now lies at `place` in the cache, where its digests find it from then on."""
    data = load_task_data(find_task(place))
    same_key = [planned for planned in wanted if planned.digest == data.key.digest]
    if not any(planned.media_digest in (None, data.media_digest) for planned in same_key):
        raise HbenchError(
            f"{place} does not hold the data of {some_of(planned.name for planned in wanted)} as the run had it: its "
            f"{'recordings' if same_key else 'items, labels or folds'} differ. Give the task as it was, or run again."
        )


def _cached(run: Path, planned: TaskReference) -> Iterator[Task]:
    """Own tasks whose frozen data has the run's digests, the latest first."""
    for path in sorted(home().glob(f"data/*/*/{RECEIPT}"), key=lambda path: -path.stat().st_mtime):
        if not _has_digests(path, planned):
            continue
        # A frozen folder's name ends with the start of the fingerprint, and a manifest's begins with all of it.
        for stored in home().glob(f"own/{path.parent.name.partition('-')[2]}*.json"):
            with suppress(HbenchError):
                manifest = replace(read_document(stored, Manifest), key_digest=planned.digest)
                importer, fingerprint = partial(_lacking, _remedy(run, planned)), stored.stem.partition("-")[0]
                task = Task(manifest, importer, Path(planned.reference), fingerprint, reading_notes)
                load_key(task)
                yield task


def _has_digests(path: Path, planned: TaskReference) -> bool:
    """Predictions made elsewhere have no digest of the media, and nor has a key that was imported alone."""
    with suppress(HbenchError):
        receipt = read_document(path, Receipt)
        return receipt.key_digest == planned.digest and len({receipt.media_digest, planned.media_digest} - {None}) < 2
    return False


def _lacking(remedy: str, manifest: Manifest, source: Path | None) -> Imported:
    """Nothing is imported under a fingerprint whose files are not at hand."""
    raise UnavailableError(f"The cache holds only a part of {manifest.name}. {remedy}")


def _remedy(run: Path, planned: TaskReference) -> str:
    return (
        f"Say once where the task is now, and every command will find it: hbench inspect {quote(str(run))} --moved-to "
        f"FOLDER_OR_TOML\nIn Python: run.task({planned.name!r}, moved_to=FOLDER_OR_TOML)"
    )
