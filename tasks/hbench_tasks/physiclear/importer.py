"""PhysiCLeAR: one frame of each labelled video, the one that the manifest names."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

import polars as pl
from msgspec import Struct
from PIL.Image import Image

from hbench.sdk import Imported, Manifest, Media, MediaFile, digest_of_files, frames_at, mirror, with_folds
from hbench_tasks.physiclear.labels import read_objects
from hbench_tasks.sources import naming_media, obtain, pinned_files

FOLDER = Path(__file__).parent
CONSTANTS = "constants.py"


class Choices(Struct):
    peak_frames: dict[str, int]
    slow_videos: list[str]


def import_presses(manifest: Manifest, source: Path | None) -> Imported:
    peaks = manifest.choices_as(Choices).peak_frames
    presses = pl.DataFrame({"id": list(peaks)}).with_columns(object=pl.col("id").str.replace(r"_\d+$", ""))
    key = presses.join(read_objects(_constants(source)), on="object").drop("object")
    return Imported(with_folds(key.with_columns(group="item"), manifest.folds), lambda: _media(videos(source), peaks))


def videos(source: Path | None = None) -> dict[str, Path]:
    """The labelled videos, by id."""
    pinned = {Path(name).stem: file for name, file in pinned_files(FOLDER).items() if name != CONSTANTS}
    return dict(zip(pinned, obtain(list(pinned.values()), source), strict=True))


def _constants(source: Path | None) -> Path:
    """A mirror may hold the tables as JSON instead, so that it holds no code. The key's digest checks them."""
    others = pinned_files(FOLDER)
    pinned = others.pop(CONSTANTS)
    if (root := mirror()) and (converted := (root / pinned.path).with_suffix(".json")).is_file():
        return converted
    with naming_media(others.values()):
        return obtain([pinned], source)[0]


def _media(paths: Mapping[str, Path], peaks: Mapping[str, int]) -> Media:
    files = (MediaFile(name, _bitmap(*frames_at(path, [peaks[name]])), ".bmp") for name, path in paths.items())
    return Media(digest_of_files(paths.values()), files)


def _bitmap(frame: Image) -> bytes:
    """Parquet compresses it, and that reads several times as fast as a PNG."""
    buffer = BytesIO()
    frame.save(buffer, "BMP")
    return buffer.getvalue()
