"""A file of predictions made elsewhere, as a table of text."""

import re
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from hbench._util.errors import HbenchError
from hbench.core.manifest import Manifest
from hbench.formats.numbers import numbers_of
from hbench.formats.tables import MAX_BYTES, ROW, SPREADSHEETS, read_table, read_text

TABLES = (".csv", ".jsonl", ".ndjson", *SPREADSHEETS)
TREC_FIELDS = ("query", "iteration", "document", "rank", "score", "tag")
TREC_LINE = re.compile(r"\S+ ([Qq]0( |$)|\w+ \S+ \d+ [-+.\d])")


def read_answers(path: Path, manifest: Manifest) -> pl.DataFrame:
    if manifest.kind != "retrieval":
        tracks = [track.name.lower() for track in manifest.tracks]
        return read_table(path, ["id"], ["seed", "track", "prediction", "class", "score", *tracks])
    if path.suffix.lower() not in TABLES and path.is_file() and path.stat().st_size <= MAX_BYTES:
        split = enumerate(map(str.split, read_text(path).splitlines()), 1)
        lines = [(number, fields) for number, fields in split if fields and not fields[0].startswith("#")]
        if lines and TREC_LINE.match(" ".join(lines[0][1])):
            return _trec_run(path, lines, manifest)
    return read_table(path, ["query", "document"], ["seed", "track", "score", "rank"])


def _trec_run(path: Path, lines: list[tuple[int, list[str]]], manifest: Manifest) -> pl.DataFrame:
    """Tags are taken as tracks if they all are. As in trec_eval, ranks and any fields after the tag are ignored."""
    for number, fields in lines:
        if len(fields) < len(TREC_FIELDS):
            raise HbenchError(f"Line {number} of {path} is not QUERY Q0 DOCUMENT RANK SCORE TAG. Correct it.")
    rows = [[number, *fields[: len(TREC_FIELDS)]] for number, fields in lines]
    run = pl.DataFrame(rows, [ROW, *TREC_FIELDS], orient="row")
    are_tracks = run["tag"].str.to_lowercase().is_in([track.name.lower() for track in manifest.tracks]).all()
    answers = run.select(ROW, "query", "document", "score")
    return answers.with_columns(track=run["tag"]) if are_tracks else answers


def check_filled(rows: pl.DataFrame, *columns: str) -> None:
    for column in columns:
        if len(empty := rows.filter(pl.col(column).is_null())):
            raise HbenchError(f"Row {empty[ROW].sort()[0]} has no {column}. Fill it in.")


def spelled(column: str, known: Iterable[str]) -> pl.Expr:
    """A known name in whatever letter case gets its proper one. Anything else stays, to be refused by name."""
    names = list(known)
    text = pl.col(column)
    folded = text.str.to_lowercase().replace_strict({name.lower(): name for name in names}, default=text)
    return pl.when(text.is_in(names)).then(text).otherwise(folded)


def numbers(rows: pl.DataFrame, column: str) -> pl.Series:
    return pl.Series(numbers_of(rows, [column], "the predictions")[:, 0])
