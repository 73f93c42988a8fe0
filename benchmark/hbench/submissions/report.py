"""What `hbench verify --json` prints, and the site reads."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from hbench._util.documents import Document, Record, read_document
from hbench._util.files import sha256_of
from hbench.submissions.format import INDEX, PREDICTIONS, SCORES, EntryRecord, Submission

Status = Literal["passed", "not verified", "refused"]
"""An entry's verdict."""


class Verdict(Record, kw_only=True, frozen=True):
    submission: str
    """Its folder's name."""
    task: str | None
    entry: str | None
    """The entry's stem. Both are None where the submission is refused as a whole."""
    digest: str | None = None
    """What `entry_digest` gave. The verdict is on those bytes alone, so without it nothing has passed."""
    status: Status
    reason: str = ""


class Report(Document, kw_only=True, frozen=True):
    """The verdicts of `hbench verify --json`."""

    verdicts: list[Verdict]

    def statuses(self, submissions: Iterable[Submission]) -> dict[tuple[str, str], Status | None]:
        """By each entry's id and stem. None if the report has not seen the entry as it is now."""
        seen = {(v.submission, v.entry, v.digest): v.status for v in self.verdicts}
        refused = {v.submission for v in self.verdicts if v.entry is None and v.status == "refused"}
        return {
            (s.id, entry.stem): "refused" if s.id in refused else seen.get((s.id, entry.stem, entry_digest(s, entry)))
            for s in submissions
            for entry in s.entries
        }

    def unverified(self, submissions: Iterable[Submission]) -> set[tuple[str, str]]:
        """What `standings` takes: the id and stem of each entry that did not pass, or was not checked at all."""
        return {entry for entry, status in self.statuses(submissions).items() if status != "passed"}


def entry_digest(submission: Submission, entry: EntryRecord) -> str:
    """Of submission.json and the entry's two files."""
    paths = [submission.folder / name for name in (INDEX, entry.stem + SCORES, entry.stem + PREDICTIONS)]
    digests = [sha256_of(path) if path.is_file() else "missing" for path in paths]
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()


def read_report(path: Path) -> Report:
    """The file that `hbench verify --json` printed."""
    return read_document(path, Report)
