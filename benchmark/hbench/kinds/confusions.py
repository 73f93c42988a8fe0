"""Class predictions against the truth, as the touch and EEG tasks both score them."""

from typing import Any

import numpy as np
import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.core.manifest import Track
from hbench.core.results import UnitConfusions
from hbench.kinds.coverage import check_coverage
from hbench.metrics.classification import recalls
from hbench.metrics.intervals import confusion_matrix


def with_truth(expected: pl.DataFrame, track: Track, predictions: pl.DataFrame) -> pl.DataFrame:
    """`expected`, which has `truth`, beside the checked `prediction` of each `seed`."""
    where = f"The track {track.name!r}"
    check_coverage(expected, predictions, where)
    if unknown := sorted(set(predictions["prediction"].unique()) - set(track.classes)):
        raise HbenchError(f"{where} has no class {some_of(map(repr, unknown))}. Use: {', '.join(track.classes)}.")
    return expected.join(predictions.select("seed", "id", "prediction"), on="id", maintain_order="left")


def count_confusions(scored: pl.DataFrame, track: Track, pooled: bool) -> UnitConfusions:
    names = scored[track.unit].unique().sort().to_list()
    counts = (
        scored.group_by(
            "seed",
            pl.col(track.unit).cast(pl.Enum(names)).to_physical().alias("unit index"),
            pl.col("truth", "prediction").cast(pl.Enum(track.classes)).to_physical(),
        )
        .len()
        .rows()
    )
    return UnitConfusions(names=names, classes=track.classes, pooled=pooled, counts=sorted(counts))


def class_details(units: UnitConfusions) -> dict[str, Any]:
    matrix = confusion_matrix(units)
    per_class = zip(units.classes, recalls(matrix).tolist(), strict=True)
    return {
        "per_class_accuracy": {name: recall for name, recall in per_class if not np.isnan(recall)},
        "classes": units.classes,
        "confusion_matrix": matrix.tolist(),
    }


def constant_predictions(expected: pl.DataFrame, track: Track) -> pl.DataFrame:
    return expected.select("id", prediction=pl.lit(track.classes[0]))
