"""Scores from predictions and the answer key alone: no media, no model, no torch."""

import polars as pl

from hbench import kinds
from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench.core.results import Mode, Result
from hbench.data.store import AnswerKey
from hbench.kinds.scoring import with_notes
from hbench.kinds.tracks import all_tracks
from hbench.metrics.intervals import estimate


def score_predictions(
    key: AnswerKey,
    predictions: pl.DataFrame,
    mode: Mode,
    transductive: bool = False,
    media_digest: str | None = None,
) -> list[Result]:
    """One result for each track in `predictions`, which has `seed`, `track` and the columns of the kind."""
    manifest = key.manifest
    seeds = _count_seeds(predictions, ("seed", "track", *kinds.KINDS[manifest.kind].columns))
    tracks = all_tracks(manifest)
    by_track = {str(name): rows for (name,), rows in predictions.partition_by("track", as_dict=True).items()}
    if unknown := sorted(by_track.keys() - tracks.keys()):
        raise unknown_name(f"{manifest.name} track", unknown[0], tracks)
    scoring = kinds.scoring(manifest.kind)
    results = []
    for track in (track for name, track in tracks.items() if name in by_track):
        rows = by_track[track.name]
        if rows["seed"].n_unique() != seeds:
            raise HbenchError(f"The track {track.name!r} is missing some of the {seeds} seeds. Give it every seed.")
        units, details = scoring.score(key, track, rows)
        result = Result(
            task=manifest.name,
            version=manifest.version,
            digest=key.digest,
            media_digest=media_digest,
            kind=manifest.kind,
            track=track.name,
            mode=mode,
            transductive=transductive,
            synthetic=manifest.synthetic,
            seeds=seeds,
            unit=track.unit,
            units=len(units.names),
            items=rows[kinds.KINDS[manifest.kind].columns[0]].n_unique(),
            metrics={metric: estimate(units, metric) for metric in kinds.KINDS[manifest.kind].metrics},
            details=details,
            per_unit=units,
        )
        results.append(with_notes(result, track))
    return results


def score_blind(key: AnswerKey) -> list[Result]:
    """Results made without a model, for their sizes and chance levels."""
    scoring = kinds.scoring(key.manifest.kind)
    predictions = pl.concat(
        scoring.blind_predictions(key, track).with_columns(seed=0, track=pl.lit(track.name))
        for track in key.manifest.tracks
    )
    return score_predictions(key, predictions, "zero-shot")


def _count_seeds(predictions: pl.DataFrame, columns: tuple[str, ...]) -> int:
    if predictions.is_empty():
        raise HbenchError("There are no predictions to score.")
    for column in columns:
        if column not in predictions.columns or predictions[column].has_nulls():
            raise HbenchError(f"The predictions' column {column!r} is missing or has empty cells. Fill it in.")
    seeds = predictions["seed"].unique().sort().to_list()
    if seeds != list(range(len(seeds))):
        raise HbenchError(f"The seeds are {some_of(seeds)}. They must be 0 to N-1: seeds are never picked.")
    return len(seeds)
