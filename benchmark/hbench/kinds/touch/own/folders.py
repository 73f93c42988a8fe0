"""A folder of images for each class, as the table that it stands for."""

from pathlib import Path

import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.kinds.reading.labels import WHERE
from hbench.kinds.reading.paths import files_under

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".ppm", ".pgm")


def rows_of_folder(folder: Path, root: Path, label: str, notes: list[str]) -> pl.DataFrame:
    """A folder inside a class's folder is a group, such as the presses of one object."""
    prefix = folder.relative_to(root) if folder.is_relative_to(root) else folder
    found = [file.relative_to(folder) for file in files_under(folder) if folder != root or file.parent != root]
    images = [file for file in found if file.suffix.lower() in SUFFIXES]
    if skipped := [file.as_posix() for file in found if file.suffix.lower() not in SUFFIXES]:
        notes.append(f"Skipped, as no images: {some_of(skipped)}.")
    if not images:
        raise HbenchError(f"{folder} has no folders of images ({', '.join(SUFFIXES)}). Make one for each class.")
    if loose := [file for file in images if len(file.parts) == 1]:
        raise HbenchError(f"In {folder}, outside any class's folder: {some_of(loose)}. Move each into one.")
    names = [(prefix / file).as_posix() for file in images]
    rows = pl.DataFrame({"file": names, WHERE: names, label: [file.parts[0] for file in images]})
    if all(len(file.parts) == 2 for file in images):
        return rows
    return rows.with_columns(group=pl.Series(["/".join(file.parts[:2]) for file in images]))
