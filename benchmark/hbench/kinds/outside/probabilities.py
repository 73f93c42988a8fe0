"""A class for each item from a table made elsewhere, with the probabilities where it has them."""

import re

import numpy as np
import polars as pl

from hbench._util.errors import HbenchError
from hbench.core.manifest import Track
from hbench.formats.numbers import numbers_of
from hbench.formats.predictions import PROBABILITY
from hbench.formats.tables import ROW
from hbench.kinds.outside.classes import ClassTranslator
from hbench.kinds.outside.translator import numbers, spelled
from hbench.kinds.probabilities import are_probabilities, probability_columns, shortened
from hbench.kinds.protocol import Protocol
from hbench.metrics.metric import Array


class ProbabilityTranslator(ClassTranslator):
    def _by_id(self, rows: pl.DataFrame) -> pl.DataFrame:
        known = {name for protocol in self.tracks.values() for name in probability_columns(protocol.track)}
        proper = {_plain(name): name for name in known}
        found = {name: proper[_plain(name)] for name in rows.columns if _plain(name) in proper and name not in known}
        if len(set(found.values()) - set(rows.columns)) < len(found):
            raise HbenchError(f"Two columns begin with {PROBABILITY} and name one class. Keep one.")
        rows = rows.rename(found)
        if known & set(rows.columns) and "prediction" not in rows.columns:
            if len(wide := [name for name in self.tracks if name in rows.columns]) != 1:
                raise HbenchError(
                    f"The columns {PROBABILITY}CLASS go with `id,track,prediction`. Give each row one track, and its "
                    "class in `prediction`."
                )
            rows = rows.with_columns(prediction=wide[0], track=pl.lit(wide[0]))
        return super()._by_id(rows)

    def _predictions(self, protocol: Protocol, given: pl.DataFrame, exported: bool) -> pl.DataFrame:
        predictions, track = super()._predictions(protocol, given, exported), protocol.track
        found = _of_columns(track, given) if "prediction" in given.columns else _of_scores(track, given)
        if found is None:
            return predictions
        items, probabilities = found
        names = probability_columns(track)
        table = items.select("seed", "fold", id="item").hstack(pl.DataFrame(probabilities, names, orient="row"))
        folds = (
            fold.with_columns(pl.Series(name, shortened(fold[name].to_list())) for name in names)
            for fold in table.partition_by("seed", "fold", include_key=True)
        )
        return predictions.join(pl.concat(folds).drop("fold"), on=["seed", "id"])


def _plain(name: str) -> str:
    """R writes p.weak, and a person P weak."""
    return re.sub("^p[ .-]", PROBABILITY, name.lower())


def _of_columns(track: Track, given: pl.DataFrame) -> tuple[pl.DataFrame, Array] | None:
    names = probability_columns(track)
    if not any(given[name].count() for name in names if name in given.columns):
        return None
    if lacking := [name for name in names if name not in given.columns]:
        raise HbenchError(f"The track {track.name!r} has probabilities, but no column {lacking[0]}. Add it.")
    probabilities = numbers_of(given, names, "the predictions")
    if len(faulty := given[ROW].filter(~are_probabilities(probabilities))):
        raise HbenchError(
            f"In row {faulty.sort()[0]}, {', '.join(names)} are not numbers from 0 to 1 that sum to 1. Give "
            "probabilities, or remove those columns."
        )
    return given, probabilities


def _of_scores(track: Track, given: pl.DataFrame) -> tuple[pl.DataFrame, Array] | None:
    """Scores are probabilities if every item has one for each class, and those sum to 1."""
    given = given.with_columns(
        spelled("class", track.classes).cast(pl.Enum(track.classes)), score=numbers(given, "score")
    )
    ordered, classes = given.sort("seed", "item", "class"), len(track.classes)
    if len(ordered) != classes * ordered.n_unique(["seed", "item"]):
        return None
    scores = np.asarray(ordered["score"].to_numpy().reshape(-1, classes))
    return (ordered.gather_every(classes), scores) if are_probabilities(scores).all() else None
