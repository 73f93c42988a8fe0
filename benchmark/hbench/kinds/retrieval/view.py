"""Retrieval: an index of every signal and of every caption that asks, each with what it found."""

import math
from dataclasses import dataclass

import polars as pl

from hbench._util.wording import those_that_hold
from hbench.core.results import Result
from hbench.core.task import AnswerKey
from hbench.formats.labels import isolated, without_folders
from hbench.kinds.finished import FinishedTask, View
from hbench.kinds.retrieval.key import texts_of
from hbench.kinds.retrieval.kind import Retrieval
from hbench.kinds.retrieval.protocol import RetrievalProtocol
from hbench.kinds.retrieval.waveforms import Waveform, waveforms
from hbench.metrics.intervals import unit_values
from hbench.metrics.ranking import CUTOFF

MOST_SECONDS = 3000
"""Of sound, which is most of the page's size."""
WORST_FOR_EACH_BEST = 3
LONGEST_CAPTION = 2000


@dataclass(frozen=True)
class Ranking:
    """Queries and documents are places in the view's signals or captions."""

    query: int
    top: list[int]
    true: list[int]
    ranks: list[int | None]
    """Of the true documents, best first. None where the predictions stop before it."""
    gallery: int


@dataclass(frozen=True)
class TrackView:
    name: str
    metric: str
    texts_ask: bool
    rankings: list[Ranking]
    scores: list[float | None]
    """Of each signal, where signals ask."""


@dataclass(frozen=True)
class VibrationView(View):
    signals: list[str]
    waveforms: list[Waveform | None]
    captions: list[str]
    """Each is stored once, however many rankings have it."""
    tracks: list[TrackView]


def view(finished: FinishedTask) -> VibrationView | None:
    key, offered = finished.key, Retrieval().tracks(finished.key.manifest)
    protocols = {name: protocol for name, protocol in offered.items() if isinstance(protocol, RetrievalProtocol)}
    results = [result for result in finished.results if result.track in protocols]
    if not (shown := [result for result in results if not protocols[result.track].unranked] or results):
        return None
    predictions = finished.predictions.filter(seed=0)
    lists = [_lists(key, protocols[result.track], predictions.filter(track=result.track)) for result in shown]
    asking = [protocols[result.track].texts_ask for result in shown]
    signals, captions = (_mentioned(lists, asking, texts) for texts in (False, True))
    tracks = [_track(*track, signals, captions) for track in zip(shown, lists, asking, strict=True)]
    media, left_out = finished.open_media()
    seconds = math.inf if finished.all_media else MOST_SECONDS
    drawn = waveforms(media, _by_interest(signals, tracks), seconds) if media else {}
    audible = sum(one.sound is not None for one in drawn.values())
    reasons = {
        f"To keep the page small, {audible:,} of the {len(signals):,} signals have sound: the worst, "
        "and some of the best. `hbench inspect --all-media` adds the rest.": audible < len(drawn),
        "The rankings are those of seed 0, and the scores are means over the seeds.": shown[0].seeds > 1,
        "Augmented copies count in a signal's score, and are not shown.": (
            key.table["id"] != key.table["signal"]
        ).any(),
        "The rankings within batches are left out.": len(shown) < len(results),
        "A signal is in several batches: one of its rankings is shown.": protocols[shown[0].track].unranked,
    }
    return VibrationView(
        [isolated(name) for name in without_folders(signals.to_list())],
        [drawn.get(name) for name in signals],
        [isolated(_cut(text)) for text in texts_of(key.table, captions)],
        tracks,
        left_out=left_out + those_that_hold(reasons),
    )


def _lists(key: AnswerKey, protocol: RetrievalProtocol, predictions: pl.DataFrame) -> pl.DataFrame:
    """The fields of a Ranking, by name. A signal asks once, as its original if it has augmented copies."""
    pairs = protocol.relevant_pairs(key)
    queries = pairs.unique("query").with_columns(asker="caption" if protocol.texts_ask else "signal")
    if not protocol.texts_ask:
        queries = queries.sort(pl.col("id") != pl.col("signal"), "query").unique("signal", keep="first")
    ranked = predictions.select("query", "document", "rank").sort("rank")
    top = ranked.filter(pl.col("rank") <= CUTOFF).group_by("query").agg(top="document")
    true = pairs.join(ranked, on=["query", "document"], how="left").sort("rank", "document", nulls_last=True)
    return (
        queries.join(top, on="query")
        .join(true.group_by("query").agg(true="document", ranks="rank"), on="query")
        .join(pairs.group_by("pool").agg(gallery=pl.col("document").n_unique()), on="pool")
        .sort("query")
        .select("asker", "top", "true", "ranks", "gallery")
    )


def _mentioned(lists: list[pl.DataFrame], asking: list[bool], texts: bool) -> pl.Series:
    """The captions that the lists name, or the signals."""
    names = [
        part
        for rows, texts_ask in zip(lists, asking, strict=True)
        for part in ([rows["asker"]] if texts_ask == texts else [rows["top"].explode(), rows["true"].explode()])
    ]
    return pl.concat(names).unique().sort()


def _track(result: Result, lists: pl.DataFrame, texts_ask: bool, signals: pl.Series, captions: pl.Series) -> TrackView:
    queries, documents = map(pl.Enum, (captions, signals) if texts_ask else (signals, captions))
    numbered = lists.with_columns(
        pl.col("asker").cast(queries).to_physical(), pl.col("top", "true").cast(pl.List(documents)).to_physical()
    )
    values = unit_values(result.per_unit, result.ranking_metric).round(4).tolist()
    scores = dict(zip(result.per_unit.names, values, strict=True))
    rankings = [Ranking(*row) for row in numbered.iter_rows()]
    by_signal = [] if texts_ask else [scores.get(name) for name in signals]
    return TrackView(result.track, result.ranking_metric, texts_ask, rankings, by_signal)


def _by_interest(signals: pl.Series, tracks: list[TrackView]) -> list[str]:
    """The tracks that order the page's indexes take turns."""
    orders = [_from_the_worst(signals, track) for track in tracks if track is tracks[0] or track.texts_ask]
    return list(dict.fromkeys(name for turn in zip(*orders, strict=True) for name in turn))


def _from_the_worst(signals: pl.Series, track: TrackView) -> list[str]:
    """With the best among them, to compare with."""
    scores = track.scores
    if track.texts_ask:
        ranks = dict(sorted((one.true[0], one.ranks[0] or one.gallery) for one in track.rankings))
        scores = [-ranks[place] if place in ranks else None for place in range(len(signals))]
    rising = signals.to_frame("name").with_columns(score=pl.Series(scores, dtype=pl.Float64))
    place = pl.int_range(pl.len())
    turn = pl.min_horizontal(place, WORST_FOR_EACH_BEST * (pl.len() - 1 - place))
    return rising.sort("score", "name", nulls_last=True).sort(turn, maintain_order=True)["name"].to_list()


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_CAPTION else f"{text[:LONGEST_CAPTION]}…"
