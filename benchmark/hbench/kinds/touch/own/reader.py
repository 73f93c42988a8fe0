"""A lab's tactile images as a task, from a table or from a folder for each class."""

import re
from pathlib import Path

import polars as pl
from PIL.Image import Image

from hbench._util.errors import HbenchError, unknown_name
from hbench.core.manifest import Fold, Track
from hbench.core.task import Media, MediaFile
from hbench.formats.images import decode_image
from hbench.kinds.reading.dataset import Dataset, Remarks, digest_of_named, readable
from hbench.kinds.reading.embedded import path_of
from hbench.kinds.reading.lab_split import without_skipped
from hbench.kinds.reading.labels import WHERE, classes_of, folded, one_spelling, require_filled, with_gaps_empty
from hbench.kinds.reading.paths import check_sizes, named_path
from hbench.kinds.reading.rows import note_unused, places_of, require_one, with_files_found
from hbench.kinds.reading.slips import possible_slips, require_classes
from hbench.kinds.reading.source import Source
from hbench.kinds.reading.splitting import Copies, draw_folds, groups_of, with_groups
from hbench.kinds.touch.own.folders import rows_of_data_set, rows_of_folder
from hbench.kinds.touch.own.spec import TouchSpec

OPTIONAL = ("group", "text", "vision")
RESERVED = re.compile(r"file|group|text|vision|id|image|truth|count|len|fold(_.*)?|__.*|.*[@*^].*|")
PROMPTS = ["a tactile image of {}."]
NEARLY_BLACK = 16


def files(spec: TouchSpec, root: Path) -> list[Path]:
    source = _source(spec, root)
    if source and source.tables:
        return source.files()
    rows, root = _rows(spec, root, [])
    return [*(source.card() if source else ()), *check_sizes([root / name for name in rows["file"]])]


def read(spec: TouchSpec, root: Path) -> Dataset:
    notes: list[str] = []
    labels, (rows, root) = _labels(spec), _rows(spec, root, notes)
    unit = "group" if "group" in rows.columns else "image"
    rows = with_groups(spec, rows, notes)
    if len(labels) == 1:
        require_filled(rows, labels)
    rows = with_gaps_empty(rows, labels, notes)
    for label in labels:
        rows = one_spelling(rows, [label], notes)
        require_one(rows, label, ". Give it one.")
    if len(repeats := rows.filter(~pl.col("file").is_first_distinct())):
        notes.append(f"{len(repeats):,} rows name an image again, from {repeats[WHERE][0]} on. Each counts once.")
    every_row = rows  # An image that is named again may be on another side of the lab's split.
    rows = _with_texts(rows.unique("file", keep="first", maintain_order=True), spec, labels)
    prompts = _prompts(spec, labels)
    tracks = [Track(name=name, unit=unit, classes=classes_of(rows, name), prompts=prompts[name]) for name in labels]
    for name in labels:
        if rows.drop_nulls(name)["group"].n_unique() < 2:
            raise HbenchError(f"Too few groups: one has all the labels of `{name}`. An interval needs two.")
    kept = [*labels, *(name for name in OPTIONAL if name in rows.columns and rows[name].count())]
    key = rows.select(*kept, **dict.fromkeys({"id", unit} - {"group"}, pl.col("file")))
    places, groups = _places(rows), groups_of(rows)
    brightest = 0

    def image(name: str) -> Image:
        nonlocal brightest
        decoded = decode_image(path_of(root, name).read_bytes(), places[name])
        if brightest <= NEARLY_BLACK and name in groups:
            brightest = max(brightest, max(decoded.tobytes()))
        return decoded

    def copies() -> Copies:
        from hbench.kinds.touch.duplicates import find_copies

        found = find_copies((pair for pair in readable(places, image) if pair[0] in groups), groups)
        if brightest <= NEARLY_BLACK:
            raise HbenchError(
                f"Every image is nearly black: the brightest value is {brightest} of 255. That happens when 8 to 12 "
                "bits are saved in a 16-bit file. Scale the images to the full range of their files."
            )
        return found

    def check(remarks: Remarks) -> list[Fold]:
        for label in labels:
            require_classes(spec, rows, label, "Then bin them into a few classes in the table.")
            remarks.refusals.extend(possible_slips(spec, rows, label))
        return draw_folds(spec, every_row, copies, {name: pl.col(name).is_not_null() for name in labels}, remarks)

    def media() -> Media:
        frozen = (MediaFile(name, path_of(root, name).read_bytes(), Path(name).suffix.lower()) for name in places)
        return Media(digest_of_named({name: path_of(root, name) for name in places}), frozen)

    return Dataset(key, tracks, media, check, notes)


def _labels(spec: TouchSpec) -> list[str]:
    labels = list(dict.fromkeys(label.strip().lower() for label in spec.labels))
    if spec.folder and len(labels) > 1:
        raise HbenchError("Folders give an image one label. For several `labels`, write a table.")
    for label in filter(RESERVED.fullmatch, labels):
        raise HbenchError(
            f"{label!r} in `labels` is a name that hbench keeps. Choose another, and map it in `columns`."
        )
    return labels


def _source(spec: TouchSpec, root: Path) -> Source | None:
    return None if spec.folder else Source(spec, root, ["file", *_labels(spec)], [*OPTIONAL, "split"])


def _rows(spec: TouchSpec, root: Path, notes: list[str]) -> tuple[pl.DataFrame, Path]:
    """With the folder that their paths start from."""
    labels, source = _labels(spec), _source(spec, root)
    if source is None:
        return rows_of_folder(named_path(root, "folder", spec.folder), root, labels[0], notes), root
    if not source.tables:
        return without_skipped(spec, rows_of_data_set(source, labels), notes), source.root
    rows, root = without_skipped(spec, source.rows(notes), notes), source.root
    note_unused(rows, ["file", *labels, *OPTIONAL, "split"], notes)
    rows = with_files_found(with_gaps_empty(rows, ["text", "vision"], notes), "file", root)
    return with_files_found(rows, "vision", root) if "vision" in rows.columns else rows, root


def _places(rows: pl.DataFrame) -> dict[str, str]:
    return (places_of(rows, "vision") if "vision" in rows.columns else {}) | places_of(rows)


def _prompts(spec: TouchSpec, labels: list[str]) -> dict[str, list[str]]:
    if isinstance(spec.prompts, list):
        return dict.fromkeys(labels, spec.prompts)
    given = {name.lower(): prompts for name, prompts in spec.prompts.items()}
    for name in given.keys() - labels:
        raise unknown_name("track for `prompts` called", name, labels)
    return dict.fromkeys(labels, PROMPTS) | given


def _with_texts(rows: pl.DataFrame, spec: TouchSpec, labels: list[str]) -> pl.DataFrame:
    """A row without a description of its own gets those of its classes."""
    if not spec.text:
        return rows
    classes = {name: folded(name) for label in labels for name in rows[label].drop_nulls().unique().sort()}
    for name in spec.text:
        if folded(name) not in classes.values():
            raise unknown_name("class for `text` called", name, classes)
    given = {folded(name): text for name, text in spec.text.items()}
    texts = {name: given.get(plain) for name, plain in classes.items()}
    parts = [pl.col(label).replace_strict(texts, default=None, return_dtype=pl.String) for label in labels]
    by_class = pl.concat_str(parts, separator=" ", ignore_nulls=True).replace("", None)
    return rows.with_columns(text=pl.coalesce("text", by_class) if "text" in rows.columns else by_class)
