"""A board is one table: the results on one track, of one version and pair of digests, on one axis."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypedDict

from msgspec.structs import astuple

from hbench.sdk import Estimate, Manifest, Metric, find_kind
from hbench_leaderboard.axes import Axis, score_axis
from hbench_leaderboard.marks import SUPERVISED
from hbench_leaderboard.rows import Row
from hbench_leaderboard.wording import capitalised

LINE_LETTERS = "ABCD"
"""More reference lines than these would hide the intervals."""


class Controlled(TypedDict, total=False):
    control: dict[str, Estimate]
    """By metric, what a calibrated track's labels score by themselves."""


@dataclass(frozen=True)
class Line:
    """A reference line across a board's plot."""

    letter: str
    label: str
    value: float
    source: str


@dataclass(frozen=True)
class Group:
    title: str
    ranked: bool
    rows: list[Row]


@dataclass(frozen=True)
class Board:
    groups: list[Group]
    rows: list[Row]
    metrics: list[Metric[Any]]
    """The one that ranks comes first."""
    chance: dict[str, float]
    control: dict[str, Estimate]
    """Both are by metric."""
    lines: list[Line]
    axis: Axis | None
    """None if no row can be plotted."""

    @property
    def current(self) -> bool:
        return self.rows[0].current

    @property
    def metric(self) -> Metric[Any]:
        return self.metrics[0]

    @property
    def other_metrics(self) -> list[Metric[Any]]:
        """Those that any row has. Some need more than a model must give, such as probabilities."""
        return [metric for metric in self.metrics[1:] if any(metric.name in row.result.metrics for row in self.rows)]

    @property
    def ranked(self) -> list[Group]:
        return [group for group in self.groups if group.ranked]

    @property
    def contested(self) -> bool:
        """Whether any ranked entry is above chance."""
        return any(row.above_chance for row in self.rows if row.ranks)

    def leaders(self, limit: int) -> list[Group]:
        """The best of each ranked group. The groups share `limit`, and each shows at least one."""
        turns = sorted(place for group in self.ranked for place in range(len(group.rows)))
        depth = max(1, turns[limit]) if len(turns) > limit else limit
        return [Group(group.title, True, group.rows[:depth]) for group in self.ranked]


def board_of(manifest: Manifest, rows: list[Row]) -> Board:
    members = defaultdict(list)
    for row in sorted(rows, key=_order):
        unranked = "Reference, not ranked" if _is_reference(row) else "Not ranked"
        members[capitalised(row.division.label) if row.ranks else unranked].append(row)
    groups = [Group(title, group[0].ranks is not None, group) for title, group in members.items()]
    rows = [row for group in groups for row in group.rows]
    metrics, trusted = find_kind(manifest.kind).all_metrics(), [row.result for row in rows if row.trusted]
    chance = {name: estimate.chance for result in reversed(trusted) for name, estimate in result.metrics.items()}
    control = trusted[0].details_as(Controlled).get("control", {}) if trusted else {}
    plotted = [row for row in rows if row.counts_on(metrics[0])]
    references = _references(manifest, plotted, control) if plotted else iter(())
    lines = [Line(letter, *line) for letter, line in zip(LINE_LETTERS, references, strict=False)]
    return Board(groups, rows, metrics, chance, control, lines, axis_of(rows, metrics[0], lines))


def axis_of(rows: Iterable[Row], metric: Metric[Any], lines: Iterable[Line] = ()) -> Axis | None:
    estimates = [row.result.metrics[metric.name] for row in rows if row.counts_on(metric)]
    spanned = [value for estimate in estimates for value in astuple(estimate) if value is not None]
    return score_axis(spanned + [line.value for line in lines], metric) if spanned else None


def _order(row: Row) -> tuple[object, ...]:
    """A group stands where its best row does: ranked before unranked, and without advantages before with."""
    if row.ranks is None:
        return True, not _is_reference(row), not row.trusted, -len(row.result.metrics), -row.merit
    return False, row.advantaged, -row.merit


def _is_reference(row: Row) -> bool:
    return row.result.mode == SUPERVISED.key and row.trusted


def _references(manifest: Manifest, rows: list[Row], control: dict[str, Estimate]) -> Iterator[tuple[str, float, str]]:
    first = rows[0]
    track, metric = first.result.track, first.metric.name
    known = [figure for figure in manifest.references if (figure.track, figure.metric) == (track, metric)]
    lines = [(figure.label, figure.value, figure.source) for figure in known if first.current]
    if metric in control:
        lines.append(("The control", control[metric].value, "It has only the calibration's labels"))
    # One that equals chance would only hide the chance line.
    yield from (line for line in lines if abs(line[1] - first.score.chance) > 5e-4)
    for row in filter(_is_reference, rows):
        yield row.submission.name, row.score.value, row.note or "Supervised"
