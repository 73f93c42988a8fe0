"""A folder of images for each class, as the table that it stands for."""

from pathlib import Path, PurePosixPath

import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.kinds.reading.labels import WHERE
from hbench.kinds.reading.layout import split_in
from hbench.kinds.reading.paths import files_under
from hbench.kinds.reading.source import Source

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
    if all(split_in(f"{file.parts[0]}/") for file in images):
        raise HbenchError(
            f"The folders in {folder} are splits, not classes. In task.toml, write `dataset` for `folder`."
        )
    names = [(prefix / file).as_posix() for file in images]
    rows = pl.DataFrame({"file": names, WHERE: names, label: [file.parts[0] for file in images]})
    if all(len(file.parts) == 2 for file in images):
        return rows
    return rows.with_columns(group=pl.Series(["/".join(file.parts[:2]) for file in images]))


def rows_of_data_set(source: Source, labels: list[str]) -> pl.DataFrame:
    """The same, with or without a folder for each split above the classes."""
    images = {name: split for name, split in source.names.items() if name.lower().endswith(SUFFIXES) and "/" in name}
    if not images or len(labels) > 1:
        return source.rows([])  # Which says that a table is needed.
    rows = []
    for name, stated in images.items():
        folders, split = PurePosixPath(name).parts[:-1], split_in(name)
        if not (below := folders[folders.index(split) + 1 :] if split else folders):
            raise HbenchError(f"{name} is outside any class's folder. Move it into one, or add a metadata.csv.")
        rows.append((name, name, stated or split, below))
    # Folders that hold everything, such as data/, are no classes.
    while len({below[0] for *_, below in rows}) == 1 and all(len(below) > 1 for *_, below in rows):
        rows = [(*row[:3], row[3][1:]) for row in rows]
    source.fetch(list(images))
    table = pl.DataFrame(
        [(*row, below[0], "/".join(below[:2]) if below[1:] else None) for *row, below in rows],
        dict.fromkeys(["file", WHERE, "split", labels[0], "group"], pl.String),
        orient="row",
    )
    table = table.drop(name for name in ("split", "group") if not table[name].count())
    return table.with_columns(group=pl.coalesce("group", "file")) if "group" in table.columns else table
