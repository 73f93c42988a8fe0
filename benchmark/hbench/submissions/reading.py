"""Reading submissions, without data, torch or the network. No score is recomputed here."""

from collections import Counter
from pathlib import Path

from msgspec.structs import asdict, replace

from hbench._util.documents import read_document
from hbench._util.errors import HbenchError
from hbench.kinds.scoring import with_tasks_chance
from hbench.submissions.bounds import check_bounds
from hbench.submissions.format import INDEX, SCORES, Entry, EntryRecord, EntryScores, Index, Submission
from hbench.submissions.layout import belongs_in, check_files, check_name, folder_name, submission_folders


def read_submissions(folder: Path) -> list[Submission]:
    """Every submission in `folder`, by name. One that is malformed raises HbenchError."""
    paths = submission_folders(folder)
    spellings = {path.name.casefold(): path.name for path in paths}
    for path in paths:
        check_name(path.name, [spellings[path.name.casefold()]])
    return [read_submission(path) for path in paths]


def read_submission(folder: Path) -> Submission:
    check_files(folder)
    index = read_document(folder / INDEX, Index)
    if not belongs_in(index.description.name, folder):
        raise HbenchError(
            f"{folder} holds a submission named {index.description.name!r}, which belongs in the folder "
            f"{folder_name(index.description.name)!r}. Rename one, so that it cannot clash with another submission."
        )
    entries = [_entry(folder, record) for record in index.entries]
    places = Counter(place for entry in entries for place in places_of(entry))
    if repeated := [place for place, count in places.items() if count > 1]:
        raise HbenchError(f"{folder} has two results for {' '.join(repeated[0])}. Keep one.")
    return Submission(folder, index.description, entries)


def places_of(entry: Entry) -> list[tuple[str, str, str]]:
    """A submission has one result for each task, track and mode, and for each source of a transfer."""
    return [(result.task, result.track, result.mode_label) for result in entry.results]


def _entry(folder: Path, record: EntryRecord) -> Entry:
    path = folder / (record.stem + SCORES)
    results = read_document(path, EntryScores).results
    if any((result.task, result.mode) != (record.task, record.mode) or not result.metrics for result in results):
        raise HbenchError(
            f"{path} does not hold the {record.mode} scores on {record.task} that {INDEX} lists. Submit the run again."
        )
    entry = Entry(**asdict(record), results=results)
    try:
        check_bounds(entry)
    except HbenchError as error:
        raise HbenchError(f"{folder.name}: {error}") from None
    return replace(entry, results=list(map(with_tasks_chance, results)))
