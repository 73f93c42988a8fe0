"""Where a task's rows come from: a table, a `datasets` folder or a data set on the Hub."""

import json
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import polars as pl

from hbench._util.documents import Document, read_document, write_document
from hbench._util.errors import HbenchError, some_of
from hbench._util.home import home
from hbench.formats.tables import COLUMNAR, check_cells
from hbench.kinds.reading.dataset import digest_of_named
from hbench.kinds.reading.embedded import is_embedded, unpacked
from hbench.kinds.reading.hub_dataset import HubDataset
from hbench.kinds.reading.layout import data_files, is_metadata, split_in, tables_among
from hbench.kinds.reading.paths import Finder, check_sizes, files_under, named_path
from hbench.kinds.reading.rows import PATHS, read_rows
from hbench.kinds.reading.spec import GroupedSpec


class Listing(Document, kw_only=True, frozen=True):
    typed: list[str]


class Source:
    def __init__(self, spec: GroupedSpec, root: Path, required: Sequence[str], optional: Sequence[str]) -> None:
        self.spec, self.required, self.optional = spec, required, optional
        self.hub = HubDataset(spec.hub, spec.revision) if spec.hub else None
        self.root = self.hub.folder if self.hub else named_path(root, "dataset", spec.dataset) if spec.dataset else root
        """What the paths in the rows start from."""
        self.names: dict[str, str | None] = {}
        """A data set's files, each with its split if that is stated."""
        self.unread: set[str] = set()
        if spec.table:
            self.tables: dict[Path, str | None] = {named_path(root, "table", spec.table): None}
            return
        if self.hub:
            self.names = data_files(sorted(self.hub.sizes), self.hub.fetch, spec.config)
        else:
            names = [file.relative_to(self.root).as_posix() for file in files_under(self.root)]
            self.names = data_files(names, self.root.joinpath, spec.config)
        found = tables_among(self.names)
        tables = {name: split for name, split in found.items() if split or is_metadata(name)}
        tables = tables if any(found.values()) else found
        self.unread = found.keys() - tables.keys()
        self.fetch(list(tables))
        self.tables = {self.root / name: split for name, split in tables.items()}

    def fetch(self, names: Sequence[str]) -> None:
        if self.hub:
            if strangers := [name for name in names if name not in self.hub.sizes]:
                raise HbenchError(
                    f"The rows name files that {self.spec.hub} does not hold: {some_of(strangers)}. "
                    "Check which column is `file`, in `columns`."
                )
            self.hub.fetch_all(names)

    def rows(self, notes: list[str]) -> pl.DataFrame:
        if not self.tables:
            raise HbenchError(
                f"{self.spec.hub or self.root} has no table: no Parquet, Arrow, CSV or JSON lines. Add a metadata.csv "
                f"with the columns file_name, {', '.join(self.required[1:])}."
            )
        parts, cells = [], 0
        for path, split in self.tables.items():
            parts.append(part := self._rows_of(path, split))
            check_cells(self.root, cells := cells + part.height * (part.width - 2))
        rows = pl.concat(parts, how="diagonal")
        self.fetch(typed := _typed(rows))
        if unread := sorted(self.unread.difference(typed)):
            notes.append(f"Tables that are of no split, and are not read: {some_of(unread)}.")
        return rows

    def files(self) -> list[Path]:
        """Every command hashes them, so a table that has not changed is not parsed again.

        A file that is missing is left out. Reading the task then names it, with its row.
        """
        tables = {str(path.relative_to(self.root)) if self.names else "": path for path in self.tables}
        digest = digest_of_named(tables, self.spec, version("hbench"))
        cached, typed = home() / "own" / f"{digest}.files.json", None
        with suppress(HbenchError):
            typed = read_document(cached, Listing).typed
        if typed is None:
            write_document(cached, Listing(typed=(typed := _typed(self.rows([])))), indent=-1)
        self.fetch(typed)
        paths = (self.root / name for name in map(Finder(self.root).name_of, typed) if name is not None)
        return [*self.tables, *self.card(), *check_sizes([path for path in paths if path.is_file()])]

    def card(self) -> list[Path]:
        """A data set's README, if it has one, since that may say which files are in which split."""
        return [path for path in [self.root / "README.md"] if self.names and path.is_file()]

    def _rows_of(self, path: Path, split: str | None) -> pl.DataFrame:
        name = path.name if self.spec.table else path.relative_to(self.root).as_posix()
        rows = read_rows(path, self._columns(path), self.required, self.optional, unpacked, name)
        if self.spec.table:
            return rows
        folder = posixpath.dirname(name) if is_metadata(name) else ""

        def from_root(typed: str) -> str:
            return typed if is_embedded(typed) else posixpath.normpath(posixpath.join(folder, typed.replace("\\", "/")))

        rows = rows.with_columns(
            pl.Series(column, [typed and from_root(typed) for typed in rows[column]], pl.String)
            for column in PATHS
            if column in rows.columns
        )
        if "split" in rows.columns:
            return rows
        splits = pl.Series([split or (file and split_in(file)) for file in rows["file"]], dtype=pl.String)
        return rows.with_columns(split=splits) if splits.count() else rows

    def _columns(self, path: Path) -> dict[str, str]:
        """The task's `columns`, with the recordings where `datasets` keeps them."""
        stated = self.spec.columns
        if "file" in stated:
            return stated
        if is_metadata(path.name) and not self.spec.table:
            return stated | {"file": "file_name"}
        if path.suffix.lower() not in COLUMNAR:
            return stated
        from hbench.formats.columnar import recording_columns

        taken = {name.strip().lower() for name in ({"vision": "vision"} | stated).values()}
        found = [name for name in recording_columns(path) if name.lower() not in taken]
        if len(found) > 1 and "file" not in found:
            line = ", ".join(f"{ours} = {json.dumps(theirs)}" for ours, theirs in (stated | {"file": found[0]}).items())
            raise HbenchError(
                f"{path} has recordings in {some_of(found)}. Say in task.toml which are the model's input:\n"
                f"columns = {{ {line} }}"
            )
        return stated | {"file": found[0]} if len(found) == 1 else stated


def _typed(rows: pl.DataFrame) -> list[str]:
    named = {name for column in PATHS if column in rows.columns for name in rows[column].drop_nulls()}
    return sorted(name for name in named if not is_embedded(name))
