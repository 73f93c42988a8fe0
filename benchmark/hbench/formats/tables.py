"""Tables as people really save them: CSV with any separator and encoding, spreadsheets, JSON lines, Parquet."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import mode
from typing import Any

import msgspec
import polars as pl

from hbench._util.errors import HbenchError, some_of

MAX_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 30_000_000
CELLS_AT_ONCE = 200_000
HEADER_WITHIN_ROWS = 30
SEPARATORS = ";\t,|"
"""Of two that fit as well, the earlier one wins."""
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
COLUMNAR = (".parquet", ".pq", ".arrow", ".feather")
ROW = "__row__"
"""The column that holds each row's number in the file, for messages."""

Row = tuple[int, Sequence[str]]
"""A row's number and its cells."""

WITH_POINT, WITH_COMMA = (
    f"^[-+\u2212]?(([0-9]+|[1-9][0-9]{{0,2}}([{thousands} \u00a0\u202f'][0-9]{{3}})+)([{decimal}][0-9]*)?"
    f"|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?$"
    for decimal, thousands in (".,", ",.")
)
NUMBER = f"{WITH_POINT}|{WITH_COMMA}"
CLOCK = (
    r"^(?P<date>[0-9][^,;|\t:]*[ T_])?(?:(?P<hour>[0-9]{1,2}):)?(?P<minute>[0-9]{1,2}):(?P<second>[0-9]{1,2})"
    r"(?:[.,](?P<fraction>[0-9]+)|:(?P<milli>[0-9]+))? ?(?P<half>[AaPp][Mm])? ?(?:Z|[A-Z]{3,4}|[-+][0-9:]{2,5})?$"
)
VALUE = re.compile(f"{NUMBER}|{CLOCK}|^(?i:nan|-?inf|n/?a|null)$")
UNIT = re.compile(r"[(\[].*[)\]]|[mµun]?[sgv]|sec|m/s.*|-?", re.IGNORECASE)
UNNAMED = "column {}"


class MissingColumnsError(HbenchError):
    """The caller may know a remedy."""


def read_table(
    path: Path,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    unpackers: Mapping[str, Callable[[Any], str]] | None = None,
) -> pl.DataFrame:
    """Every column as trimmed text, empty cells as null, and the row numbers in `ROW`.

    The header is the first row that names all `required` columns. Those and the `optional` ones match in any
    letter case; other columns keep their spelling. If none is required, the table is one of numbers, as a logger
    writes it. Its header is then the row above them, and without one its columns are `UNNAMED`.
    `unpackers` turn the recordings that some columns of a Parquet or Arrow file embed into text.
    """
    if not path.is_file():
        raise HbenchError(f"The table {path} does not exist. Check the path.")
    if path.suffix.lower() in COLUMNAR:
        return _columnar(path, required, optional, unpackers or {})
    return _frame(path, *(_by_names(path, required, optional) if required else _above_numbers(path)))


def _by_names(path: Path, required: Sequence[str], optional: Sequence[str]) -> tuple[list[str], Iterator[Row]]:
    closest: list[str] = []
    known = {*required, *optional}
    for _, first, rest in _readings(path, SEPARATORS):
        for index, (_, row) in enumerate(first):
            names = [cell.strip().lower() for cell in row]
            if set(required) <= set(names):
                header = [name if name in known else cell.strip() for name, cell in zip(names, row, strict=True)]
                return header, chain(first[index + 1 :], rest)
            closest = max(closest, names, key=lambda found: (len(set(found) & set(required)), len(found)))
    raise _lacking(path, required, closest)


def _lacking(path: Path, required: Sequence[str], found: Sequence[str]) -> HbenchError:
    return MissingColumnsError(
        f"{path} needs a header row with the columns {', '.join(required)}; it lacks "
        f"{', '.join(name for name in required if name not in found)}. "
        f"Found: {some_of((repr(name[:40]) for name in found), 8) or 'nothing'}."
    )


def _columnar(
    path: Path, required: Sequence[str], optional: Sequence[str], unpackers: Mapping[str, Callable[[Any], str]]
) -> pl.DataFrame:
    """The limits are on the text, since such a file is compressed, and may embed recordings."""
    from hbench.formats.columnar import text_batches

    known, parts, cells, size = {*required, *optional}, [], 0, 0.0
    for part in text_batches(path, required, unpackers):
        if lacking := set(required) - {name.strip().lower() for name in part.columns}:
            raise _lacking(path, required, [name for name in map(str.lower, part.columns) if name not in lacking])
        check_cells(path, cells := cells + part.height * part.width)
        if (size := size + part.estimated_size()) > MAX_UNPACKED_BYTES:
            raise HbenchError(f"The table {path} holds over {MAX_UNPACKED_BYTES // 10**9} GB of text, the limit.")
        parts.append(part.select(pl.all().str.strip_chars().replace("", None)))
    if not cells:
        raise HbenchError(f"{path} has a header and no rows.")
    table = pl.concat(parts, rechunk=True)
    header = [name.lower() if name.lower() in known else name for name in map(str.strip, table.columns)]
    table = table.select(pl.nth(index).alias(name) for name, index in _named(path, header).items())
    numbered = table.with_columns(pl.int_range(1, pl.len() + 1).alias(ROW))
    return numbered.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null()))


