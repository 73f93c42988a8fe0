"""Touch: for each track, the confusions with the images of each, and each class's accuracy."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hbench._util.progress import with_progress
from hbench._util.shuffling import shuffled
from hbench._util.threads import one_ahead
from hbench._util.wording import percent, plural, those_that_hold
from hbench.core.manifest import Track
from hbench.data.media_table import MediaTable
from hbench.formats.embedding import thumbnail_address
from hbench.formats.images import decode_image
from hbench.formats.labels import isolated, without_folders
from hbench.formats.rendering import Cell, Table
from hbench.kinds.confusion_plot import commonest, shares_of
from hbench.kinds.finished import FinishedTask, View
from hbench.kinds.naming import NO_CLASS
from hbench.kinds.touch.kind import Touch
from hbench.metrics.metric import Array

MOST_IMAGES = 3000
RIGHT_EXAMPLES = 12
"""Of each class, to compare its mistakes with."""
WORST = 12
MOST_OF_ONE_UNIT = 2
"""Among the worst. Frames of one press look alike, and would otherwise be all of them."""
LONGEST_ANSWER = 300
BATCH = 64
CELL = ("truth", "answer")


@dataclass(frozen=True)
class Example:
    image: int
    """Its place in the view's names and pictures."""
    truth: int
    answer: int
    margin: float | None
    words: str | None
    """Of a model that answers in words."""


@dataclass(frozen=True)
class TrackView:
    name: str
    classes: list[str]
    """The track's, and last a name for answers that are none of them."""
    counts: list[tuple[int, int, int]]
    """True class, answer, and how many images."""
    in_matrix: list[int]
    examples: list[Example]
    """The most confident first."""
    worst: list[Example]
    by_class: Table


@dataclass(frozen=True)
class TouchView(View):
    names: list[str]
    pictures: list[str | None]
    tracks: list[TrackView]


def view(finished: FinishedTask) -> TouchView:
    protocols, (media, left_out) = Touch().tracks(finished.key.manifest), finished.open_media()
    answers = {
        result.track: _answers(
            protocols[result.track].expected(finished.key), protocols[result.track].track, finished.predictions
        )
        for result in finished.results
    }
    wanted = pl.concat(_in_turn(rows) for rows in answers.values()).sort("turn", "id")["id"].unique(maintain_order=True)
    ids = wanted if finished.all_media else wanted.head(MOST_IMAGES)
    pictures = _pictures(media, ids) if media else {}
    reasons = {
        f"To keep the page small, it holds {len(ids):,} of {len(wanted):,} images, spread evenly over the cells. "
        "`hbench inspect --all-media` adds the rest.": len(ids) < len(wanted),
        "Counts and images are those of seed 0. Accuracies are means over the seeds.": finished.results[0].seeds > 1,
    }
    return TouchView(
        [isolated(name) for name in without_folders(ids.to_list())],
        [pictures.get(name) for name in ids],
        [_track(protocols[name].track, rows, ids) for name, rows in answers.items()],
        left_out=left_out + those_that_hold(reasons),
    )


def _answers(expected: pl.DataFrame, track: Track, predictions: pl.DataFrame) -> pl.DataFrame:
    """With classes as numbers, the most confident first, and otherwise in a fixed random order."""
    numbers = {name: number for number, name in enumerate(track.classes)}
    rows = expected.select("id", "truth", unit=track.unit).join(predictions.filter(track=track.name), on="id")
    given = {name: pl.col(name) if name in rows.columns else pl.lit(None) for name in ("margin", "answer")}
    return rows.select(
        "seed",
        "id",
        "unit",
        truth=pl.col("truth").replace_strict(numbers),
        answer=pl.col("prediction").replace_strict(numbers, default=len(numbers)),
        words=given["answer"].cast(pl.String).str.head(LONGEST_ANSWER),
        margin=given["margin"].cast(pl.Float64).round_sig_figs(3),
    ).sort(-pl.col("margin"), pl.col("id").cast(pl.Enum(shuffled(expected["id"], "mistakes"))), nulls_last=True)


def _worst(answers: pl.DataFrame) -> pl.DataFrame:
    wrong = answers.filter(pl.col("truth") != pl.col("answer"), seed=0)
    return wrong.filter(pl.int_range(pl.len()).over("unit") < MOST_OF_ONE_UNIT).head(WORST)


def _in_turn(answers: pl.DataFrame) -> pl.DataFrame:
    """The images worth showing. Cells take turns, and so do the units in each, so a limit leaves some of all."""
    place = pl.int_range(pl.len())
    spread = answers.filter(seed=0).sort(place.over(*CELL, "unit"), maintain_order=True)
    turns = spread.with_columns(turn=place.over(CELL))
    kept = turns.filter((pl.col("truth") != pl.col("answer")) | (pl.col("turn") < RIGHT_EXAMPLES))
    return pl.concat([_worst(answers).select("id", turn=pl.lit(-1, pl.Int64)), kept.select("id", "turn")])


def _pictures(media: MediaTable, ids: pl.Series) -> dict[str, str]:
    batches = with_progress(media.batches(ids, BATCH), "Reading images")
    files = ([(media.read(name), name) for name in batch] for batch in batches)
    drawn = one_ahead(lambda file: (file[1], thumbnail_address(decode_image(*file))), files)
    return {name: address for batch in drawn for name, address in batch}


def _track(track: Track, answers: pl.DataFrame, ids: pl.Series) -> TrackView:
    def examples(rows: pl.DataFrame) -> list[Example]:
        shown = rows.filter(pl.col("id").is_in(ids.implode()))
        return [
            Example(*row)
            for row in shown.select(pl.col("id").cast(pl.Enum(ids)).to_physical(), *CELL, "margin", "words").rows()
        ]

    first, classes = answers.filter(seed=0), [*track.classes, NO_CLASS]
    matrix = np.zeros((len(track.classes), len(classes)))
    np.add.at(matrix, tuple(answers.select(CELL).to_numpy().T), 1)
    return TrackView(
        track.name,
        [isolated(name) for name in classes],
        first.group_by(CELL).len().sort(CELL).rows(),
        commonest(matrix),
        examples(first),
        examples(_worst(answers)),
        _class_table(classes, matrix, first, track.unit),
    )


def _class_table(classes: list[str], matrix: Array, answers: pl.DataFrame, unit: str) -> Table:
    tallies = {"Images": pl.len(), plural(unit).capitalize(): pl.col("unit").n_unique()}
    counted = answers.group_by("truth").agg(**tallies).sort("truth")
    all_shares = shares_of(matrix)
    rows: list[list[Cell]] = []
    for place, *sizes in counted.iter_rows():
        shares = all_shares[place]
        accuracy, shares[place] = shares[place], 0
        other = f"{isolated(classes[shares.argmax()])} ({percent(shares.max())}%)" if shares.any() else ""
        rows.append([classes[place], *sizes, percent(accuracy), other])
    columns = ("Class", *tallies, "Accuracy %", "Most often taken for")
    return Table("Accuracy by class", columns, rows)
