"""A classifier's probabilities, which predictions hold in a column `p_CLASS` for each class of the track."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from hbench._util.errors import HbenchError
from hbench.core.manifest import Track
from hbench.core.results import UnitConfusions
from hbench.formats.predictions import PROBABILITIES, PROBABILITY
from hbench.metrics.metric import Metric
from hbench.metrics.roc import Beliefs, ProbabilityMetric

FEWEST_DIGITS = 6
"""With fewer, scikit-learn may find that a row does not sum to 1."""
SUM_TOLERANCE = 0.02
"""For half precision, and for tables with two decimals."""


def probability_columns(track: Track) -> list[str]:
    return [PROBABILITY + name for name in track.classes]


def are_probabilities(rows: NDArray[Any]) -> NDArray[np.bool_]:
    """For each row. NaN is none."""
    return np.asarray(((rows >= 0) & (rows <= 1)).all(axis=1) & (np.abs(rows.sum(axis=1) - 1) <= SUM_TOLERANCE))


def shortened(values: list[float]) -> list[float]:
    """With few digits, but enough to keep their order and make no new tie, so that no ROC curve changes."""
    distinct = sorted(set(values))
    short = {value: float(f"{value:.{FEWEST_DIGITS}g}") for value in distinct}
    digits = dict.fromkeys(distinct, FEWEST_DIGITS)
    while crowded := {value for pair in pairwise(distinct) if short[pair[0]] >= short[pair[1]] for value in pair}:
        for value in crowded:
            digits[value] += 1
            short[value] = float(f"{value:.{digits[value]}g}")
    return [short[value] for value in values]


def only_whole(predictions: pl.DataFrame) -> pl.DataFrame:
    """A track keeps its probabilities only if every fold and seed gave some."""
    kept = predictions.with_columns(pl.when(PROBABILITIES.is_not_null().all().over("track")).then(PROBABILITIES))
    return kept.drop(column.name for column in kept.select(PROBABILITIES) if column.null_count() == len(column))


def with_probability_scores(
    units: UnitConfusions, track: Track, scored: pl.DataFrame, metrics: Sequence[Metric[Any]]
) -> UnitConfusions:
    """A unit's score is the mean over its folds and the seeds, since two models' probabilities do not compare."""
    if (probabilities := _checked(track, scored)) is None:
        return units
    numbered = scored.select(
        set=pl.struct("seed", "fold", track.unit).rank("dense") - 1,
        unit=pl.col(track.unit).cast(pl.Enum(units.names)).to_physical(),
        truth=pl.col("truth").cast(pl.Enum(track.classes)).to_physical(),
    )
    sets, unit, truth = numbered.cast(pl.Int64).to_numpy().T
    beliefs, owners = Beliefs(sets, truth, probabilities), unit[np.unique(sets, return_index=True)[1]]
    scores, chance = {}, {}
    for metric in (metric for metric in metrics if isinstance(metric, ProbabilityMetric)):
        values = metric.score(beliefs)
        if (defined := ~np.isnan(values)).any():
            sums, counts = (np.bincount(owners, part).tolist() for part in (np.nan_to_num(values), defined))
            means = zip(sums, counts, strict=True)
            scores[metric.name] = [round(total / count, 12) if count else None for total, count in means]
            chance[metric.name] = float(metric.chance(beliefs))
    return replace(units, scores=scores, chance=chance)


def _checked(track: Track, scored: pl.DataFrame) -> NDArray[np.float64] | None:
    given = {column.name for column in scored.select(PROBABILITIES) if column.null_count() < len(column)}
    if not given:
        return None
    if given != set(names := probability_columns(track)):
        raise HbenchError(
            f"The probabilities of the track {track.name!r} must be in just these columns: {', '.join(names)}."
        )
    probabilities = scored.select(names).to_numpy().astype(np.float64)
    if not (valid := are_probabilities(probabilities)).all():
        raise HbenchError(
            f"On the track {track.name!r}, the probabilities of {scored['id'][int(valid.argmin())]} are not numbers "
            "from 0 to 1 that sum to 1. Give them for every item, or for none."
        )
    return probabilities
