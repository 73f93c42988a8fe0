"""The geometry of the charts that are more than one interval. The templates draw them as inline SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

from hbench import Result
from hbench.sdk import UnitConfusions, confusion_matrix, unit_values
from hbench_leaderboard.axes import Axis, score_axis, time_axis
from hbench_leaderboard.boards import Board, Row

LABELS = "abcdefghjk"
"""Letters, because a number would read as a rank."""
SMALLEST_PLOT = (250, 280)
"""In pixels. Labels that stay apart on a phone do so on any screen."""
LABEL_OFFSETS = ((11, -9), (-11, -9), (13, 0), (-13, 0), (11, 11), (-11, 11), (22, -8), (-22, 8))


@dataclass(frozen=True)
class Point:
    row: Row
    seconds: float


@dataclass(frozen=True)
class CostChart:
    time: Axis
    points: list[Point]
    frontier: list[Point]
    """Ranked results without an advantage that no quicker one outscores, from quick to slow."""
    labels: list[tuple[str, Point, tuple[int, int]]]
    """The points that are lettered, each with its letter's offset in pixels."""


def cost_chart(board: Board) -> CostChart | None:
    points = [Point(row, row.entry.facts.seconds) for row in board.rows if row.trusted and row.entry.facts.seconds]
    if len(points) < 2:
        return None
    points.sort(key=lambda point: -point.row.score.value)
    frontier: list[Point] = []
    for point in sorted(points, key=lambda point: point.seconds):
        row = point.row
        if row.ranks and not row.advantaged and (not frontier or row.score.value > frontier[-1].row.score.value):
            frontier.append(point)
    leading = {id(point) for point in frontier}
    named = sorted(points, key=lambda point: id(point) not in leading)[: len(LABELS)]
    named.sort(key=lambda point: -point.row.score.value)
    time = time_axis([point.seconds for point in points])
    width, height = SMALLEST_PLOT
    spots = [
        complex(time.share(point.seconds) * width, -board.axis.share(point.row.score.value) * height) / 100
        for point in named
    ]
    return CostChart(time, points, frontier, list(zip(LABELS, named, _label_offsets(spots), strict=False)))


def _label_offsets(spots: list[complex]) -> list[tuple[int, int]]:
    """Each label takes the first place around its point that is clear, or else the clearest."""
    taken, offsets = list(spots), []
    for spot in spots:
        room = {offset: min(12, *(abs(spot + complex(*offset) - other) for other in taken)) for offset in LABEL_OFFSETS}
        offsets.append(max(room, key=room.__getitem__))
        taken.append(spot + complex(*offsets[-1]))
    return offsets


@dataclass(frozen=True)
class SubjectChart:
    axis: Axis
    subjects: list[tuple[str, float, float]]
    """Name, PS score, SR score."""
    ps: Row
    sr: Row


def subject_chart(entry: Sequence[Row], model: Sequence[Row]) -> SubjectChart | None:
    """For the entry that has the SR track. The model's PS track may come from another run."""
    sr = next((row for row in entry if row.result.track == "sr"), None)
    if sr is None:
        return None
    task, _, *version = sr.place
    ps = next((row for row in model if row.place == (task, "ps", *version) and row.result.mode == sr.result.mode), None)
    if ps is None or not ps.trusted:
        return None
    scores = [unit_values(row.result.per_unit, row.result.ranking_metric).tolist() for row in (ps, sr)]
    axis = score_axis([*scores[0], *scores[1], ps.score.chance, sr.score.chance])
    return SubjectChart(axis, list(zip(sr.result.per_unit.names, *scores, strict=True)), ps, sr)


def confusions(result: Result) -> list[tuple[str, float, list[float]]]:
    """For each true class: its name, its count, and the share of each answer. Empty for retrieval."""
    units = result.per_unit
    if not isinstance(units, UnitConfusions):
        return []
    return [
        (name, counts.sum(), (counts / (counts.sum() or 1)).tolist())
        for name, counts in zip(units.classes, confusion_matrix(units), strict=True)
    ]
