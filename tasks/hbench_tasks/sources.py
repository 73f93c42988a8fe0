"""A data set's sources.json: the commit and the SHA-256 of each upstream file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hbench.sdk import Document, Record, UnavailableError, Upstream, fetch, on_github, read_document, sha256_of, some_of
from hbench_tasks.folders import files_by_name


class Repository(Record, kw_only=True, frozen=True, omit_defaults=True):
    commit: str
    named: bool = True
    """False where upstream's file names must not be stored. `files` then has names of ours, in upstream's folders."""
    files: dict[str, str]


class Sources(Document, kw_only=True, frozen=True):
    repositories: dict[str, Repository]


def pinned_files(folder: Path) -> dict[str, Upstream]:
    """By file name."""
    repositories = read_document(folder / "sources.json", Sources).repositories
    files = (file for name, pin in repositories.items() for file in on_github(name, pin.commit, pin.files, pin.named))
    return {file.path.rpartition("/")[2]: file for file in files}


def obtain(files: Sequence[Upstream], source: Path | None) -> list[Path]:
    """Each pinned file: from the user's folder if it holds those very bytes, or else the mirror or the network."""
    named = files_by_name(source) if source else {}
    names = {Path(file.path).name.lower() for file in files}
    suffixes = tuple({Path(file.path).suffix for file in files if file.url is None})
    candidates = (path for name, paths in named.items() if name in names or name.endswith(suffixes) for path in paths)
    by_digest = {sha256_of(path): path for path in candidates if path.is_file()}
    given = {file: by_digest[file.sha256] for file in files if file.sha256 in by_digest}
    others = [file for file in files if file not in given]
    paths = given | dict(zip(others, fetch(others), strict=True))
    return [paths[file] for file in files]


@contextmanager
def naming_media(files: Iterable[Upstream]) -> Iterator[None]:
    """Labels are fetched first. If that fails, the error names the media too, so that one trip gets everything."""
    try:
        yield
    except UnavailableError as error:
        media = some_of((file.path for file in files), 1)
        raise UnavailableError(f"{error}\nTo run a model, the media is needed there too: {media}.") from error
