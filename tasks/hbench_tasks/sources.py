"""A data set's sources.json: the commit and the SHA-256 of each upstream file."""

from pathlib import Path

from hbench.data.upstream import Upstream, on_github
from hbench.documents import Record, read_document


class Repository(Record, kw_only=True, frozen=True):
    commit: str
    files: dict[str, str]


class Sources(Record, kw_only=True, frozen=True):
    format_version: int
    repositories: dict[str, Repository]


def pinned_files(folder: Path) -> dict[str, Upstream]:
    """By file name."""
    repositories = read_document(folder / "sources.json", Sources).repositories
    files = (
        file for name, pinned in repositories.items() for file in on_github(name, pinned.commit, pinned.files)
    )
    return {file.path.rpartition("/")[2]: file for file in files}
