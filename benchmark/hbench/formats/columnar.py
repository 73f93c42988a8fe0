"""Parquet and Arrow files as text cells, with the names that `datasets` keeps for its class numbers."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from hbench._util.errors import HbenchError

Unpackers = Mapping[str, Callable[[Any], str]]
"""By a column's name in lower case: what turns a recording that is embedded in a cell into text."""

ROWS_AT_ONCE, RECORDINGS_AT_ONCE = 4096, 16


def recording_columns(path: Path) -> list[str]:
    """Those of audio or images, as `datasets` stores them."""
    with _opened(path) as (schema, _):
        return [
            field.name
            for field in schema
            if pa.types.is_struct(field.type) and {"bytes", "array"} & {part.name for part in field.type}
        ]


def text_batches(path: Path, needed: Collection[str], unpackers: Unpackers) -> Iterator[pl.DataFrame]:
    """A list of texts is given as JSON. Any other nested column is not read, and its cells name its type."""
    with _opened(path) as (schema, batches):
        if len(set(schema.names)) < len(schema.names):
            raise HbenchError(f"{path} has two columns of one name. Rename or remove one.")
        # pandas saves the row numbers of a filtered frame.
        fields = [f for f in schema if not (f.name.startswith("__index_level_") and pa.types.is_integer(f.type))]
        nested = {field.name: field.type for field in fields if not _is_text(field.type)}
        unpack = {name: unpackers[key] for name in nested if (key := name.strip().lower()) in unpackers}
        unread = {name: kind for name, kind in nested.items() if name not in unpack}
        for name in (name for name in unread if name.strip().lower() in needed):
            raise HbenchError(f"In {path}, `{name}` holds {unread[name]}. Give each cell one text or number.")
        classes = _class_names(schema)
        for batch in batches([f.name for f in fields if f.name not in unread], bool(unpack)):
            cells: dict[str, pl.Series] = {}
            for name in (field.name for field in fields):
                if name in unread:
                    cells[name] = pl.repeat("<nested>", len(batch), eager=True)
                elif name in unpack:
                    recordings = (cell.as_py() for cell in batch[name])  # A whole batch of them may not fit in memory.
                    cells[name] = pl.Series(
                        [unpack[name](cell) if cell else None for cell in recordings], dtype=pl.String
                    )
                else:
                    cells[name] = _text(pl.Series(batch[name]), classes.get(name))
            yield pl.DataFrame(cells)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Callable[[list[str], bool], Iterator[Any]]]]:
    """The schema, and a function that reads some columns, in small batches if they are heavy."""
    try:
        with pa.memory_map(str(path)) as file:
            start = file.read_at(6, 0)
            if path.suffix.lower() in (".parquet", ".pq"):
                parquet = pq.ParquetFile(file)
                yield (
                    parquet.schema_arrow,
                    lambda names, heavy: parquet.iter_batches(
                        RECORDINGS_AT_ONCE if heavy else ROWS_AT_ONCE, columns=names, use_threads=False
                    ),
                )
            elif start == b"ARROW1":
                arrow = pa.ipc.open_file(file)
                yield arrow.schema, lambda *_: map(arrow.get_batch, range(arrow.num_record_batches))
            else:
                stream = pa.ipc.open_stream(file)
                yield stream.schema, lambda *_: iter(stream)
    except (pa.ArrowException, OSError, UnicodeError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise HbenchError(f"{path} cannot be read as Parquet or Arrow ({cause}). Save it again, or as CSV.") from None


def _is_text(kind: Any) -> bool:
    types = pa.types
    if types.is_list(kind) or types.is_large_list(kind):
        return kind.value_type in (pa.string(), pa.large_string(), pa.string_view())
    is_binary = types.is_binary(kind) or types.is_large_binary(kind) or types.is_binary_view(kind)
    return not (is_binary or types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType))


def _class_names(schema: Any) -> dict[str, list[str]]:
    try:
        features = msgspec.json.decode((schema.metadata or {})[b"huggingface"])["info"]["features"]
        labels = {name: f for name, f in features.items() if isinstance(f, dict) and f.get("_type") == "ClassLabel"}
        return {name: list(map(str, label["names"])) for name, label in labels.items()}
    except (LookupError, TypeError, AttributeError, msgspec.DecodeError):
        return {}


def _text(column: pl.Series, classes: list[str] | None) -> pl.Series:
    """As a spreadsheet's cells are read: a whole number has no decimals."""
    if classes and column.dtype.is_integer():
        return column.replace_strict({-1: None} | dict(enumerate(classes)), return_dtype=pl.String)
    if column.dtype == pl.List:
        return pl.Series(
            [msgspec.json.encode(cell).decode() if cell else None for cell in column.to_list()], dtype=pl.String
        )
    if column.dtype == pl.Duration:
        column = column.dt.total_nanoseconds() / 1e9
    text = column.cast(pl.String)
    if column.dtype.is_float():
        return text.str.strip_suffix(".0").replace("NaN", None)
    return text.str.to_titlecase() if column.dtype == pl.Boolean else text
