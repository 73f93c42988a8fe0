"""Files that a model wrote during an evaluation. A later one must not take such a checkpoint for given weights.

Each has a marker outside the cache, since deleting the cache must not change a score.
"""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hbench._util.files import remove
from hbench._util.home import state_folder
from hbench._util.shuffling import opaque
from hbench.models.file_use import changed_at


def mark(path: str, finished: bool = False) -> None:
    """Until it is finished, the marker holds for any content, in case the process is killed."""
    marker = _marker(path)
    with suppress(OSError):
        if finished and not changed_at(path):
            marker.unlink()
        else:
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.write_text(str(changed_at(path)) if finished else "")


def is_marked(path: str, *changed: int) -> bool:
    """Whether a model wrote the file as it was at one of these times."""
    with suppress(OSError):
        return _marker(path).read_text() in ("", *map(str, changed))
    return False


def unmark(path: str) -> None:
    with suppress(OSError):
        _marker(path).unlink()


@contextmanager
def set_aside(paths: Iterable[str]) -> Iterator[None]:
    """The files and folders are gone within the block, and then back in place of whatever it made there."""
    with ExitStack() as restoring:
        for path in sorted(map(Path, paths)):
            if path.exists():
                aside = path.rename(path.with_name(f".aside-{secrets.token_hex(4)}-{path.name}"))
                restoring.callback(aside.rename, path)
                restoring.callback(remove, path)
        yield


def _marker(path: str) -> Path:
    return state_folder() / "written-by-models" / opaque(Path(path).absolute().as_uri())
