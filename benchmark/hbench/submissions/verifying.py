"""Checking submissions: each entry passes, is refused, or is not verified."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from hbench._util.errors import HbenchError, UnavailableError, some_of
from hbench._util.progress import say, with_progress
from hbench.submissions.format import INDEX, Entry, Submission
from hbench.submissions.layout import ENTRY_FILE, check_name, submission_folders, unlisted_files
from hbench.submissions.privacy import with_own_folders_hidden
from hbench.submissions.reading import read_submission
from hbench.submissions.recomputing import Recomputer, check_equal
from hbench.submissions.report import Report, Status, Verdict, entry_digest

LONGEST_REASON = 2000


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
        """With `tasks`, only the entries on those are recomputed, as rivals, and by hbench alone."""
        neighbours = {root: [path.name for path in root.iterdir()] for root in {f.parent for f in folders}}
        verdicts = []
        for folder in with_progress(folders, "Verifying"):
            try:
                check_name(folder.name, neighbours[folder.parent])
                verdicts += self._verdicts(folder, tasks)
            except HbenchError as error:
                reason = _reason(error, folder)
                verdicts.append(Verdict(submission=folder.name, task=None, entry=None, status="refused", reason=reason))
        return Report(verdicts=verdicts)

    def _verdicts(self, folder: Path, tasks: Collection[str] | None) -> list[Verdict]:
        submission = read_submission(folder)
        if unlisted := unlisted_files(folder, submission.entries):
            say(f"{INDEX} does not list {some_of(unlisted, 2)}. Delete what a stopped submit left behind.")
        entries = [entry for entry in submission.entries if tasks is None or entry.task in tasks]
        verdicts = [self._verdict(submission, entry, confirm=tasks is None) for entry in entries]
        digests = [entry_digest(submission, entry) for entry in entries]
        if digests != [verdict.digest for verdict in verdicts] or read_submission(folder) != submission:
            raise HbenchError(f"{folder} changed while it was verified. Verify it again.")
        self.submissions.append(submission)
        return verdicts

    def _verdict(self, submission: Submission, entry: Entry, confirm: bool) -> Verdict:
        digest, reason = entry_digest(submission, entry), ""
        status: Status = "passed"
        try:
            check_equal(
                entry.results, self._recomputer.results(entry.results, submission.predictions_file(entry), confirm)
            )
        except HbenchError as error:
            status = "not verified" if isinstance(error, UnavailableError) else "refused"
            reason = _reason(error, submission.folder)
        return Verdict(
            submission=submission.id, task=entry.task, entry=entry.stem, digest=digest, status=status, reason=reason
        )


def _reason(error: HbenchError, folder: Path) -> str:
    """A report is passed on, so it names a submission's files from its folder. It may quote any submitted text."""
    text = str(error).replace(f"{folder.parent}{os.sep}{folder.name}", folder.name)
    return with_own_folders_hidden(text[:LONGEST_REASON])
