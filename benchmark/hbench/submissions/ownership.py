"""Whose a submission is. This stops mistakes; anyone can edit a folder, so the pull request is checked too."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from hbench._util.documents import read_document
from hbench._util.errors import HbenchError, some_of
from hbench._util.files import write_atomically
from hbench._util.home import home
from hbench.formats.predictions import read_predictions
from hbench.runs.run import Run
from hbench.submissions import layout
from hbench.submissions.format import INDEX, PREDICTIONS, EntryRecord, Index, Submission


def tasks_from(run: Run, folder: Path, entries: Iterable[EntryRecord]) -> list[str]:
    """The tasks of the entries that this very run made. Another run of the same model has another start."""

    def is_from_run(entry: EntryRecord) -> bool:
        if entry.provenance.started != run.provenance.started or entry.task not in run.facts:
            return False
        with suppress(HbenchError):
            stored = read_predictions(folder / (entry.stem + PREDICTIONS), layout.MAX_UNPACKED_BYTES)
            return stored.equals(run.predictions(entry.task).drop("margin", strict=False))
        return False

    return [entry.task for entry in entries if is_from_run(entry)]


def made_from(run: Run, root: Path) -> dict[str, list[str]]:
    """By the name of each submission in `root` that holds results of the run, their tasks."""
    found = {}
    for folder in layout.submission_folders(root) if root.is_dir() else ():
        with suppress(HbenchError, OSError):
            layout.check_files(folder)
            index = read_document(folder / INDEX, Index)
            if tasks := tasks_from(run, folder, index.entries):
                found[index.description.name] = tasks
    return found


def check_owner(earlier: Submission, authors: Sequence[str]) -> None:
    """For a run that `earlier` does not hold yet."""
    if theirs := earlier.description.authors:
        if set(theirs).isdisjoint(authors):
            raise HbenchError(
                f"The name {earlier.name!r} clashes with a submission by {some_of(theirs)}. Choose another with "
                "--name, or, if you are one of its authors, say which with --author."
            )
    elif not any(_receipt(earlier.folder, entry).exists() for entry in earlier.entries):
        raise HbenchError(
            f"The name {earlier.name!r} clashes with a submission that names no author, and was not written here. "
            "Choose another with --name. If it is yours, first submit a run that it holds again, with --author."
        )


def remember(folder: Path, entries: Iterable[EntryRecord]) -> None:
    """A submission without authors is known as the user's own by these receipts, which never leave the machine."""
    for entry in entries:
        write_atomically(_receipt(folder, entry), b"")


def _receipt(folder: Path, entry: EntryRecord) -> Path:
    identity = repr((str(folder.resolve()), entry.stem, entry.provenance.started))
    return home() / "submitted" / hashlib.sha256(identity.encode()).hexdigest()
