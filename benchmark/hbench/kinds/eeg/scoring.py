"""EEG predictions against the key, scored for each subject and then averaged.

The key has one row for each trial: `id`, `subject`, `position` (from 0 within the subject), `ps`, and, where they
exist, `sr`, the physical `condition` and the raw `report`.
"""

from typing import Any

import polars as pl
from msgspec import to_builtins

from hbench.core.manifest import Track
from hbench.core.results import PerUnit
from hbench.data.store import AnswerKey
from hbench.kinds import KINDS
from hbench.kinds.confusions import class_details, constant_predictions, count_confusions, with_truth
from hbench.kinds.eeg.calibrated import CALIBRATED, CALIBRATION_SIZES
from hbench.kinds.tracks import names_track
from hbench.metrics.intervals import estimate, unit_values


def calibration_size(track: Track) -> int | None:
    return int(track.name.partition("@")[2]) if names_track(CALIBRATED, track.name) else None


def sizes(key: AnswerKey) -> dict[str, int]:
    return {"subjects": key.table["subject"].n_unique(), "trials": len(key.table)}


def expected(key: AnswerKey, track: Track) -> pl.DataFrame:
    if calibration_size(track) is None:
        return key.table.with_columns(truth=track.name, fold="subject")
    later = key.table.filter(pl.col("position") >= max(CALIBRATION_SIZES))
    return later.with_columns(truth="sr", fold="subject")


def blind_predictions(key: AnswerKey, track: Track) -> pl.DataFrame:
    return constant_predictions(expected(key, track), track)


def score(key: AnswerKey, track: Track, predictions: pl.DataFrame) -> tuple[PerUnit, dict[str, Any]]:
    trials = expected(key, track)
    units = count_confusions(with_truth(trials, track, predictions), track, pooled=False)
    subjects = unit_values(units, "balanced_accuracy")
    details = class_details(units)
    details["worst_subject"] = {
        "name": units.names[subjects.argmin()],
        "balanced_accuracy": float(subjects.min()),
    }
    if "sr" in trials.columns:
        details["match_ratio"] = float(match_ratios(key.table)["match_ratio"].to_numpy().mean())
    if (size := calibration_size(track)) is not None:
        control = count_confusions(trials.join(_control(key.table, size), on="subject"), track, pooled=False)
        details["control"] = {metric: to_builtins(estimate(control, metric)) for metric in KINDS["eeg"].metrics}
    return units, details


def match_ratios(trials: pl.DataFrame) -> pl.DataFrame:
    """For each subject, the share of trials whose report equals the stimulus."""
    return trials.group_by("subject").agg(match_ratio=(pl.col("ps") == pl.col("sr")).mean()).sort("subject")


def _control(trials: pl.DataFrame, size: int) -> pl.DataFrame:
    """Without EEG: the commonest of the subject's first reports. The others' commonest stimulus breaks a tie."""
    subjects = trials.select("subject").unique()
    everyone = trials.group_by(prediction="ps").len("everyone")
    own = trials.group_by("subject", prediction="ps").len("own")
    reports = trials.filter(pl.col("position") < size).group_by("subject", prediction="sr").len("reports")
    options = subjects.join(
        pl.concat([everyone.select("prediction"), reports.select("prediction")]).unique(), how="cross"
    )
    counted = options.join(everyone, on="prediction", how="left")
    for counts in (own, reports):
        counted = counted.join(counts, on=["subject", "prediction"], how="left")
    ranked = counted.fill_null(0).sort("reports", pl.col("everyone") - pl.col("own"), "prediction")
    return ranked.group_by("subject").agg(pl.col("prediction").last()).with_columns(seed=0)
