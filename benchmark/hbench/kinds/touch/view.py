"""Touch: for each track, the confusions, each class's accuracy, and the images most confidently wrong."""

from dataclasses import dataclass

import polars as pl
from msgspec.structs import replace

from hbench._util.shuffling import shuffled
from hbench._util.wording import percent, plural
from hbench.core.results import Result, UnitConfusions
from hbench.core.task import AnswerKey
from hbench.data.media_table import MediaTable
from hbench.formats.embedding import thumbnail_address
from hbench.formats.plots import Plot
from hbench.formats.rendering import Cell, Table
from hbench.kinds.confusion_plot import confusion_plot, row_shares
from hbench.kinds.confusions import with_truth
from hbench.kinds.finished import FinishedTask, View
from hbench.kinds.touch.images import read_image
from hbench.kinds.touch.kind import Touch

MOST_MISTAKES = 24
MOST_OF_ONE_UNIT = 2
"""Frames of one press look alike, and would otherwise fill the page."""


@dataclass(frozen=True)
class Mistake:
    name: str
    truth: str
    prediction: str
    margin: float | None
    answer: str | None
    """In the model's own words."""
    image: str | None


@dataclass(frozen=True)
class TrackView:
    name: str
    plot: Plot
    classes: Table
    by_margin: bool
    selection: str
    mistakes: list[Mistake]


@dataclass(frozen=True)
class TouchView(View):
    tracks: list[TrackView]


def view(finished: FinishedTask) -> TouchView:
    key, predictions, (media, left_out) = finished.key, finished.predictions.filter(seed=0), finished.open_media()
    if finished.results[0].seeds > 1:
        left_out.append("The images are the mistakes of seed 0. The tables and plots are means over the seeds.")
    tracks = [_track(key, result, predictions.filter(track=result.track), media) for result in finished.results]
    return TouchView(tracks, left_out=left_out)


def _track(key: AnswerKey, result: Result, predictions: pl.DataFrame, media: MediaTable | None) -> TrackView:
    protocol, units = Touch().tracks(key.manifest)[result.track], result.per_unit
    assert isinstance(units, UnitConfusions)
    track = replace(protocol.track, classes=units.classes)
    scored = with_truth(protocol.expected(key), track, predictions)
    wrong = scored.filter(pl.col("truth") != pl.col("prediction"))
    by_margin = "margin" in predictions.columns and not predictions["margin"].has_nulls()
    if by_margin:
        ordered = wrong.join(predictions.select("id", "margin"), on="id").sort(-pl.col("margin"), "id")
        order = "The margin is the similarity of the answer less that of the runner-up."
    else:
        ordered = wrong.sort(pl.col("id").cast(pl.Enum(shuffled(wrong["id"], "mistakes"))))
        order = "These predictions carry no confidence, so this is a fixed random draw."
    chosen = ordered.filter(pl.int_range(pl.len()).over(track.unit) < MOST_OF_ONE_UNIT).head(MOST_MISTAKES)
    words = dict(predictions.select("id", "answer").iter_rows()) if "answer" in predictions.columns else {}
    mistakes = [
        Mistake(
            row["id"],
            row["truth"],
            row["prediction"],
            row.get("margin"),
            words.get(row["id"]),
            thumbnail_address(read_image(media, row["id"])) if media else None,
        )
        for row in chosen.iter_rows(named=True)
    ]
    selection = (
        f"{len(wrong):,} of {len(scored):,} images are wrong. {len(chosen)} are shown, at most {MOST_OF_ONE_UNIT} "
        f"of each {track.unit}. {order}"
    )
    plot = confusion_plot("Confusions", {track.name: units})
    return TrackView(track.name, plot, _class_table(units, scored, track.unit), by_margin, selection, mistakes)


def _class_table(units: UnitConfusions, scored: pl.DataFrame, unit: str) -> Table:
    counted = scored.group_by("truth").agg(pl.len(), units=pl.col(unit).n_unique())
    sizes = {name: counts for name, *counts in counted.iter_rows()}
    rows: list[list[Cell]] = []
    for place, (name, shares) in enumerate(zip(units.classes, row_shares(units), strict=True)):
        if name in sizes:
            accuracy, shares[place] = shares[place], 0
            other = f"{units.classes[shares.argmax()]} ({percent(shares.max())}%)" if shares.any() else ""
            rows.append([name, *sizes[name], percent(accuracy), other])
    columns = ("Class", "Images", plural(unit).capitalize(), "Accuracy %", "Most often taken for")
    return Table("Accuracy by class", columns, rows)
