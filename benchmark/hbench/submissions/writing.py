"""Writing a submission. Whenever this is killed, the folder holds the old submission or the new one."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from hbench._util.documents import write_document
from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench._util.files import remove_partials
from hbench._util.progress import say
from hbench.core import registry
from hbench.runs.run import Run
from hbench.submissions import drafting, ownership
from hbench.submissions.format import INDEX, PREDICTIONS, SCORES, Entry, EntryRecord, Index, Submission
from hbench.submissions.layout import check_name, folder_for, unlisted_files
from hbench.submissions.reading import places_of, read_submission
from hbench.submissions.recomputing import check_task


def submit(
    run: Run,
    root: Path = Path("submissions"),
    stated: Mapping[str, Any] | None = None,
    *,
    tasks: Sequence[str] = (),
    command: str | None = None,
    replace: bool = False,
    held_only: bool = False,
) -> Submission:
    """Make a submission of a run, or add to the one of the same name. `stated` has fields of `Description`.

    Without a name, a run goes to the submission that was made from it. With `held_only`, and no `tasks`, that one
    gains no task which was left out of it before.
    """
    stated = dict(stated or {})
    made = ownership.made_from(run, root)
    if made and "name" not in stated:
        if len(made) > 1:
            raise HbenchError(f"This run is in the submissions {some_of(made)}. Say which one you mean with --name.")
        [stated["name"]] = made
    if held_only and not tasks:
        tasks = made.get(stated.get("name", ""), ())
    fields = drafting.default_description(run) | stated
    wanted = drafting.describe(fields)
    for task in (*wanted.trained_on, *wanted.designed_on):
        if task not in registry.tasks():
            raise unknown_name("task", task, registry.tasks())
    names = [run.planned(task).name for task in dict.fromkeys(tasks)] or [planned.name for planned in run.plan.tasks]
    for result in run.results:
        if result.task in names:
            check_task(result)
    folder = folder_for(wanted.name, root)
    with _staging(folder) as stage:
        check_name(folder.name, (path.name for path in root.iterdir()))
        earlier = read_submission(folder) if folder.is_symlink() or folder.exists() else None
        if earlier:
            _check_same_name(earlier, wanted.name)
            if not ownership.tasks_from(run, folder, earlier.entries):
                ownership.check_owner(earlier, wanted.authors)
                # Naming oneself, to be let in, drops no other author.
                stated["authors"] = list(dict.fromkeys([*earlier.description.authors, *wanted.authors]))
        entries = [drafting.draft_entry(run, task, stage, command) for task in names]
        if earlier:
            fields = drafting.updated_description(earlier.description, earlier.entries, stated)
            kept = _kept(earlier, entries, replace)
            for name in (entry.stem + ending for entry in kept for ending in (SCORES, PREDICTIONS)):
                shutil.copyfile(folder / name, stage / name)
            entries = sorted(kept + _with_earlier_commands(earlier, entries, command), key=lambda e: e.stem)
        description = drafting.describe({"parameters": drafting.counted_parameters(entries)} | fields)
        records = [entry.record() for entry in entries]
        write_document(stage / INDEX, Index(description=description, entries=records))
        read_submission(stage)  # Holds it to the limits before anything changes.
        ownership.remember(folder, records)
        _commit(stage, folder, records)
        return read_submission(folder)


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    root = folder.parent
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):
        remove_partials(root)
        stage = root / ".partial-submission" / folder.name
        stage.mkdir(parents=True)
        try:
            yield stage
        finally:
            remove_partials(root)


def _commit(stage: Path, folder: Path, records: list[EntryRecord]) -> None:
    if not folder.exists():
        stage.replace(folder)
        return
    for path in sorted(stage.iterdir(), key=lambda path: path.name == INDEX):
        path.replace(folder / path.name)
    for path in unlisted_files(folder, records):
        path.unlink()


def _check_same_name(earlier: Submission, name: str) -> None:
    if earlier.name != name:
        raise HbenchError(
            f"The name {name!r} clashes with the submission {earlier.name!r}: both belong in {earlier.folder}. "
            "Choose another with --name."
        )


def _kept(earlier: Submission, entries: list[Entry], replace: bool) -> list[Entry]:
    """The earlier entries that the new ones leave standing. The same run may be submitted any number of times."""
    places = {place for entry in entries for place in places_of(entry)}
    displaced = [entry for entry in earlier.entries if places.intersection(places_of(entry))]
    for entry in displaced:
        if any(entry.stem == new.stem for new in entries):
            continue
        what = f"{entry.mode} results on {entry.task} ({some_of(result.track for result in entry.results)})"
        if not replace:
            raise HbenchError(
                f"{earlier.folder} has other {what} already. If this is another model, give it a --name of its "
                "own; if it is the same one, give --replace."
            )
        say(f"Replacing the {what}")
    return [entry for entry in earlier.entries if entry not in displaced]


def _with_earlier_commands(earlier: Submission, entries: list[Entry], command: str | None) -> list[Entry]:
    """Submitting a run again, to change the description, keeps the --command that it was first given."""
    known = {(entry.stem, entry.provenance.started): entry for entry in earlier.entries}
    return entries if command else [known.get((entry.stem, entry.provenance.started), entry) for entry in entries]
