"""The site's folder. A build replaces all of it or none of it, and never deletes a file that it did not write."""

import secrets
from collections.abc import Iterable
from pathlib import Path

from hbench import HbenchError
from hbench.sdk import Document, atomic, read_document, remove, some_of, write_document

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


def write_folder(out: Path, files: Iterable[tuple[str, str | bytes]]) -> None:
    """`files` are paths within `out`, each with its content."""
    out = out.resolve()
    previous = out.with_name(f".previous-{secrets.token_hex(4)}-{out.name}")
    try:
        with atomic(out) as scratch:
            names = []
            for name, content in files:
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / name).write_bytes(content.encode() if isinstance(content, str) else content)
                names.append(name)
            write_document(scratch / INVENTORY, Inventory(files=sorted(names)))
            check_replaceable(out)
            # A folder that holds files cannot be renamed over, so the old site steps aside first.
            if out.exists():
                out.rename(previous)
    finally:
        if previous.exists() and not out.exists():
            previous.rename(out)
    remove(previous)
