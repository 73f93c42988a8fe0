"""Tables as people really save them: CSV with any separator and encoding, spreadsheets, JSON lines."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import msgspec
import polars as pl

from hbench.errors import HbenchError, some_of

MAX_BYTES = 500_000_000
HEADER_WITHIN_ROWS = 30
SEPARATORS = ",;\t|"
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
ROW = "__row__"
"""The column that holds each row's number in the file, for messages."""

Rows = Iterable[Sequence[str]]


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> pl.DataFrame:
    """Every column as trimmed text, empty cells as null, and the row numbers in `ROW`.

    The header is the first row that names all `required` columns. Those and the `optional` ones match in any
    letter case; other columns keep their spelling.
    """
    if not path.is_file():
        raise HbenchError(f"The table {path} does not exist. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise HbenchError(f"The table {path} is larger than {MAX_BYTES // 10**6} MB, which is the limit.")
    closest: list[str] = []
    try:
        for reading in _readings(path):
            rows = enumerate(reading, start=1)
            for _, row in islice(rows, HEADER_WITHIN_ROWS):
                names = [cell.strip().lower() for cell in row]
                if set(required) <= set(names):
                    known = {*required, *optional}
                    header = [
                        name if name in known else cell.strip() for name, cell in zip(names, row, strict=True)
                    ]
                    return _frame(path, header, rows)
                closest = max(closest, names, key=lambda found: (len(set(found) & set(required)), len(found)))
    except csv.Error as error:
        raise HbenchError(
            f"{path} is not a valid table ({error}). Look for a quote that is not closed."
        ) from None
    raise HbenchError(
        f"{path} needs a header row with the columns {', '.join(required)}; it lacks "
        f"{', '.join(name for name in required if name not in closest)}. "
        f"Found: {some_of((name[:40] for name in closest), 8) or 'nothing'}."
    )


def _readings(path: Path) -> Iterator[Rows]:
    """Each way to read the file. The one that shows the required columns is the right one."""
    if path.suffix.lower() in SPREADSHEETS:
        yield from _sheets(path)
    elif path.suffix.lower() in (".jsonl", ".ndjson"):
        yield _json_lines(path)
    else:
        text = read_text(path)
        for separator in SEPARATORS:
            yield csv.reader(
                io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=False
            )


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "utf_32", "cp1252"]
    decoded = from_bytes(path.read_bytes(), cp_isolation=encodings, threshold=1.0).best()
    if decoded is None:
        raise HbenchError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return str(decoded)


def _sheets(path: Path) -> Iterator[Rows]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_path(path)
        for name in workbook.sheet_names:
            cells = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            yield ([as_text(cell) for cell in row] for row in cells)
    except CalamineError as error:
        raise HbenchError(
            f"{path} cannot be read as a spreadsheet ({error}). Save it again, or as CSV."
        ) from None


def _json_lines(path: Path) -> Rows:
    try:
        records = msgspec.json.Decoder(dict[str, object]).decode_lines(read_text(path))
    except msgspec.DecodeError as error:
        raise HbenchError(f"{path} is not one JSON object a line ({error}).") from None
    names = list(dict.fromkeys(chain.from_iterable(records)))
    return [names, *([as_text(record.get(name)) for name in names] for record in records)]


def as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def _frame(path: Path, header: list[str], rows: Iterable[tuple[int, Sequence[str]]]) -> pl.DataFrame:
    named = {name: index for index, name in enumerate(header) if name}
    if repeated := {name for index, name in enumerate(header) if name and named[name] != index}:
        raise HbenchError(f"{path} has two columns called {some_of(repeated)}. Rename or remove one.")
    columns: dict[str, list[str | None]] = {name: [] for name in named}
    numbers = []
    for number, row in rows:
        cells = [cell.strip() or None for cell in row] + [None] * (len(header) - len(row))
        if any(cells[max(named.values()) + 1 :]):
            raise HbenchError(
                f"Row {number} of {path} has more cells than the header. Put quotes around text that holds the "
                "separator."
            )
        if any(cells):
            numbers.append(number)
            for name, index in named.items():
                columns[name].append(cells[index])
    if not numbers:
        raise HbenchError(f"{path} has a header and no rows.")
    return pl.DataFrame(columns, schema=dict.fromkeys(named, pl.String)).with_columns(pl.Series(ROW, numbers))
