"""A task's table under hbench's column names, with each row's place and each file found."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import polars as pl

from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench.formats.tables import ROW, MissingColumnsError, read_table
from hbench.kinds.reading.embedded import is_embedded
from hbench.kinds.reading.labels import WHERE, is_missing, require_filled
from hbench.kinds.reading.names import words_of
from hbench.kinds.reading.paths import Finder, where_paths_start

PATHS = ("file", "vision")
PLACEHOLDER = re.compile(r"\{([^{}:]+)(?::0([1-9][0-9]?)d?)?\}")
"""In a pattern: a column's name, and perhaps a width to fill with zeros, as in {id:03}."""


def their_names(renamed: Mapping[str, str], ours: Sequence[str], required: Sequence[str] = ()) -> dict[str, str]:
    """For each of our columns, its name in the lab's file, in lower case. `renamed` is the task's `columns`."""
    for name in renamed:
        if name not in ours:
            raise unknown_name("key in `columns` called", name, ours)
    names = {name: renamed.get(name, name).strip().lower() for name in ours}
    if "" in (taken := {names[name] for name in renamed}):
        raise HbenchError("Each key in `columns` needs a column's name. Check the task.toml.")
    # A column that was given another job does the one that its name suggests only if the task cannot do without.
    return {name: theirs for name, theirs in names.items() if name in (*renamed, *required) or theirs not in taken}


def read_rows(
    path: Path,
    renamed: Mapping[str, str],
    required: Sequence[str],
    optional: Sequence[str],
    unpack: Callable[[Any], str] | None = None,
    shown: str = "",
) -> pl.DataFrame:
    """A value of `renamed` is a column, which may serve several of ours, or a pattern such as "wav/{id}.wav"."""
    names = their_names(renamed, [*required, *optional], required)
    patterns = {name: renamed[name].strip() for name in renamed if PLACEHOLDER.search(renamed[name])}
    plain = {name: theirs for name, theirs in names.items() if name not in patterns}
    needed = [theirs for name, theirs in plain.items() if name in required or name in renamed]
    needed += [found[1].strip().lower() for pattern in patterns.values() for found in PLACEHOLDER.finditer(pattern)]
    unpackers = {plain[name]: unpack for name in PATHS if name in plain and unpack}
    try:
        table = read_table(path, list(dict.fromkeys(needed)), [*plain.values(), *names], unpackers)
    except MissingColumnsError as error:
        raise HbenchError(f"{error} If yours have other names, map them in `columns` in task.toml.") from None
    ours = {name: pl.col(theirs) for name, theirs in plain.items() if theirs in table.columns}
    ours |= {name: _filled_in(pattern) for name, pattern in patterns.items()}
    table = table.with_columns(**ours).drop(set(needed) - set(ours))
    texts = [name for name in ours if name not in PATHS]
    table = table.with_columns(pl.col(name).str.normalize("NFC").str.replace_all("\u00a0", " ") for name in texts)
    return table.with_columns(pl.concat_str(pl.lit(f"{shown or path.name} row "), ROW).alias(WHERE))


def _filled_in(pattern: str) -> pl.Expr:
    """Empty where any of its cells is, so that "NA" never becomes part of a name."""
    first, *pieces = PLACEHOLDER.split(pattern)
    parts = [pl.lit(first)]
    for name, width, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        column = name.strip().lower()
        cell = pl.col(column).str.replace(r"^([0-9]+)\.0$", "$1").str.zfill(int(width or 0))
        parts += [pl.when(~is_missing(column)).then(cell), pl.lit(text)]
    return pl.concat_str(parts)


def note_unused(rows: pl.DataFrame, used: Sequence[str], notes: list[str]) -> None:
    """A column that was meant to keep the folds apart is never passed over for its spelling."""
    unused = [name for name in rows.columns if name not in (*used, ROW, WHERE)]
    for ours in (name for name in ("group", "rater") if name in used and name not in rows.columns):
        for theirs in unused:
            stem = re.sub(r"s? ?(ids?|names?|number|num|no|nr|code)?$", "", words_of(theirs), count=1)
            if sorted(stem) == sorted(ours) or SequenceMatcher(None, stem, ours).ratio() > 0.85:
                raise HbenchError(
                    f"The table has no `{ours}`, but it has {theirs!r}. If that is the {ours}, add to task.toml: "
                    f"columns = {{ {ours} = {json.dumps(theirs, ensure_ascii=False)} }}. If not, rename the column."
                )
    if unused:
        notes.append(f"Columns not used: {some_of(unused, 8)}. The task reads {', '.join(used)}; see `columns`.")


def with_files_found(rows: pl.DataFrame, column: str, root: Path) -> pl.DataFrame:
    """The column's paths as they are spelt on the disk, from `root`."""
    if column == "file":
        require_filled(rows, [column])
    finder = Finder(root)
    names = {typed: finder.name_of(typed) for typed in rows[column].drop_nulls().unique() if not is_embedded(typed)}
    if lost := [typed for typed, name in names.items() if name is None or not (root / name).is_file()]:
        missing = rows.filter(pl.col(column).is_in(lost)).unique(column, keep="first", maintain_order=True)
        places = some_of(f"{typed} ({where})" for typed, where in missing[column, WHERE].rows())
        raise HbenchError(f"Missing: {places}. {where_paths_start(root, missing[column][0])}")
    return rows.with_columns(pl.col(column).replace(names)) if names else rows


def places_of(rows: pl.DataFrame, column: str = "file") -> dict[str, str]:
    """For a message: each file with the first row that names it."""
    first = rows.drop_nulls(column).unique(column, keep="first", maintain_order=True)
    return {name: name if where == name else f"{name} ({where})" for name, where in first[column, WHERE].rows()}


def require_one(rows: pl.DataFrame, column: str, remedy: str) -> None:
    """Refuses a file that has two values in the column."""
    if len(torn := rows.filter(pl.col(column).n_unique().over("file") > 1)):
        name = torn["file"][0]
        values = torn.filter(pl.col("file") == name).unique(column, keep="first", maintain_order=True)
        places = " and ".join(f"{value!r} in {where}" for value, where in values[column, WHERE].rows()[:2])
        raise HbenchError(f"{name} has the {column} {places}{remedy}")
