"""Laser heat (OpenNeuro ds005285): each trial's EEG features, with its stimulus level and pain rating."""

from pathlib import Path

import polars as pl

from hbench.data.digests import digest_of_files
from hbench.kinds.eeg.ring import subject_file
from hbench.manifest import Manifest
from hbench.task import Imported, Media
from hbench_tasks.sources import obtain, pinned_files

FILES = ("features_ds005285.csv", "labels_combined.csv")
LEVELS = {"32": "low", "64": "high"}
HIGHEST_LOW_RATING = 5

# An allow-list, because the same table holds the rating, the laser's power and the trial's number.
FEATURES = [
    *("n2_amp", "n2_lat", "p2_amp", "p2_lat"),
    *("gamma_power", "beta_erd_pct", "psd_beta", "psd_gamma"),
    *("plv_Fz-Cz", "plv_Cz-Pz", "plv_C3-C4"),
    *("perm_entropy", "spectral_entropy", "sample_entropy", "higuchi_fd", "dfa"),
    *("hjorth_mobility", "hjorth_complexity"),
]


def import_trials(manifest: Manifest, source: Path | None) -> Imported:
    pinned = pinned_files(Path(__file__).parent)
    paths = obtain([pinned[name] for name in FILES], source)
    trials = _trials(*paths)
    level, rating = pl.col("type").replace_strict(LEVELS), pl.col("rating").cast(pl.Float64).cast(pl.Int64)
    key = trials.select(
        "subject",
        "position",
        id=pl.format("{}-{}", "subject", pl.col("position").cast(pl.String).str.zfill(3)),
        condition=level + " power",
        ps=level,
        report=rating.cast(pl.String),
        sr=pl.when(rating > HIGHEST_LOW_RATING).then(pl.lit("high")).otherwise(pl.lit("low")),
    )
    files = (
        subject_file(str(subject), rows.select(FEATURES).cast(pl.Float64).to_numpy())
        for (subject,), rows in trials.group_by("subject", maintain_order=True)
    )
    return Imported(key, lambda: Media(digest_of_files(paths), files, {"ch_names": FEATURES}))


def _trials(features_file: Path, labels_file: Path) -> pl.DataFrame:
    """In order of time. The feature table counts a subject's epochs from 0, and the label table from 1."""
    features, labels = (
        pl.read_csv(path.read_bytes(), infer_schema=False).select(
            "dataset", "subject", *columns, position=pl.col("epoch").cast(pl.Int64, strict=False) - first
        )
        for path, columns, first in ((features_file, FEATURES, 0), (labels_file, ["type", "rating"], 1))
    )
    return features.join(labels, on=["dataset", "subject", "position"]).sort("subject", "position")
