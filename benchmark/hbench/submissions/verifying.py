"""Checking submissions: each entry passes, is refused, or is not verified."""

from collections.abc import Collection, Sequence
from pathlib import Path

from hbench.errors import HbenchError, UnavailableError, some_of
from hbench.progress import say, track
from hbench.submissions.format import INDEX, Entry, Submission
from hbench.submissions.layout import ENTRY_FILE, check_name, submission_folders, unlisted_files
from hbench.submissions.reading import read_submission
from hbench.submissions.recomputing import Recomputer, check_equal
from hbench.submissions.report import Report, Verdict


def folders_at(path: Path) -> list[Path]:
    """`path` is a submission, or a folder of them."""
    if path.name == INDEX:
        path = path.parent
    if path.name in ("", ".."):
        path = path.resolve()
    files = [file.name for file in path.iterdir() if not file.is_dir()] if path.is_dir() else []
    if INDEX in files or any(map(ENTRY_FILE.fullmatch, files)):
        return [path]
    if strays := [name for name in files if name != "README.md" and not name.startswith(".")]:
        raise HbenchError(
            f"{path} has no {INDEX}, and is not a folder of submissions either: it holds {some_of(strays, 3)}. "
            "`hbench submit RUN` makes a submission of a run."
        )
    return submission_folders(path)


class Verifier:
    def __init__(self) -> None:
        self.submissions: list[Submission] = []
        """Those seen so far that could be read."""
        self._recomputer = Recomputer()

    def verify(self, folders: Sequence[Path], tasks: Collection[str] | None = None) -> Report:
        """With `tasks`, the other entries are left unchecked."""
        neighbours = {root: [path.name for path in root.iterdir()] for root in {f.parent for f in folders}}
        verdicts = []
        for folder in track(folders, "Verifying"):
            try:
                check_name(folder.name, neighbours[folder.parent])
                submission = read_submission(folder)
            except HbenchError as error:
                verdicts.append(
                    Verdict(submission=folder.name, task=None, entry=None, status="refused", reason=str(error))
                )
                continue
            self.submissions.append(submission)
            if unlisted := unlisted_files(folder, submission.entries):
                say(f"{INDEX} does not list {some_of(unlisted, 2)}. Delete what a stopped submit left behind.")
            verdicts += [self._verdict(submission, e) for e in submission.entries if tasks is None or e.task in tasks]
        return Report(verdicts=verdicts)

    def _verdict(self, submission: Submission, entry: Entry) -> Verdict:
        about = {"submission": submission.id, "task": entry.task, "entry": entry.stem}
        try:
            check_equal(entry.results, self._recomputer.results(entry.results, submission.predictions_file(entry)))
        except UnavailableError as error:
            return Verdict(**about, status="not verified", reason=str(error))
        except HbenchError as error:
            return Verdict(**about, status="refused", reason=str(error))
        return Verdict(**about, status="passed")
