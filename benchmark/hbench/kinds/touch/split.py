"""Tactile images of one side of a fold, for training outside hbench."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import Any

from PIL import Image

from hbench.core.inputs import TouchPair
from hbench.data.media_table import MediaTable
from hbench.formats.images import decode_image, encode_png
from hbench.kinds.outside.split import ClassSplit
from hbench.kinds.touch.images import pairs_of, read_image


@dataclass(frozen=True)
class Images(Sequence[Image.Image]):
    """Each is decoded when it is asked for, so that any number fit in memory."""

    media: MediaTable
    ids: list[str]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [read_image(self.media, name) for name in self.ids[index]]
        return read_image(self.media, self.ids[index])


class TouchSplit(ClassSplit):
    @cached_property
    def ids(self) -> list[str]:
        """In the stored order, which is a shuffle too, and far quicker to read."""
        return [name for batch in self._media.batches(self._rows["id"], len(self._rows) + 1) for name in batch]

    @property
    def images(self) -> Images:
        return Images(self._media, self.ids)

    @cached_property
    def pairs(self) -> list[TouchPair]:
        """As a model's `fit` gets them: only the images that have a description."""
        return pairs_of(self._media, self._rows) if "text" in self._rows.columns else []

    @property
    def prompts(self) -> dict[str, list[str]]:
        """By track, the templates in which {} stands for a class's name."""
        return {track.name: list(track.prompts) for track in self._data.key.manifest.tracks}

    def _features(self, datasets: Any) -> dict[str, Any]:
        return super()._features(datasets) | {column: datasets.Image() for column in self._pictures}

    def _records(self) -> Iterator[dict[str, Any]]:
        for record in self._with_class_numbers(self.table).iter_rows(named=True):
            yield record | {column: self._file(record[source]) for column, source in self._pictures.items()}

    @cached_property
    def _pictures(self) -> dict[str, str]:
        return {"image": "id"} | ({"vision": "vision"} if "vision" in self._rows.columns else {})

    def _file(self, name: str | None) -> dict[str, Any] | None:
        """Any image that `datasets` would not decode to the pixels that a model gets here is saved as those."""
        if name is None:
            return None
        image = Image.open(BytesIO(content := self._media.read(name)))
        is_plain = image.mode == "RGB" and not image.has_transparency_data
        return {"bytes": content if is_plain else encode_png(decode_image(content, name)), "path": None}
