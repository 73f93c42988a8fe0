"""The paper's filter (section 3.3): a caption goes if it is unlike the other raters' of its signal and category.

The outcome is frozen in the manifests of the -agreed tasks. `python -m hbench_tasks.hapticcap.agreement` computes
it again, and writes it there.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from hbench.sdk import find_task, load_key, write_document
from hbench_tasks.embeddings import mean_embeddings
from hbench_tasks.hapticcap.captions import pinned_captions

ENCODER = "google-t5/t5-base"
LEAST_AGREEMENT = 0.5

# Within a signal, `e3` is the fourth emotional caption in the order of the raters' ids.
CAPTION_ID = pl.format(
    "{}{}", pl.col("category").str.head(1), pl.col("rater").rank("ordinal").over("signal", "category") - 1
)


def only_agreed(captions: pl.DataFrame, low: Mapping[str, str]) -> pl.DataFrame:
    """`low` has the ids of each signal's captions to drop, with spaces between them."""
    dropped = [f"{signal} {name}" for signal, names in low.items() for name in names.split()]
    return captions.filter(~pl.format("{} {}", "signal", CAPTION_ID).is_in(dropped))


def agreement(captions: pl.DataFrame, vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    """Each caption's mean cosine with the others of its signal and category. `vectors` have unit length."""
    means = np.empty(len(captions))
    for rows in captions.with_row_index().group_by("signal", "category").agg("index")["index"].to_list():
        cosines = vectors[rows] @ vectors[rows].T
        means[rows] = (cosines.sum(axis=1) - cosines.diagonal()) / (len(rows) - 1)
    return means


def low_agreement(captions: pl.DataFrame, vectors: NDArray[np.float32]) -> dict[str, str]:
    low = captions.with_columns(name=CAPTION_ID).filter(agreement(captions, vectors) < LEAST_AGREEMENT)
    return dict(low.group_by("signal").agg(pl.col("name").sort().str.join(" ")).sort("signal").iter_rows())


def write_to_manifests(low: Mapping[str, str]) -> None:
    core = set(load_key(find_task("hapticcap-core")).table["signal"])
    for name, signals in (("hapticcap-core-agreed", core), ("hapticcap-agreed", set(low))):
        task = find_task(name)
        choice = {"low_agreement": {signal: names for signal, names in low.items() if signal in signals}}
        write_document(task.path, replace(task.manifest, choices=task.manifest.choices | choice))


if __name__ == "__main__":
    everything = pinned_captions()
    write_to_manifests(low_agreement(everything, mean_embeddings(ENCODER, everything["text"].to_list())))
