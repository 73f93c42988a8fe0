"""Frozen images as a model gets them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import polars as pl
from PIL.Image import Image

from hbench.data.media_table import MediaTable
from hbench.inputs import TouchPair
from hbench.media.images import decode_image
from hbench.shuffling import opaque


def read_image(media: MediaTable, name: str) -> Image:
    return decode_image(media.read(name), name)


def decoded(media: MediaTable, batches: Sequence[list[str]]) -> Iterator[tuple[list[str], list[Image]]]:
    """Each batch with its images. The next one is decoded while the model works on this one."""

    def decode(batch: list[str]) -> list[Image]:
        return [read_image(media, name) for name in batch]

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(decode, batches[0])
        for batch, following in zip(batches, [*batches[1:], []], strict=True):
            images = coming.result()
            coming = pool.submit(decode, following)
            yield batch, images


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
