"""Retrieval: each signal, with the captions that the model retrieved and those that people wrote."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hbench.core.results import Result
from hbench.data.folds import fold_names
from hbench.data.store import AnswerKey
from hbench.kinds.retrieval.key import texts_of
from hbench.kinds.retrieval.pools import relevant_pairs
from hbench.kinds.retrieval.waveforms import Waveform, waveforms
from hbench.kinds.tracks import all_tracks, is_ranked
from hbench.metrics.intervals import unit_values
from hbench.reports.media import open_media
from hbench.runs.run import Run

MOST_SIGNALS = 200
MOST_TRUE_CAPTIONS = 60


@dataclass(frozen=True)
class Ranking:
    track: str
    score: float
    captions: list[tuple[str, bool]]
    """Best first, each with whether it was written for this signal."""


@dataclass(frozen=True)
class SignalCard:
    name: str
    waveform: Waveform | None
    rankings: list[Ranking]
    true_captions: list[tuple[str, str]]
    """Category and text."""
    true_count: int


@dataclass(frozen=True)
class VibrationView:
    metric: str
    track: str
    signals: list[SignalCard]
    left_out: list[str]


def view(run: Run, task: str) -> VibrationView:
    key, results = run.key(task), [result for result in run.results if result.task == task]
    shown = [result for result in results if is_ranked(result.track)] or results
    first = shown[0]
    names = _spread(first)
    media, left_out = open_media(run, task)
    drawn = waveforms(media, names) if media else {}
    predictions = run.predictions(task).filter(seed=0)
    rankings = [_rankings(key, result, predictions, names) for result in shown]
    originals = key.table.filter(pl.col("id").is_in(names)).sort("category", "text")
    written = originals.partition_by("id", as_dict=True)
    cards = [
        SignalCard(
            name,
            drawn.get(name),
            [ranking[name] for ranking in rankings if name in ranking],
            _some(written[(name,)]).select("category", "text").rows(),
            len(written[(name,)]),
        )
        for name in names
    ]
    reasons = {
        f"Of {first.units:,} signals, {len(names)} are shown, evenly spaced in rank.": len(names) < first.units,
        "The captions are those of seed 0, and the scores are means over the seeds.": first.seeds > 1,
        "Augmented copies count in a signal's score, and are not shown.": (
            key.table["id"] != key.table["signal"]
        ).any(),
        "The rankings within batches are left out.": len(shown) < len(results),
        "A signal is in several batches: one of its rankings is shown.": not is_ranked(first.track),
    }
    return VibrationView(first.ranking_metric, first.track, cards, left_out + [t for t, so in reasons.items() if so])


def _spread(result: Result) -> list[str]:
    """From the best signal to the worst."""
    order = np.argsort(-unit_values(result.per_unit, result.ranking_metric), kind="stable")
    places = np.linspace(0, len(order) - 1, min(len(order), MOST_SIGNALS)).round().astype(int)
    return [result.per_unit.names[place] for place in order[places]]


def _some(captions: pl.DataFrame) -> pl.DataFrame:
    """Evenly spaced, so that each category keeps its share."""
    return captions[np.linspace(0, len(captions) - 1, min(len(captions), MOST_TRUE_CAPTIONS)).round().astype(int)]


def _rankings(key: AnswerKey, result: Result, predictions: pl.DataFrame, names: list[str]) -> dict[str, Ranking]:
    pairs = relevant_pairs(key.table, all_tracks(key.manifest)[result.track], fold_names(key.table))
    queries = pairs.filter(pl.col("id").is_in(names)).group_by("id").agg(pl.col("query").min())
    ranked = (
        predictions.filter(track=result.track)
        .join(queries, on="query")
        .join(pairs.select("query", "document", hit=True), on=["query", "document"], how="left")
        .sort("rank")
    )
    ranked = ranked.with_columns(texts_of(key.table, ranked["document"]))
    scores = dict(zip(result.per_unit.names, unit_values(result.per_unit, result.ranking_metric), strict=True))
    return {
        str(name): Ranking(
            result.track,
            scores[str(name)],
            [(text, bool(hit)) for text, hit in rows.select("text", "hit").iter_rows()],
        )
        for (name,), rows in ranked.partition_by("id", as_dict=True).items()
    }
