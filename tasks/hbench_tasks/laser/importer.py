"""Three studies of laser heat on OpenNeuro: each trial's EEG features, with its stimulus level and pain rating."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl
from msgspec import Struct

from hbench.sdk import Imported, Manifest, Media, digest_of_files, subject_file
from hbench_tasks.sources import obtain, pinned_files

HIGHEST_LOW_JOULES = 3.0
HIGHEST_LOW_RATING = 5

# An allow-list, because the same table holds the rating, the laser's power and the trial's number.
FEATURES = [
    *("n2_amp", "n2_lat", "p2_amp", "p2_lat"),
    *("gamma_power", "beta_erd_pct", "psd_beta", "psd_gamma"),
    *("plv_Fz-Cz", "plv_Cz-Pz", "plv_C3-C4"),
    *("perm_entropy", "spectral_entropy", "sample_entropy", "higuchi_fd", "dfa"),
    *("hjorth_mobility", "hjorth_complexity"),
]


class Choices(Struct):
    subjects: list[str]
    left_out: dict[str, str]


def import_trials(manifest: Manifest, source: Path | None) -> Imported:
    level = pl.col("type").replace_strict({"32": "low", "64": "high"})
    return _study("ds005285", source, level, level + " power")


def import_large(manifest: Manifest, source: Path | None) -> Imported:
    """The manifest names the subjects, since two tasks share the study out."""
    level = pl.col("type").replace_strict({"S 32": "low", "S 33": "high"})
    return _study("ds005280", source, level, level + " power", manifest.choices_as(Choices).subjects)


def import_graded(manifest: Manifest, source: Path | None) -> Imported:
    energy = pl.col("laser_power")
    return _study("ds005473", source, _high_above(energy, HIGHEST_LOW_JOULES), energy + " J")


def _high_above(text: pl.Expr, threshold: float) -> pl.Expr:
    return pl.when(text.cast(pl.Float64) > threshold).then(pl.lit("high")).otherwise(pl.lit("low"))


def _study(
    study: str, source: Path | None, level: pl.Expr, condition: pl.Expr, subjects: Sequence[str] | None = None
) -> Imported:
    pinned = pinned_files(Path(__file__).parent)
    paths = obtain([pinned[f"features_{study}.csv"], pinned["labels_combined.csv"]], source)
    trials = _trials(*paths)
    if subjects is not None:
        trials = trials.filter(pl.col("subject").is_in(subjects))
    key = trials.select(
        "subject",
        "position",
        id=pl.format("{}-{}", "subject", pl.col("position").cast(pl.String).str.zfill(3)),
        condition=condition,
        ps=level,
        report=pl.col("rating").str.strip_suffix(".0"),
        sr=_high_above(pl.col("rating"), HIGHEST_LOW_RATING),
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
        for path, columns, first in ((features_file, FEATURES, 0), (labels_file, ["type", "laser_power", "rating"], 1))
    )
    return features.join(labels, on=["dataset", "subject", "position"]).sort("subject", "position")
