"""The papers' own numbers for a track, beside what the commonest answer would score."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from math import log10
from typing import Any

from hbench.sdk import Manifest, Metric, Track, find_metric
from hbench_leaderboard.axes import Axis, score_axis
from hbench_leaderboard.wording import scale_of


@dataclass(frozen=True)
class Reported:
    metrics: list[Metric[Any]]
    """The first is plotted."""
    by_source: dict[str, dict[str, dict[str, float]]]
    """By source, then by label, then by metric."""
    majority: dict[str, float]
    """By metric. Empty where the labels are unknown, and without classes, as a paper's gallery differs."""
    axis: Axis | None
    """None where there is nothing to set the numbers against."""

    def text(self, value: float, metric: Metric[Any]) -> str:
        scale = scale_of(metric)
        return f"{scale * value:.{self._decimals - round(log10(scale))}f}"

    @cached_property
    def _decimals(self) -> int:
        """As many as the paper prints, so that none of its numbers is rounded again."""
        values = [value for rows in self.by_source.values() for row in rows.values() for value in row.values()]
        return 3 if all(round(value, 3) == value for value in values) else 4


def reported_on(manifest: Manifest, track: Track) -> Reported | None:
    figures = [figure for figure in manifest.reported if figure.track == track.name]
    if not figures:
        return None
    metrics = list(map(find_metric, dict.fromkeys(figure.metric for figure in figures)))
    by_source: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for figure in figures:
        by_source[figure.source][figure.label][figure.metric] = figure.value
    chance, first = manifest.chance.get(track.name, {}), metrics[0]
    if not track.classes or first.name not in chance:
        return Reported(metrics, by_source, {}, None)
    plotted = [figure.value for figure in figures if figure.metric == first.name]
    return Reported(metrics, by_source, chance, score_axis([*plotted, chance[first.name]], first))
