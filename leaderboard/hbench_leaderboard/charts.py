"""The geometry of the charts that are more than one interval. The templates draw them as inline SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

from hbench import Result
from hbench.sdk import UnitConfusions, confusion_matrix, unit_values
from hbench_leaderboard.axes import Axis, score_axis, time_axis
from hbench_leaderboard.boards import Board
from hbench_leaderboard.rows import Row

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
    """From best to worst."""
    frontier: list[Point]
    """Ranked results without an advantage that no quicker one outscores, from quick to slow."""
    labels: dict[str, tuple[str, tuple[int, int]]]
    """By the key of a point's row, its letter and that letter's offset in pixels. Only some points have one."""

    def label_of(self, point: Point) -> tuple[str, tuple[int, int]]:
        return self.labels.get(point.row.key, ("", LABEL_OFFSETS[0]))


def cost_chart(board: Board) -> CostChart | None:
    plotted = (row for row in board.rows if row.counts_on(board.metric))
    points = [Point(row, row.entry.facts.seconds) for row in plotted if row.entry.facts.seconds]
    if len(points) < 2 or board.axis is None:
        return None
    points.sort(key=lambda point: -point.row.merit)
    frontier: list[Point] = []
    for point in sorted(points, key=lambda point: point.seconds):
        row = point.row
        if row.ranks and not row.advantaged and (not frontier or row.merit > frontier[-1].row.merit):
            frontier.append(point)
    leading = {id(point) for point in frontier}
    named = sorted(points, key=lambda point: id(point) not in leading)[: len(LABELS)]
    named.sort(key=lambda point: -point.row.merit)
    time = time_axis([point.seconds for point in points])
    width, height = SMALLEST_PLOT
    spots = [
        complex(time.share(point.seconds) * width, -board.axis.share(point.row.score.value) * height) / 100
        for point in named
    ]
    labels = zip(named, LABELS, _label_offsets(spots), strict=False)
    return CostChart(time, points, frontier, {point.row.key: (letter, offset) for point, letter, offset in labels})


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
    ps = next((row for row in model if row.place == (task, "ps", *version) and row.division == sr.division), None)
    if ps is None or not ps.trusted:
        return None
    scores = [unit_values(row.result.per_unit, row.result.ranking_metric).tolist() for row in (ps, sr)]
    axis = score_axis([*scores[0], *scores[1], ps.score.chance, sr.score.chance], sr.metric)
    return SubjectChart(axis, list(zip(sr.result.per_unit.names, *scores, strict=True)), ps, sr)


def confusions(result: Result) -> list[tuple[str, float, list[float]]]:
    """For each true class: its name, its count, and the share of each answer. Empty without classes."""
    units = result.per_unit
    if not isinstance(units, UnitConfusions):
        return []
    return [
        (name, counts.sum(), (counts / (counts.sum() or 1)).tolist())
        for name, counts in zip(units.classes, confusion_matrix(units), strict=True)
    ]
