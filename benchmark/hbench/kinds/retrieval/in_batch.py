"""The HapticCap paper's protocol: each signal ranks only the captions of its batch."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import polars as pl
from msgspec.structs import replace

from hbench._util.shuffling import shuffled
from hbench.core.manifest import Manifest
from hbench.kinds.retrieval.protocol import VibrationToText

IN_BATCH = "in-batch"
"""The name that stands for all in-batch tracks."""
BATCH_PAIRS = 128
"""How many pairs a batch of the in-batch tracks holds."""


@dataclass(frozen=True)
class InBatch(VibrationToText):
    batch_pairs: int = BATCH_PAIRS

    family = IN_BATCH
    by_default = False
    unranked = "In-batch tracks exist only to compare with the paper."

    @classmethod
    def offered(cls, manifest: Manifest) -> Iterable[Self]:
        caveat = f"Scored within batches of {BATCH_PAIRS} pairs, only to compare with the paper. Never ranked."
        return (cls(replace(t, name=f"{IN_BATCH}@{t.name}", caveat=caveat), t.name) for t in manifest.tracks)

    @property
    def label(self) -> str:
        return f"In-batch, {self.category}"

    def pooled(self, tested: pl.DataFrame) -> pl.DataFrame:
        """A waveform's captions of one category stay side by side, as the paper's precision and recall imply."""
        pairs = super().pooled(tested)
        draw = pl.col("id").cast(pl.Enum(shuffled(pairs["id"].unique(), "batches")))
        batch = pl.int_range(pl.len()).over("fold") // self.batch_pairs
        return pairs.sort("category", draw, "document").with_columns(
            pool=pl.format("{}/{}", "fold", batch), query=pl.format("{}#{}", "id", batch)
        )
