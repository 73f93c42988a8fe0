"""Each caption ranks the signals of its fold, as a designer searches a library."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import polars as pl

from hbench.core.manifest import Manifest, Track
from hbench.kinds.retrieval.protocol import RetrievalProtocol

TEXT_TO_VIBRATION = "text-to-vibration"


@dataclass(frozen=True)
class TextToVibration(RetrievalProtocol):
    texts_ask = True

    @classmethod
    def offered(cls, manifest: Manifest) -> Iterable[Self]:
        return [cls(Track(name=TEXT_TO_VIBRATION, unit="signal", caveat=manifest.tracks[0].caveat))]

    @property
    def label(self) -> str:
        return "Text to vibration"

    def pooled(self, tested: pl.DataFrame) -> pl.DataFrame:
        """A library holds no augmented copies. Several folds may test one caption, so a query names its fold."""
        originals = tested.filter(pl.col("id") == pl.col("signal"))
        return originals.with_columns(pool="fold", query=pl.format("{}/{}", "fold", "caption"), document="id")
