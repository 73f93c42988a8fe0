"""Names of classes, groups and subjects, as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from hbench.errors import HbenchError, some_of

WHERE = "__where__"
"""The column that says where the user finds each row, such as "trials.csv row 7"."""
MAX_CLASSES = 1000


def folded(name: str) -> str:
    """Equal for two spellings of one name: letter case, spacing, a full stop, and 1 against 1.0."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", plain)


def one_spelling(rows: pl.DataFrame, columns: Sequence[str], notes: list[str]) -> pl.DataFrame:
    """Each name in its commonest spelling, across those of `columns` that exist."""
    columns = [column for column in columns if column in rows.columns]
    counts = Counter(name for column in columns for name in rows[column].drop_nulls())
    chosen: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], len(name), name.swapcase())):
        chosen.setdefault(folded(name), name)
    changes = {name: best for name in sorted(counts) if (best := chosen[folded(name)]) != name}
    if not changes:
        return rows
    notes.append(f"Read {some_of(f'{name!r} as {best!r}' for name, best in changes.items())}.")
    return rows.with_columns(pl.col(columns).replace(changes))


def require_filled(rows: pl.DataFrame, columns: Iterable[str]) -> None:
    for column in columns:
        if column in rows.columns and rows[column].has_nulls():
            places = some_of(rows.filter(pl.col(column).is_null())[WHERE], 3)
            raise HbenchError(f"`{column}` is empty in {places}. Fill it in, or remove the row.")


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"([0-9]{1,18})", name)
    return [(int(part) if index % 2 else -1, part) for index, part in enumerate(parts)]


def classes_of(rows: pl.DataFrame, column: str) -> list[str]:
    classes = sorted(rows[column].drop_nulls().unique(), key=natural_order)
    if len(classes) < 2:
        raise HbenchError(f"`{column}` has only {some_of(map(repr, classes)) or 'empty cells'}. Give it two classes.")
    if len(classes) > MAX_CLASSES or len(classes) == rows[column].count():
        raise HbenchError(
            f"`{column}` has {len(classes):,} different values in {len(rows):,} rows ({some_of(classes, 3)}). "
            f"It takes up to {MAX_CLASSES:,} classes that repeat: bin a rating or a measurement first."
        )
    return classes
