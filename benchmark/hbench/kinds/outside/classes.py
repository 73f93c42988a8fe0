"""A class for each item, from a table made elsewhere."""

from pathlib import Path

import polars as pl

from hbench._util.errors import HbenchError, unknown_name
from hbench.formats.tables import ROW, read_table
from hbench.kinds.outside.translator import Translator, check_filled, in_order, numbers, spelled
from hbench.kinds.protocol import Protocol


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
