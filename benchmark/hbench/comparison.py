"""Paired tests and ranks among runs or submissions, by the same tests as the leaderboard's."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from hbench._util.errors import HbenchError
from hbench.core.data_version import DataVersion
from hbench.formats.rendering import Cell, Table
from hbench.metrics.catalog import find_metric
from hbench.metrics.paired import ALPHA
from hbench.submissions.contenders import Contender, Source, common_metric, contenders_of
from hbench.submissions.standings import paired_tests, rank_text

METHOD = (
    "Low and High bound A - B at 95%, paired over each track's units. Among more than two models, they and p are "
    "corrected by Holm's step-down over each model's own comparisons."
)


@dataclass(frozen=True)
class Difference:
    """The first model's score less the second's. With too few units, there is no interval and no p-value."""

    task: str
    track: str
    metric: str
    first: str
    second: str
    first_score: float
    second_score: float
    difference: float
    low: float | None
    high: float | None
    p_value: float | None

    @property
    def better(self) -> str | None:
        """None if the two cannot be told apart."""
        if self.p_value is None or self.p_value >= ALPHA:
            return None
        return self.first if find_metric(self.metric).advantage(self.difference) > 0 else self.second


@dataclass(frozen=True)
class Rank:
    """The range that holds for this model at 95%, among those compared."""

    task: str
    track: str
    metric: str
    model: str
    score: float
    best: int
    worst: int


@dataclass(frozen=True, repr=False)
class Comparison:
    differences: list[Difference]
    notes: list[str]
    ranks: list[Rank]

    def table(self) -> Table:
        columns = ("Task", "Track", "Metric", "A", "B", "A %", "B %", "A - B", "Low", "High", "p", "Better")
        return Table("Paired comparisons", columns, list(map(_row, self.differences)), [METHOD, *self.notes])

    def tables(self) -> list[Table]:
        """With the ranks, where any track has more than two models."""
        if len(self.ranks) == 2 * len(self.differences) and len({rank.model for rank in self.ranks}) == 2:
            return [self.table()]
        rows = [
            (r.task, r.track, r.metric, r.model, find_metric(r.metric).text(r.score), rank_text((r.best, r.worst)))
            for r in self.ranks
        ]
        return [self.table(), Table("Ranks", ("Task", "Track", "Metric", "Model", "Score %", "Rank"), rows)]

    def __repr__(self) -> str:
        return "\n".join(table.markdown() for table in self.tables())

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self.tables())


def compare(
    *sources: Source, tasks: Sequence[str] = (), tracks: Sequence[str] = (), metric: str | None = None
) -> Comparison:
    """Paired tests of every two models, on each track that they share.

    The metric is by default the first that all of them have. The comparison has the lists `differences`, `ranks`
    and `notes`.
    """
    groups: dict[tuple[DataVersion, str], list[Contender]] = defaultdict(list)
    for contender in contenders_of(sources, tasks, tracks, metric, fewest=2):
        groups[contender.result.data, contender.result.track].append(contender)
    versions = Counter((data.task, track) for data, track in groups)
    mixed = list(dict.fromkeys(task for (task, _), count in versions.items() if count > 1))
    notes = [f"Results on {task} with different versions or digests are not compared." for task in mixed]
    if not (shared := [_told_apart(group) for group in groups.values() if len(group) > 1]):
        cause = " ".join(notes) or "No two of these have a task and a track in common."
        raise HbenchError(f"{cause} Evaluate the models on the same task, with the same hbench.")
    notes += [f"{c.name} on {c.result.task}: {remark}" for group in shared for c in group for remark in c.remarks]
    notes += [f"{group[0].result.task} is synthetic." for group in shared if group[0].result.synthetic]
    found = [finding for group in shared for finding in _tested(group, metric or common_metric(group))]
    differences, ranks = [f for f in found if isinstance(f, Difference)], [f for f in found if isinstance(f, Rank)]
    return Comparison(differences, list(dict.fromkeys(notes)), ranks)


def _row(d: Difference) -> list[Cell]:
    text = find_metric(d.metric).text
    signed = [
        "" if gap is None else f"{'-' if gap < 0 else '+'}{text(abs(gap))}" for gap in (d.difference, d.low, d.high)
    ]
    better = {d.first: "A", d.second: "B", None: "too few units" if d.p_value is None else "unclear"}[d.better]
    p = None if d.p_value is None else float(f"{d.p_value:.2g}")
    return [d.task, d.track, d.metric, d.first, d.second, text(d.first_score), text(d.second_score), *signed, p, better]


def _told_apart(group: list[Contender]) -> list[Contender]:
    """Where the models had different advantages, their names say so."""
    if len({contender.division for contender in group}) == 1:
        return group
    return [replace(contender, name=f"{contender.name} ({contender.division.label})") for contender in group]


def _tested(group: list[Contender], name: str) -> Iterator[Difference | Rank]:
    metric, tests = find_metric(name), paired_tests([(c.name, c.result) for c in group], name)
    place, scores = (group[0].result.task, group[0].result.track, name), [c.result.metrics[name].value for c in group]
    half_widths, span = tests.half_widths(tests.pair_corrections), metric.bounds[1] - metric.bounds[0]
    for a, b in combinations(range(len(group)), 2):
        gap, half = float(tests.differences[a, b]), float(half_widths[a, b])
        p = min(1.0, float(tests.p_values[a, b] * tests.pair_corrections[a, b]))
        test = (max(-span, gap - half), min(span, gap + half), p) if tests.levels else (None, None, None)
        yield Difference(*place, group[a].name, group[b].name, scores[a], scores[b], gap, *test)
    ranked = zip(group, scores, tests.rank_ranges(metric.higher_is_better), strict=True)
    for contender, score, ranks in sorted(ranked, key=lambda row: -metric.advantage(row[1])):
        yield Rank(*place, contender.name, score, *ranks)
