"""The site's folder. A build replaces all of it or none of it, and never deletes a file that it did not write."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hbench import HbenchError
from hbench.sdk import Document, read_document, remove, some_of, write_document

INVENTORY = ".hbench-site.json"
FILE_MANAGERS = {".DS_Store", "Thumbs.db"}


class Inventory(Document, kw_only=True, frozen=True):
    files: list[str]


def check_replaceable(out: Path) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise HbenchError(f"{out} is a file. Name a new folder with --out.")
    if Path.cwd().is_relative_to(out.resolve()):
        raise HbenchError(f"A build replaces {out.resolve()}, and you are inside it. Name another folder with --out.")
    ours = read_document(out / INVENTORY, Inventory).files if (out / INVENTORY).exists() else []
    known = {INVENTORY, *ours, *(parent.as_posix() for name in ours for parent in Path(name).parents)}
    # Only our own folders are entered, so that naming a large one by mistake is refused at once.
    folders = [out / name for name in known if (out / name).is_dir()] or [out]
    found = {path.relative_to(out) for folder in folders for path in folder.iterdir()}
    if foreign := sorted(path for path in found if path.as_posix() not in known and path.name not in FILE_MANAGERS):
        raise HbenchError(
            f"{out} holds files that `hbench leaderboard build` did not write: {some_of(foreign)}. A build replaces "
            "the whole folder, so move them, or name another folder with --out."
        )


def write_folder(out: Path, files: Mapping[str, bytes]) -> None:
    """`files` holds each file's content by its path within `out`."""
    out = out.resolve()
    with _workspace(out) as (new, old):
        for name, content in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
        write_document(new / INVENTORY, Inventory(files=sorted(files)))
        check_replaceable(out)
        # A folder that holds files cannot be renamed over, so the old site steps aside first.
        if out.exists():
            out.rename(old)
        new.rename(out)


@contextmanager
def _workspace(out: Path) -> Iterator[tuple[Path, Path]]:
    """Places for the new site and the old. They are always the same, so a build clears up after a killed one."""
    folder = out.with_name(f".{out.name}.building")
    new, old, lock = folder / "new", folder / "old", folder / "lock"

    def clear() -> None:
        if new.exists() and old.exists() and not out.exists():
            old.rename(out)
        remove(old)
        remove(new)

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise HbenchError(f"Another build is writing {out}. Wait for it, or name another folder with --out.") from None
    try:
        with held:
            clear()
            try:
                yield new, old
            finally:
                clear()
    finally:
        with suppress(OSError):
            lock.unlink(missing_ok=True)
            folder.rmdir()
