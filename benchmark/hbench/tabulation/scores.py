"""The cells of a table of models by tasks: each score, its spread over the seeds, and whether it leads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import stdev
from typing import Literal, NamedTuple

import polars as pl
from msgspec.structs import replace

from hbench._util.errors import HbenchError
from hbench.core.data_version import DataVersion
from hbench.core.results import Estimate, UnitConfusions
from hbench.kinds.scoring import judged, score_predictions
from hbench.metrics.catalog import find_metric
from hbench.metrics.classification import CountMetric
from hbench.metrics.intervals import ROUNDING, jackknife
from hbench.metrics.paired import ALPHA
from hbench.submissions.contenders import Contender, Source, common_metric, contenders_of
from hbench.submissions.standings import paired_tests

Mark = Literal["best", "tie", ""]
Row = tuple[str, str]
"""A model's name and its mode."""


class Column(NamedTuple):
    data: DataVersion
    track: str
    metric: str


@dataclass(frozen=True)
class Score:
    contender: Contender
    column: Column
    mark: Mark
    spread: float | None
    """The standard deviation over the seeds. None with one seed, or if the predictions cannot be scored here."""

    @property
    def estimate(self) -> Estimate:
        return self.contender.result.metrics[self.column.metric]

    @property
    def row(self) -> Row:
        return self.contender.name, _mode(self.contender)


def scores_of(
    sources: Sequence[Source], tasks: Sequence[str], tracks: Sequence[str], metrics: Sequence[str]
) -> list[Score]:
    """Column by column. Without `metrics`, each has the first one that all of its results have."""
    places: dict[tuple[DataVersion, str], dict[str, list[Contender]]] = defaultdict(lambda: defaultdict(list))
    for metric in dict.fromkeys(metrics or [""]):
        for contender in contenders_of(sources, tasks, tracks, metric):
            places[contender.result.data, contender.result.track][metric].append(contender)
    if not places:
        raise HbenchError("No result has that task, track and metric together. Leave one of them out.")
    order = list(dict.fromkeys(data for data, _ in places))
    return [
        score
        for place in sorted(places, key=lambda place: order.index(place[0]))
        for metric, group in places[place].items()
        for score in _of_column(Column(*place, metric or common_metric(group)), group)
    ]


def _mode(contender: Contender) -> str:
    """Results compete only with those that have the same."""
    return contender.division.label + (", other prompts" if contender.result.conditions.prompts else "")


def _of_column(column: Column, group: list[Contender]) -> Iterator[Score]:
    marks: dict[int, Mark] = {}
    for mode in set(map(_mode, group)):
        rivals = [contender for contender in group if _mode(contender) == mode]
        marks |= zip(map(id, rivals), _marks(rivals, column.metric), strict=True)
    for contender in group:
        yield Score(contender, column, marks[id(contender)], _spread(contender, column.metric))


def _marks(rivals: list[Contender], name: str) -> list[Mark]:
    """By the verdicts of `compare`. Nobody leads alone, at chance, or where the units are too few for a test."""
    merits = [find_metric(name).advantage(rival.result.metrics[name].value) for rival in rivals]
    leader = merits.index(max(merits))
    best = rivals[leader].result
    if len(rivals) == 1 or not judged(replace(best, metrics={name: best.metrics[name]})).above_chance:
        return [""] * len(rivals)
    tests = paired_tests([(rival.name, rival.result) for rival in rivals], name)
    tied = (tests.p_values * tests.pair_corrections)[leader] >= ALPHA
    return [
        "best" if merits[leader] - merit < ROUNDING else "tie" if is_tied else ""
        for merit, is_tied in zip(merits, tied, strict=True)
    ]


def _spread(contender: Contender, name: str) -> float | None:
    result, seeds = contender.result, range(contender.result.seeds)
    if result.seeds == 1 or result.seeds_alike:
        return 0.0 if result.seeds_alike else None
    if isinstance(units := result.per_unit, UnitConfusions) and isinstance(find_metric(name), CountMetric):
        by_seed = (replace(units, counts=[(0, *row[1:]) for row in units.counts if row[0] == seed]) for seed in seeds)
        return stdev(jackknife(one, name).value for one in by_seed)
    try:
        key, predictions = contender.record()
    except HbenchError:
        return None  # The table says so.
    alone = (predictions.filter(track=result.track, seed=seed).with_columns(seed=pl.lit(0)) for seed in seeds)
    scored = (score_predictions(key, rows, result.mode, metrics=[name], conditions=result.conditions) for rows in alone)
    return stdev(one.metrics[name].value for [one] in scored)
