"""What `hbench verify --json` prints, and the site reads."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from hbench.documents import FORMAT_VERSION, Record, read_document
from hbench.submissions.format import Submission

Status = Literal["passed", "not verified", "refused"]


class Verdict(Record, kw_only=True, frozen=True):
    submission: str
    """Its folder's name."""
    task: str | None
    entry: str | None
    """The entry's stem. Both are None where the submission is refused as a whole."""
    status: Status
    reason: str = ""


class Report(Record, kw_only=True, frozen=True):
    format_version: int = FORMAT_VERSION
    verdicts: list[Verdict]

    def unverified(self, submissions: Iterable[Submission]) -> set[tuple[str, str]]:
        """What `standings` takes: the id and stem of each entry that did not pass, or was not checked at all."""
        passed = {(v.submission, v.entry) for v in self.verdicts if v.status == "passed"}
        return {(s.id, entry.stem) for s in submissions for entry in s.entries if (s.id, entry.stem) not in passed}


def read_report(path: Path) -> Report:
    return read_document(path, Report)