def _above_numbers(path: Path) -> tuple[list[str], Iterator[Row]]:
    options = []
    for separator, first, rest in _readings(path, SEPARATORS + " "):
        rows = [row for row in first if "".join(row[1]).strip()]
        cells = [[cell.strip() for cell in row] for _, row in rows]
        values = [frozenset(index for index, cell in enumerate(row) if VALUE.search(cell)) for row in cells]
        widths = [max(index for index, cell in enumerate(row, 1) if cell) for row in cells]
        if not any(values):
            continue
        usual = mode(filter(None, reversed(values)))
        start = next(index for index, found in enumerate(values) if found >= usual)
        width = mode(widths[start:])
        # Faulty samples at the top are kept, to be named. A note such as "rate,1000" is no sample.
        while start and len(cells[start - 1]) > max(usual) and _is_sample(cells[start - 1], values[start - 1], usual):
            start -= 1
        top = start - 1
        if top > 0 and widths[top - 1] >= width and all(map(UNIT.fullmatch, cells[top])):
            top -= 1
        named = top >= 0 and (widths[top] == width if separator == " " else widths[top] >= width)
        header = cells[top] if named else [UNNAMED.format(number + 1) for number in range(width)]
        # Under the wrong separator, fewer cells are numbers, or the header does not fit the rows.
        share = sum(len(found) / size for found, size in zip(values[start:], widths[start:], strict=True))
        options.append(((named, share, width, len(header)), header, chain(rows[start:], rest)))
    if not options:
        raise HbenchError(f"{path} has no rows of numbers near its top. Save one sample a row, under one header row.")
    return max(options, key=lambda option: option[0])[1:]


def _is_sample(cells: list[str], values: frozenset[int], usual: frozenset[int]) -> bool:
    return bool(values) and (min(usual) in values or not cells[min(usual)] or 2 * len(values & usual) > len(usual))


def _readings(path: Path, separators: str) -> Iterator[tuple[str, list[Row], Iterator[Row]]]:
    """Each way to read the file: its separator, the rows among which its header must be, and the rest."""
    if path.stat().st_size > MAX_BYTES:
        raise HbenchError(f"The table {path} is larger than {MAX_BYTES // 10**6} MB, which is the limit.")
    if path.suffix.lower() in SPREADSHEETS or path.suffix.lower() in (".jsonl", ".ndjson"):
        for rows in _sheets(path) if path.suffix.lower() in SPREADSHEETS else [_json_lines(path)]:
            yield "", list(islice(rows, HEADER_WITHIN_ROWS)), rows
        return
    content = read_text(path).encode()
    for separator in separators:
        first: list[Row] = []
        # Quotes look wrong under the wrong separator. Under the right one, the fault comes up again in the rest.
        with suppress(HbenchError):
            first.extend(islice(_records(path, content, separator), HEADER_WITHIN_ROWS))
        yield separator, first, islice(_records(path, content, separator), len(first), None)


def _records(path: Path, content: bytes, separator: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    number = 0
    try:
        # Strict, because a quote that is never closed would otherwise swallow the rows after it.
        for number, row in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1):
            yield number, row
    except csv.Error as error:
        raise HbenchError(
            f"Row {number + 1} of {path} cannot be read ({error}). A cell that begins with a quote must end with "
            "one, and a quote inside it is written twice."
        ) from None


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    # By our order and not by the library's score, which takes some UTF-8 for cp1252.
    decoded = next((match for name in ENCODINGS for match in matches if name in match.could_be_from_charset), None)
    if decoded is None:
        raise HbenchError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return str(decoded).removeprefix("\ufeff")


def _sheets(path: Path) -> Iterator[Iterator[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_path(path)
        for name in workbook.sheet_names:
            cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            yield enumerate(([as_text(cell) for cell in row] for row in cells), 1)
    except CalamineError as error:
        raise HbenchError(f"{path} cannot be read as a spreadsheet ({error}). Save it again, or as CSV.") from None


def _json_lines(path: Path) -> Iterator[Row]:
    try:
        records = msgspec.json.Decoder(dict[str, object]).decode_lines(read_text(path))
    except (msgspec.DecodeError, RecursionError) as error:
        raise HbenchError(f"{path} is not one JSON object a line ({error}).") from None
    names = list(dict.fromkeys(chain.from_iterable(records)))
    return enumerate(chain([names], ([as_text(record.get(name)) for name in names] for record in records)))


def as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, list) and all(isinstance(part, str | None) for part in cell):
        return msgspec.json.encode(cell).decode() if cell else ""
    return "" if cell is None else str(cell)


def _named(path: Path, header: list[str]) -> dict[str, int]:
    named = {name: index for index, name in enumerate(header) if name and name != ROW}
    if repeated := {name for index, name in enumerate(header) if named.get(name, index) != index}:
        raise HbenchError(f"{path} has two columns called {some_of(repeated)}. Rename or remove one.")
    return named


def check_cells(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise HbenchError(f"The table {path} has more than {MAX_CELLS:,} cells, which is the limit.")


def _frame(path: Path, header: list[str], rows: Iterator[Row]) -> pl.DataFrame:
    """The columns that `header` names, without the empty rows."""
    named = _named(path, header)
    width = max(named.values()) + 1
    filled = ((number, row) for number, row in rows if "".join(row).strip())
    parts, cells = [], 0
    while part := list(islice(filled, max(1, CELLS_AT_ONCE // width))):
        check_cells(path, cells := cells + len(part) * width)
        for number, row in part:
            if len(row) > width and "".join(row[width:]).strip():
                raise HbenchError(
                    f"Row {number} of {path} has more cells than the header. Put quotes around text that holds "
                    "the separator, or give the column a name."
                )
        # The header goes first, so that no column is missing where all rows are short.
        columns = list(islice(zip_longest(header, *(row for _, row in part), fillvalue=""), width))
        texts = {name: columns[index][1:] for name, index in named.items()}
        parts.append(
            pl.DataFrame(texts, dict.fromkeys(named, pl.String))
            .select(pl.all().str.strip_chars().replace("", None))
            .with_columns(pl.Series(ROW, [number for number, _ in part]))
        )
    if not parts:
        raise HbenchError(f"{path} has a header and no rows.")
    return pl.concat(parts, rechunk=True)
