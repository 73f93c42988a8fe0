"""The papers' own numbers for a track, beside what the commonest answer would score."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from hbench.sdk import Manifest
from hbench_leaderboard.axes import Axis, score_axis


@dataclass(frozen=True)
class Reported:
    metrics: list[str]
    """The first is plotted."""
    by_source: dict[str, dict[str, dict[str, float]]]
    """By source, then by label, then by metric."""
    majority: dict[str, float]
    """By metric. Empty where the labels are unknown, and for retrieval, whose papers use other galleries."""
    axis: Axis | None
    """None where there is nothing to set the numbers against."""

    @cached_property
    def decimals(self) -> int:
        """As many as the paper prints, so that none of its numbers is rounded again."""
        values = [value for rows in self.by_source.values() for row in rows.values() for value in row.values()]
        return 1 if all(round(value, 3) == value for value in values) else 2


def reported_on(manifest: Manifest, track: str) -> Reported | None:
    figures = [figure for figure in manifest.reported if figure.track == track]
    if not figures:
        return None
    metrics = list(dict.fromkeys(figure.metric for figure in figures))
    by_source: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for figure in figures:
        by_source[figure.source][figure.label][figure.metric] = figure.value
    chance = manifest.chance.get(track, {})
    if manifest.kind == "retrieval" or metrics[0] not in chance:
        return Reported(metrics, by_source, {}, None)
    plotted = [figure.value for figure in figures if figure.metric == metrics[0]]
    return Reported(metrics, by_source, chance, score_axis([*plotted, chance[metrics[0]]]))
