"""A board is one table: the results on one track, of one version and pair of digests, on one axis."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import astuple

from hbench.sdk import Division, EegDetails, Manifest, Standing, Status, find_kind
from hbench_leaderboard.axes import Axis, score_axis
from hbench_leaderboard.marks import Mark
from hbench_leaderboard.wording import capitalised

LINE_LETTERS = "ABCD"
"""More reference lines than these would hide the intervals."""
Place = tuple[str, str, int, str, str | None]
"""Task, track, version, and the digests of the key and the media."""


@dataclass(frozen=True)
class Row(Standing):
    division: Division
    rivals: int
    """How many are ranked in its division."""
    status: Status | None
    current: bool
    marks: list[Mark]

    @property
    def place(self) -> Place:
        """Results with the same place were tested on the same items."""
        result = self.result
        return result.task, result.track, result.version, result.digest, result.media_digest

    @property
    def trusted(self) -> bool:
        return self.status in (None, "passed")

    @property
    def advantaged(self) -> bool:
        return self.division.trained_on_data or self.division.transductive

    @property
    def note(self) -> str:
        return self.entry.facts.note

    @property
    def parameters(self) -> int | None:
        stated = self.submission.description.parameters
        return self.entry.facts.parameters if stated is None else stated

    @property
    def hue(self) -> str:
        """The style sheets' name for its colour."""
        return "unranked" if self.ranks is None else "advantaged" if self.advantaged else self.result.mode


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
    metrics: tuple[str, ...]
    chance: float
    lines: list[Line]
    axis: Axis

    @property
    def current(self) -> bool:
        return self.rows[0].current

    def leaders(self, limit: int) -> list[Group]:
        """The best of each ranked group. The groups share `limit`, and each shows at least one."""
        ranked = [group for group in self.groups if group.ranked]
        turns = sorted(place for group in ranked for place in range(len(group.rows)))
        depth = max(1, turns[limit]) if len(turns) > limit else limit
        return [Group(group.title, True, group.rows[:depth]) for group in ranked]


def board_of(manifest: Manifest, rows: list[Row]) -> Board:
    members = defaultdict(list)
    for row in sorted(rows, key=_order):
        unranked = "Reference, not ranked" if _is_reference(row) else "Not ranked"
        members[capitalised(row.division.label) if row.ranks else unranked].append(row)
    groups = [Group(title, group[0].ranks is not None, group) for title, group in members.items()]
    rows = [row for group in groups for row in group.rows]
    lines = [Line(letter, *line) for letter, line in zip(LINE_LETTERS, _references(manifest, rows), strict=False)]
    axis = axis_of(rows, lines)
    return Board(
        groups,
        rows,
        tuple(metric.name for metric in find_kind(manifest.kind).all_metrics()),
        rows[0].score.chance,
        lines,
        axis,
    )


def axis_of(rows: Iterable[Row], lines: Iterable[Line] = ()) -> Axis:
    spanned = [value for row in rows for value in astuple(row.score) if value is not None]
    return score_axis(spanned + [line.value for line in lines])


def _order(row: Row) -> tuple[object, ...]:
    """A group stands where its best row does: ranked before unranked, and without advantages before with."""
    if row.ranks is None:
        return True, not _is_reference(row), -row.score.value
    return False, row.advantaged, -row.score.value


def _is_reference(row: Row) -> bool:
    return row.result.mode == "supervised" and row.trusted


def _references(manifest: Manifest, rows: list[Row]) -> Iterator[tuple[str, float, str]]:
    first = rows[0]
    track, metric = first.result.track, first.result.ranking_metric
    for figure in manifest.references if first.current else ():
        # One that equals chance would only hide the chance line.
        if (figure.track, figure.metric) == (track, metric) and abs(figure.value - first.score.chance) > 5e-4:
            yield figure.label, figure.value, figure.source
    if first.trusted and "control" in first.result.details:
        control = first.result.details_as(EegDetails)["control"][metric].value
        yield "The same reports without EEG", control, "The commonest of each subject's first reports."
    for row in filter(_is_reference, rows):
        yield row.submission.name, row.score.value, row.note or "Supervised"
