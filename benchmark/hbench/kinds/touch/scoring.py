"""Touch predictions against the key, with the folds pooled.

The key has one row for each image: `id`, `group`, the folds, a column of class names for each track (null
where the image is not in the track), each track's unit, and, where they exist, `text` and `vision`.
"""

from typing import Any

import polars as pl

from hbench._util.wording import plural
from hbench.core.manifest import Track
from hbench.core.results import PerUnit
from hbench.data.folds import fold_names, side
from hbench.data.store import AnswerKey
from hbench.kinds.confusions import class_details, constant_predictions, count_confusions, with_truth


def sizes(key: AnswerKey) -> dict[str, int]:
    unit = key.manifest.tracks[0].unit
    return {"images": len(key.table), plural(unit): key.table[unit].n_unique()}


def expected(key: AnswerKey, track: Track) -> pl.DataFrame:
    labelled = key.table.drop_nulls(track.name)
    columns = sorted({"id", track.unit, track.shown_by or "id"})
    return pl.concat(
        side(labelled, fold, "test").select(*columns, truth=track.name, fold=pl.lit(fold))
        for fold in fold_names(key.table)
    )


def blind_predictions(key: AnswerKey, track: Track) -> pl.DataFrame:
    return constant_predictions(expected(key, track), track)


def score(key: AnswerKey, track: Track, predictions: pl.DataFrame) -> tuple[PerUnit, dict[str, Any]]:
    scored = with_truth(expected(key, track), track, predictions)
    units = count_confusions(scored, track, pooled=True)
    details = class_details(units)
    if track.shown_by:
        accuracy = scored.group_by(track.shown_by).agg((pl.col("truth") == pl.col("prediction")).mean())
        details["accuracy_by"] = {track.shown_by: dict(accuracy.sort(track.shown_by).iter_rows())}
    return units, details
