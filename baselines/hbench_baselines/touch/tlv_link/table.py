"""A training table: `touch` and `text`, with an optional `vision` and `item`. Paths are relative to the table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from PIL.Image import Image

from hbench import HbenchError, TouchPair
from hbench.sdk import ROW, decode_image, read_table, with_progress
from hbench_baselines.feature_cache import digest_of


@dataclass(frozen=True)
class _Row:
    touch: Path
    text: str
    vision: Path | None
    item: str


class Table:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        cells = read_table(path, required=["touch", "text"], optional=["vision", "item"]).iter_rows(named=True)
        self._rows = [_checked(path, row, place) for place, row in enumerate(cells)]
        self.pairs = [
            TouchPair(_loader(row.touch), row.text, row.item, _loader(row.vision) if row.vision else None)
            for row in self._rows
        ]

    @cached_property
    def digest(self) -> str:
        """Of the content of the images and texts, so that a table may be moved, renamed or saved anew."""
        rows = with_progress(self._rows, f"Reading {self.name}")
        return digest_of(*(digest_of(row.touch, row.text, row.vision or "", row.item) for row in rows))


def _checked(table: Path, cells: dict[str, str | None], place: int) -> _Row:
    where = f"Row {cells[ROW]} of {table}"

    def file(name: str) -> Path:
        path = table.absolute().parent / name.replace("\\", "/")
        if not path.is_file():
            raise HbenchError(f"{where} names {name}, but {path} does not exist. Paths are relative to the table.")
        return path

    touch, text, vision = cells["touch"], cells["text"], cells.get("vision")
    if not (touch and text):
        raise HbenchError(f"{where} has no {'text' if touch else 'touch image'}. Fill it in, or remove the row.")
    return _Row(file(touch), text, file(vision) if vision else None, cells.get("item") or f"#{place}")


def _loader(path: Path) -> Callable[[], Image]:
    return lambda: decode_image(path.read_bytes(), str(path))
