"""Names of classes, groups and subjects, as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from hbench._util.errors import HbenchError, some_of

WHERE = "__where__"
"""The column that says where the user finds each row, such as "trials.csv row 7"."""
MAX_CLASSES = 1000
MISSING = (
    r"|n ?[./]? ?a|[-+]?nan|nat|null|<(na|null|undefined|missing)>|undefined|missing( value)?|not a(vailable|pplicable)"
    r"|\\n|\[ ?\]|[-\u2013\u2014\u2212?._]+|#(n/?a( n/a)?|nv|n/d|(value|ref|div/0|null|num)!|name\?)|-?1\.#(ind|qnan)"
)
"""What BIDS, R, MATLAB, pandas, SPSS, databases, spreadsheets and people write where they have no value."""
IDENTITIES = ("subject", "group", "rater")
NOBODY = "|none|unknown"
"""These may be real classes, as of a trial without a stimulus, but they name no person and no group."""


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


def is_missing(column: str) -> pl.Expr:
    """Empty, or a word for a missing value."""
    text = pl.col(column).cast(pl.String).str.normalize("NFKC").str.strip_chars()
    words = MISSING + (NOBODY if column in IDENTITIES else "")
    is_minus = text.is_in(["-", "--", "\u2212"]) & (text == "+").any()
    return (text.str.contains(rf"(?i)^({words})\.?$") & ~is_minus).fill_null(True)


def require_filled(rows: pl.DataFrame, columns: Iterable[str]) -> None:
    for column in columns:
        if column in rows.columns and len(gaps := rows.filter(is_missing(column))):
            text = f"`{column}` is empty in {some_of(gaps[WHERE], 3)}. Fill it in, or remove the row."
            if words := _words_in(gaps[column]):
                text += f" A missing value is what {words} stands for. If that is a real name, choose another."
            raise HbenchError(text)


def with_gaps_empty(rows: pl.DataFrame, columns: Iterable[str], notes: list[str]) -> pl.DataFrame:
    """For columns that may have gaps: a word for a missing value becomes an empty cell."""
    for column in columns:
        if column in rows.columns and (words := _words_in(rows.filter(is_missing(column))[column])):
            notes.append(f"Read {words} in `{column}` as empty.")
            rows = rows.with_columns(pl.when(~is_missing(column)).then(column))
    return rows


def _words_in(gaps: pl.Series) -> str:
    return some_of(map(repr, gaps.drop_nulls().unique().sort()))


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
