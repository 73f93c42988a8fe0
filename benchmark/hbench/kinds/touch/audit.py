"""What could flatter a touch score: one large class, or objects and pictures that cross a fold."""

from collections.abc import Iterator

import polars as pl

from hbench._util.errors import some_of
from hbench.core.manifest import Finding
from hbench.core.task import AnswerKey
from hbench.data.folds import fold_names
from hbench.data.store import TaskData
from hbench.kinds.findings import copies_across_folds, fold_sizes, majority_classes, on_both_sides
from hbench.kinds.touch.duplicates import find_copies
from hbench.kinds.touch.images import read_image


def of_key(key: AnswerKey) -> Iterator[Finding]:
    table, tracks = key.table, key.manifest.tracks
    yield fold_sizes(table, "id", "image")
    yield from majority_classes(key)
    units = list(dict.fromkeys(track.unit for track in tracks))
    if not any((table[unit] == table["group"]).all() for unit in units):
        units.append("group")
    # A task that only tests has no second side.
    if any((table[fold] != "test").any() for fold in fold_names(table)):
        yield from (on_both_sides(table, unit) for unit in units)
    for track in tracks:
        spread = table.drop_nulls(track.name).group_by(track.name).agg(pl.col("group").n_unique())
        if len(lone := spread.filter(pl.col("group") == 1)[track.name].sort()):
            yield Finding(
                topic="classes",
                text=f"{track.name}: one group alone has {some_of(lone)}, so its score rests on that group.",
                figures={track.name: len(lone)},
            )


def of_media(frozen: TaskData) -> Iterator[Finding]:
    media, table = frozen.open_media(), frozen.key.table
    groups = dict(table.select("id", "group").iter_rows())
    images = ((name, read_image(media, name)) for name in media.index["id"] if name in groups)
    yield from copies_across_folds(table, find_copies(images, groups), "image", "equal, rescaled or re-encoded")
