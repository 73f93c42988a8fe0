"""A class for each item, from a table made elsewhere."""

from pathlib import Path

import polars as pl

from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench._util.progress import say
from hbench.core.manifest import Track
from hbench.formats.tables import ROW, read_table
from hbench.kinds.confusions import ClassProtocol
from hbench.kinds.naming import NO_CLASS, ClassNames
from hbench.kinds.outside.translator import Translator, check_filled, in_order, numbers, spelled
from hbench.kinds.protocol import Protocol

LEAST_NAMED_SHARE = 0.1
"""A file in which fewer answers name a class is of another sort, or for another track."""


class ClassTranslator(Translator):
    def read(self, path: Path) -> pl.DataFrame:
        return read_table(path, ["id"], ["seed", "track", "prediction", "class", "score", *map(str.lower, self.tracks)])

    def from_answers(self, rows: pl.DataFrame) -> pl.DataFrame:
        if isinstance(rows["prediction"].dtype, pl.List):
            raise HbenchError(f"On {self.key.manifest.name}, each prediction is a class's name.")
        return rows

    def _by_id(self, rows: pl.DataFrame) -> pl.DataFrame:
        check_filled(rows, "id")
        if "prediction" in rows.columns or {"class", "score"} <= set(rows.columns):
            return rows
        if not (wide := [name for name in map(str.lower, self.tracks) if name in rows.columns]):
            raise HbenchError(
                "Beside `id`, the table needs the column `prediction`; or `class` and `score`; or a column for each "
                f"track, such as `{next(iter(self.tracks))}`."
            )
        index = [name for name in (ROW, "id", "seed") if name in rows.columns]
        return rows.unpivot(wide, index=index, variable_name="track", value_name="prediction")

    def _unnamed_track(self) -> str:
        if len(self.tracks) > 1:
            raise HbenchError(
                f"Say which track this is, with a column `track` or with --track: {', '.join(self.tracks)}."
            )
        return next(iter(self.tracks))

    def _predictions(self, protocol: Protocol, given: pl.DataFrame, exported: bool) -> pl.DataFrame:
        track = protocol.track
        if "prediction" in given.columns:
            if isinstance(protocol, ClassProtocol) and protocol.takes_words:
                return given.select("seed", prediction=_named(given["prediction"], track), id="item")
            check_filled(given, "prediction")
            return given.select("seed", spelled("prediction", track.classes), id="item")
        check_filled(given, "class")
        given = given.with_columns(spelled("class", track.classes), score=numbers(given, "score"))
        if len(strangers := given.filter(~pl.col("class").is_in(track.classes))):
            raise unknown_name(f"{track.name} class", strangers["class"][0], track.classes)
        return (
            in_order(given.with_columns(own="class"), "class")
            .filter(place=1)
            .select("seed", id="item", prediction="own")
        )


def _named(given: pl.Series, track: Track) -> pl.Series:
    """The class that each answer names. An empty one names none."""
    answers, names = given.cast(pl.String).fill_null(""), ClassNames(track.classes)
    predictions = answers.replace_strict({answer: names.named_by(answer) for answer in answers.unique()})
    unnamed = answers.filter((predictions == NO_CLASS) & (answers != NO_CLASS)).alias("answer")
    are_numbers = not answers.filter(answers != "").cast(pl.Float64, strict=False).has_nulls()
    if are_numbers:
        unnamed = answers.filter(~answers.is_in(track.classes)).alias("answer")
    counts = unnamed.value_counts().sort("count", "answer", descending=[True, False])
    commonest = some_of((repr(answer[:40]) for answer in counts["answer"]), 3)
    if len(unnamed) > (1 - LEAST_NAMED_SHARE) * len(answers) or (are_numbers and (unnamed != "").any()):
        raise HbenchError(
            f"The track {track.name!r} has no class {commonest}. Use: {some_of(track.classes, 30)}. {len(unnamed):,} "
            f"of {len(answers):,} answers name none, which looks like a mistake in the file. Write names, and no "
            f"class numbers; where the model really gave no class, write {NO_CLASS}."
        )
    if len(unnamed):
        say(f"{track.name}: the commonest answers that name no class, or several, are {commonest}.")
    return predictions
