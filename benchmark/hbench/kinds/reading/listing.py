"""The files that a table names. Every command hashes them, so a table that has not changed is not parsed again."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import polars as pl

from hbench._util.documents import Document, read_document, write_document
from hbench._util.errors import HbenchError
from hbench._util.home import home
from hbench.kinds.reading.dataset import digest_of_named
from hbench.kinds.reading.paths import Finder, check_sizes, named_path
from hbench.kinds.reading.spec import Spec


class Listing(Document, kw_only=True, frozen=True):
    typed: list[str]


def table_and_its_files(spec: Spec, root: Path, read: Callable[[], pl.DataFrame], columns: Sequence[str]) -> list[Path]:
    """A file that is missing is left out. Reading the task then names it, with its row."""
    table = named_path(root, "table", spec.table)
    cached = home() / "own" / f"{digest_of_named({spec.table: table}, spec, version('hbench'))}.files.json"
    finder = Finder(root)
    paths = (root / name for name in map(finder.name_of, _typed(cached, read, columns)) if name is not None)
    return [table, *check_sizes([path for path in paths if path.is_file()])]


def _typed(cached: Path, read: Callable[[], pl.DataFrame], columns: Sequence[str]) -> list[str]:
    with suppress(HbenchError):
        return read_document(cached, Listing).typed
    rows = read()
    typed = sorted({name for column in columns if column in rows.columns for name in rows[column].drop_nulls()})
    write_document(cached, Listing(typed=typed), indent=-1)
    return typed
