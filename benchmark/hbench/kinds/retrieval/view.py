"""Retrieval: each signal, with the captions that the model retrieved and those that people wrote."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hbench._util.wording import those_that_hold
from hbench.core.results import Result
from hbench.core.task import AnswerKey
from hbench.kinds.finished import FinishedTask, View
from hbench.kinds.retrieval.key import texts_of
from hbench.kinds.retrieval.kind import Retrieval
from hbench.kinds.retrieval.protocol import VibrationToText
from hbench.kinds.retrieval.waveforms import COLUMNS, HALF_HEIGHT, Waveform, waveforms
from hbench.metrics.intervals import unit_values
from hbench.metrics.ranking import CUTOFF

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
class VibrationView(View):
    metric: str
    track: str
    signals: list[SignalCard]
    wave_box: str = f"0 {-HALF_HEIGHT} {COLUMNS} {2 * HALF_HEIGHT}"


def view(finished: FinishedTask) -> VibrationView | None:
    key, protocols = finished.key, Retrieval().tracks(finished.key.manifest)
    results = [result for result in finished.results if isinstance(protocols[result.track], VibrationToText)]
    if not (shown := [result for result in results if not protocols[result.track].unranked] or results):
        return None
    first = shown[0]
    names = _spread(first)
    media, left_out = finished.open_media()
    drawn = waveforms(media, names) if media else {}
    predictions = finished.predictions.filter(seed=0)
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
        "A signal is in several batches: one of its rankings is shown.": protocols[first.track].unranked,
    }
    return VibrationView(first.ranking_metric, first.track, cards, left_out=left_out + those_that_hold(reasons))


def _spread(result: Result) -> list[str]:
    """From the best signal to the worst."""
    order = np.argsort(-unit_values(result.per_unit, result.ranking_metric), kind="stable")
    places = np.linspace(0, len(order) - 1, min(len(order), MOST_SIGNALS)).round().astype(int)
    return [result.per_unit.names[place] for place in order[places]]


def _some(captions: pl.DataFrame) -> pl.DataFrame:
    """Evenly spaced, so that each category keeps its share."""
    return captions[np.linspace(0, len(captions) - 1, min(len(captions), MOST_TRUE_CAPTIONS)).round().astype(int)]


def _rankings(key: AnswerKey, result: Result, predictions: pl.DataFrame, names: list[str]) -> dict[str, Ranking]:
    protocol = Retrieval().tracks(key.manifest)[result.track]
    assert isinstance(protocol, VibrationToText)
    pairs = protocol.relevant_pairs(key)
    queries = pairs.filter(pl.col("id").is_in(names)).group_by("id").agg(pl.col("query").min())
    ranked = (
        predictions.filter(pl.col("rank") <= CUTOFF, track=result.track)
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
