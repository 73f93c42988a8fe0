"""Scores from predictions and the answer key alone: no media, no model, no torch."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench._util.wording import counted
from hbench.core.manifest import Track
from hbench.core.registry import tasks
from hbench.core.results import Conditions, Mode, PerUnit, Result, UnitConfusions, UnitScores
from hbench.core.task import AnswerKey
from hbench.kinds import find_kind
from hbench.kinds.kind import Kind
from hbench.kinds.naming import NO_CLASS
from hbench.metrics.catalog import find_metric
from hbench.metrics.classification import CountMetric
from hbench.metrics.intervals import (
    FEWEST_UNITS,
    ROUNDING,
    chance_level,
    confusion_matrix,
    estimate,
    guessing_level,
    jackknife,
    with_blind_scores,
)
from hbench.metrics.metric import Metric
from hbench.metrics.roc import ProbabilityMetric

ONE_ANSWER_SHARE = 0.95
EARLIER_FOLDS = "It was made on folds that could flatter a score, and that the track no longer has. Evaluate it again."


def score_predictions(
    key: AnswerKey,
    predictions: pl.DataFrame,
    mode: Mode,
    transductive: bool = False,
    media_digest: str | None = None,
    metrics: Sequence[str] = (),
    conditions: Conditions = Conditions(),  # noqa: B008 (frozen)
) -> list[Result]:
    """One result for each track in `predictions`, with the kind's metrics and then those named."""
    manifest, kind = key.manifest, find_kind(key.manifest.kind)
    if (mode == "transfer") != bool(conditions.source):
        raise HbenchError("The mode transfer goes with the task that the model was fitted on. Name it with --train-on.")
    if reason := mode != "transfer" and kind.impossible_mode(mode, key):
        raise HbenchError(
            f"The mode cannot be {mode}: {reason}. Evaluate again, or give `hbench score` another --mode."
        )
    seeds = _count_seeds(predictions, ("seed", "track", *kind.columns))
    tracks, wanted = kind.tracks(manifest), _metrics(kind, metrics)
    by_track = {str(name): rows for (name,), rows in predictions.partition_by("track", as_dict=True).items()}
    if unknown := sorted(by_track.keys() - tracks.keys()):
        raise unknown_name(f"{manifest.name} track", unknown[0], tracks)
    results = []
    for name in (name for name in tracks if name in by_track):
        rows, protocol = by_track[name], tracks[name].under(conditions)
        if rows["seed"].n_unique() != seeds:
            raise HbenchError(f"The track {name!r} is missing some of the {seeds} seeds. Give it every seed.")
        units, details = protocol.statistics(key, rows, wanted)
        # Predictions that hold too little for a metric, such as ten ranks, keep the other scores.
        scored = [
            metric.name for metric in wanted if metric.name in units.scores or _follows_from_counts(units, metric)
        ]
        result = Result(
            task=manifest.name,
            version=manifest.version,
            digest=key.digest,
            media_digest=media_digest,
            kind=kind.name,
            track=name,
            mode=mode,
            conditions=replace(conditions, earlier_folds=protocol is not tracks[name]),
            transductive=transductive,
            synthetic=manifest.synthetic,
            seeds=seeds,
            seeds_alike=seeds > 1 and kind.scored(rows).drop("seed").n_unique() * seeds == len(rows),
            unit=protocol.track.unit,
            units=len(units.names),
            items=rows[kind.columns[0]].n_unique(),
            metrics={metric: estimate(units, metric) for metric in scored},
            details=dict(details),
            per_unit=units,
        )
        results.append(with_notes(judged(result), protocol.track))
    return results


def with_metrics(
    results: list[Result], names: Sequence[str], record: Callable[[], tuple[AnswerKey, pl.DataFrame]]
) -> list[Result]:
    """One task's results with further metrics. `record` gives the key and the predictions, if they are needed."""
    first = results[0]
    if {metric.name for metric in _metrics(find_kind(first.kind), names)} & set(names) <= first.metrics.keys():
        return results
    return score_predictions(
        *record(), first.mode, first.transductive, first.media_digest, [*first.metrics, *names], conditions_of(results)
    )


def score_blind(key: AnswerKey) -> list[Result]:
    """Results made without a model, for their sizes and chance levels."""
    predictions = pl.concat(
        protocol.blind_predictions(key).with_columns(seed=0, track=pl.lit(protocol.track.name))
        for protocol in find_kind(key.manifest.kind).chosen_tracks(key.manifest)
    )
    return score_predictions(key, predictions, "zero-shot")


def upgraded(result: Result, version: int) -> Result:
    """A result of an earlier format, with today's intervals and chance levels for its stored values."""
    with _unless_damaged(result):
        kind = find_kind(result.kind)
        if version == 1:
            metrics = {
                name: replace(estimate(result.per_unit, name), value=old.value) for name, old in result.metrics.items()
            }
            result = kind.upgraded(judged(replace(result, metrics=metrics)))
        today = kind.of_format_2(result)
        if today.conditions.earlier_folds and today.notes:
            today = replace(today, notes=[*today.notes, EARLIER_FOLDS])
        return with_blind(replace(today, per_unit=result.per_unit), today.per_unit.blind)


