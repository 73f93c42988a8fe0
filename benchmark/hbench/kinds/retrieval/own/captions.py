"""A lab's rows, with one caption in each."""

from contextlib import suppress

import msgspec
import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench._util.wording import counted
from hbench.kinds.reading.labels import WHERE, is_missing

OF_A_CAPTION = ("text", "category", "rater")


def one_caption_each(rows: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """A list of captions gives a row for each. Empty ones are left out."""
    if rows["text"].str.starts_with("[").any():
        rows = _spread(rows)
    empty, kept = rows.filter(is_missing("text")), rows.filter(~is_missing("text"))
    if kept.is_empty():
        raise HbenchError(f"`text` is empty in every row, from {rows[WHERE][0]} on. Name the captions in `columns`.")
    if len(empty):
        places = some_of(empty[WHERE].unique(maintain_order=True), 3)
        lost = len(set(empty["file"].drop_nulls()) - set(kept["file"]))
        signals = f", and with them {counted(lost, 'signal')} that had no other" if lost else ""
        notes.append(f"Left out {counted(len(empty), 'empty caption')} of {len(rows):,} ({places}){signals}.")
    return kept


def _spread(rows: pl.DataFrame) -> pl.DataFrame:
    """Categories and raters may be lists too, with an item for each caption."""
    columns = [column for column in OF_A_CAPTION if column in rows.columns]
    lists: dict[str, list[list[str | None]]] = {column: [] for column in columns}
    for where, *cells in rows.select(WHERE, *columns).iter_rows():
        count = len(_items(cells[0]))
        for column, items in zip(columns, map(_items, cells), strict=True):
            if len(items) not in (1, count):
                raise HbenchError(
                    f"{where} has {count} in `text` and {len(items)} in `{column}`. Give each caption one."
                )
            lists[column].append(items * count if len(items) == 1 else items)
    spread = rows.with_columns(pl.Series(column, lists[column], pl.List(pl.String)) for column in columns)
    return spread.explode(columns).with_columns(
        pl.col(columns).str.strip_chars().str.normalize("NFC").replace("", None)
    )


def _items(cell: str | None) -> list[str | None]:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(cell or "", type=list[str | None]) or [None]
    return [cell]
