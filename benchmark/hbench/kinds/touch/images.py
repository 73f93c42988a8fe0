"""Frozen images as a model gets them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl
from PIL.Image import Image

from hbench._util.shuffling import opaque
from hbench._util.threads import one_ahead
from hbench.core.inputs import TouchPair
from hbench.data.media_table import MediaTable
from hbench.formats.images import decode_image

IMAGE_BATCH = 64


@dataclass(frozen=True)
class StoredImage:
    """As the standard head gets an image, since it seldom needs the pixels again."""

    digest: str
    load: Callable[[], Image]


def stored(media: MediaTable, ids: Iterable[str]) -> list[StoredImage]:
    return [StoredImage(media.rates_and_digests[name][1], partial(read_image, media, name)) for name in ids]


def read_image(media: MediaTable, name: str) -> Image:
    return decode_image(media.read(name), name)


def decoded(media: MediaTable, batches: Sequence[list[str]]) -> Iterator[tuple[list[str], list[Image]]]:
    """Each batch with its images. Files are read in their stored order, and only the decoding is spread out."""
    files = ([(media.read(name), name) for name in batch] for batch in batches)
    return zip(batches, one_ahead(lambda file: decode_image(*file), files), strict=True)


def pairs_of(media: MediaTable, rows: pl.DataFrame) -> list[TouchPair]:
    return [
        TouchPair(
            partial(read_image, media, row["id"]),
            row["text"],
            opaque("unit", row["group"]),
            partial(read_image, media, row["vision"]) if row.get("vision") else None,
        )
        for row in rows.drop_nulls("text").iter_rows(named=True)
    ]