def with_tasks_chance(result: Result) -> Result:
    """Stored rankings may predate their chance level, which the manifest of a declared task has."""
    task = tasks().get(result.task)
    if not (task and task.manifest.key_digest == result.digest and isinstance(result.per_unit, UnitScores)):
        return result
    levels = task.manifest.chance.get(result.track, {})
    with _unless_damaged(result):
        known = with_blind_scores(result.per_unit, {name: levels[name] for name in result.metrics if name in levels})
        return with_blind(result, known.blind | result.per_unit.blind)


def with_blind(result: Result, blind: dict[str, float]) -> Result:
    """With these scores of a model that does not look at its input, and the chance levels that follow."""
    if blind == result.per_unit.blind:
        return result
    units = replace(result.per_unit, blind=blind)
    metrics = {name: replace(old, chance=round(chance_level(units, name), 12)) for name, old in result.metrics.items()}
    return judged(replace(result, per_unit=units, metrics=metrics))


@contextmanager
def _unless_damaged(result: Result) -> Iterator[None]:
    try:
        yield
    except (LookupError, ValueError, ArithmeticError, StopIteration):
        raise HbenchError(f"The statistics of {result.task} were edited, or are damaged. Make them again.") from None


def conditions_of(results: Sequence[Result]) -> Conditions:
    """Those of one run on one task, from which its results are made again."""
    return replace(results[0].conditions, earlier_folds=any(result.conditions.earlier_folds for result in results))


def restricted(result: Result, metrics: Collection[str]) -> Result:
    """With only these of its metrics, as a release that had no others would have stored it."""
    units, kept = result.per_unit, [name for name in result.metrics if name in metrics] or list(result.metrics)
    stored = [name for name in kept if name in units.scores]
    units = replace(units, scores={m: units.scores[m] for m in stored}, chance={m: units.chance[m] for m in stored})
    units = replace(units, blind={name: score for name, score in units.blind.items() if name in kept})
    return judged(replace(result, metrics={name: result.metrics[name] for name in kept}, per_unit=units))


def with_notes(result: Result, track: Track | None) -> Result:
    """The result with the notes that follow from it, which a submission therefore need not store.

    `track` is None if this hbench does not know it.
    """
    return replace(result, notes=[*filter(None, [track and track.caveat]), *_notes(result)])


def judged(result: Result) -> Result:
    """With the verdict on whether it is above chance."""
    name = result.ranking_metric
    lead = find_metric(name).advantage(result.metrics[name].value - result.metrics[name].chance)
    margin = jackknife(result.per_unit, name).margin_over_chance(trained=result.mode != "zero-shot")
    return replace(result, above_chance=lead > margin)


def _blind_scores(result: Result) -> Iterator[float]:
    """Chance is the best of these. The others show no fault either."""
    units, metric = result.per_unit, find_metric(result.ranking_metric)
    yield guessing_level(units, metric.name)
    if isinstance(units, UnitConfusions) and isinstance(metric, CountMetric):
        counts = confusion_matrix(units)
        yield float(metric.score(np.broadcast_to(counts.mean(axis=1, keepdims=True), counts.shape)))


def _notes(result: Result) -> Iterator[str]:
    units, name = result.per_unit, result.ranking_metric
    score = result.metrics[name]
    if result.source:
        shared = result.conditions.left_out
        yield f"Fitted on all of {result.source}" + (
            f", less {counted(shared, 'item')} that this task has too." if shared else "."
        )
    if prompts := result.conditions.prompts.get(result.track):
        yield f"Never ranked, because the prompts are not the task's: {some_of(map(repr, prompts))}."
    if result.conditions.earlier_folds:
        yield EARLIER_FOLDS
    if score.low is None:
        yield (
            f"Too few independent units for an interval or any test. That takes {FEWEST_UNITS} subjects or groups, "
            f"or {FEWEST_UNITS} objects that share their class with another."
        )
    has_unnamed = isinstance(units, UnitConfusions) and units.classes[-1] == NO_CLASS
    shortfall = min(find_metric(name).advantage(level - score.value) for level in _blind_scores(result))
    if not has_unnamed and shortfall > 0 and shortfall > jackknife(units, name).half_width(0.999) + ROUNDING:
        yield "Far below chance. Look for swapped labels, a flipped sign, or outputs in another order."
    if isinstance(units, UnitConfusions):
        answers = confusion_matrix(units).sum(axis=0)
        if has_unnamed:
            unnamed, given = (round(count * result.seeds) for count in (answers[-1], answers.sum()))
            yield f"No class, or several, in {unnamed:,} of {given:,} answers. Those count as wrong."
        if (share := answers.max() / answers.sum()) >= ONE_ANSWER_SHARE:
            yield f"Nearly always the same answer: {units.classes[int(answers.argmax())]!r}, {share:.0%} of the time."


def _follows_from_counts(units: PerUnit, metric: Metric[Any]) -> bool:
    return isinstance(units, UnitConfusions) and not isinstance(metric, ProbabilityMetric)


def _metrics(kind: Kind, names: Sequence[str]) -> list[Metric[Any]]:
    """Of those named, the ones that take this kind's statistics."""
    named = (metric for metric in map(find_metric, names) if type(metric) is type(kind.metrics[0]))
    return list({metric.name: metric for metric in (*kind.all_metrics(), *named)}.values())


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
