"""Paired tests between runs or submissions, corrected for the number of comparisons shown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb
from os import PathLike
from pathlib import Path

from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench._util.wording import percent
from hbench.core.results import Result
from hbench.formats.rendering import Cell, Table
from hbench.kinds.tracks import names_track
from hbench.metrics.intervals import jackknife
from hbench.metrics.paired import ROUNDING, compare_all
from hbench.runs.run import Run, load_run
from hbench.submissions.format import INDEX, Submission
from hbench.submissions.reading import read_submission
from hbench.submissions.standings import Division

Source = Run | Submission | str | PathLike[str]


@dataclass(frozen=True)
class Difference:
    """The first model's score less the second's, as fractions. All intervals of a comparison hold at once."""

    task: str
    track: str
    metric: str
    first: str
    second: str
    first_score: float
    second_score: float
    difference: float
    low: float
    high: float
    p_value: float

    @property
    def better(self) -> str | None:
        """None if the two cannot be told apart."""
        if self.low > ROUNDING:
            return self.first
        return self.second if self.high < -ROUNDING else None


@dataclass(frozen=True, repr=False)
class Comparison:
    differences: list[Difference]
    notes: list[str]

    def table(self) -> Table:
        rows: list[list[Cell]] = [
            [
                *(d.task, d.track, d.metric, d.first, d.second, percent(d.first_score), percent(d.second_score)),
                *(f"{100 * points:+.1f}" for points in (d.difference, d.low, d.high)),
                float(f"{d.p_value:.2g}"),
                {d.first: "A", d.second: "B", None: "unclear"}[d.better],
            ]
            for d in self.differences
        ]
        count = len(rows)
        method = "Low and High bound A - B at 95%, paired over each track's units."
        method += f" They and p are corrected for these {count} comparisons (Bonferroni)." * (count > 1)
        columns = ("Task", "Track", "Metric", "A", "B", "A %", "B %", "A - B", "Low", "High", "p", "Better")
        return Table("Paired comparisons", columns, rows, [method, *self.notes])

    def __repr__(self) -> str:
        return self.table().markdown()

    def _repr_html_(self) -> str:
        return self.table().html()


@dataclass(frozen=True)
class _Contender:
    name: str
    result: Result
    division: Division
    remarks: list[str]


def compare(
    *sources: Source, tasks: Sequence[str] = (), tracks: Sequence[str] = (), metric: str | None = None
) -> Comparison:
    """Every pair of models, on each track that they share. By default, by the track's ranking metric."""
    contenders = _chosen(list(_contenders(sources)), tasks, tracks, metric)
    groups: dict[tuple[object, ...], list[_Contender]] = defaultdict(list)
    for contender in contenders:
        result = contender.result
        groups[result.task, result.track, result.version, result.digest, result.media_digest].append(contender)
    versions = Counter((task, track) for task, track, *_ in groups)
    mixed = list(dict.fromkeys(task for (task, _), count in versions.items() if count > 1))
    notes = [f"Results on {task} with different versions or digests are not compared." for task in mixed]
    shared = [_told_apart(group) for group in groups.values() if len(group) > 1]
    if not shared:
        cause = " ".join(notes) or "No two of these have a task and a track in common."
        raise HbenchError(f"{cause} Evaluate the models on the same task, with the same hbench.")
    family = sum(comb(len(group), 2) for group in shared)
    notes += [f"{c.name} on {c.result.task}: {remark}" for group in shared for c in group for remark in c.remarks]
    notes += [f"{group[0].result.task} is synthetic." for group in shared if group[0].result.synthetic]
    differences = [difference for group in shared for difference in _differences(group, metric, family)]
    return Comparison(differences, list(dict.fromkeys(notes)))


def _load(source: Source) -> Run | Submission:
    if isinstance(source, Run | Submission):
        return source
    return read_submission(Path(source).absolute()) if Path(source, INDEX).exists() else load_run(source)


def _contenders(sources: Sequence[Source]) -> Iterator[_Contender]:
    loaded = {(one.path if isinstance(one, Run) else one.folder).resolve(): one for one in map(_load, sources)}
    if len(loaded) < 2:
        raise HbenchError("Give at least two different runs or submissions to compare.")
    own_names = [one.model if isinstance(one, Run) else one.name for one in loaded.values()]
    choices = (own_names, [path.name for path in loaded], [str(path) for path in loaded])
    for place, one in enumerate(loaded.values()):
        name = next(names[place] for names in choices if names.count(names[place]) == 1)
        if isinstance(one, Run):
            results = [(result, one.facts[result.task], one.plan.external, False) for result in one.results]
        else:
            results = [(r, e.facts, e.external, one.was_trained_on(e.task)) for e in one.entries for r in e.results]
        for result, facts, external, trained_on_data in results:
            remarks = [remark for remark in (facts.note, "Made outside the evaluator." * external) if remark]
            yield _Contender(name, result, Division(result.mode, trained_on_data, result.transductive), remarks)


def _chosen(
    contenders: list[_Contender], tasks: Sequence[str], tracks: Sequence[str], metric: str | None
) -> list[_Contender]:
    def check(what: str, requests: Sequence[str], known: list[str]) -> None:
        for request in requests:
            if request not in known:
                raise unknown_name(f"{what} in these results called", request, dict.fromkeys(known))

    results = [contender.result for contender in contenders]
    check("task", tasks, [result.task for result in results])
    check("track", tracks, [name for result in results for name in (result.track, result.track.partition("@")[0])])
    check("metric", [metric] if metric else [], [name for result in results for name in result.metrics])
    return [
        contender
        for contender, result in zip(contenders, results, strict=True)
        if (not tasks or result.task in tasks)
        and (not tracks or any(names_track(request, result.track) for request in tracks))
        and (not metric or metric in result.metrics)
    ]


def _told_apart(group: list[_Contender]) -> list[_Contender]:
    """Where the models had different advantages, their names say so."""
    if len({contender.division for contender in group}) == 1:
        return group
    return [replace(contender, name=f"{contender.name} ({contender.division.label})") for contender in group]


def _differences(group: list[_Contender], metric: str | None, family: int) -> Iterator[Difference]:
    first = group[0].result
    if any(contender.result.per_unit.names != first.per_unit.names for contender in group):
        raise HbenchError(
            f"{some_of(c.name for c in group)} do not score the same units of {first.task}, so one was edited. "
            "Make it again."
        )
    metric = metric or first.ranking_metric
    scores = [jackknife(contender.result.per_unit, metric) for contender in group]
    tests = compare_all(scores, family)
    for a, b in combinations(range(len(group)), 2):
        difference, half = float(tests.differences[a, b]), float(tests.half_widths[a, b])
        yield Difference(
            task=first.task,
            track=first.track,
            metric=metric,
            first=group[a].name,
            second=group[b].name,
            first_score=scores[a].value,
            second_score=scores[b].value,
            difference=difference,
            low=max(-1.0, difference - half),
            high=min(1.0, difference + half),
            p_value=float(tests.p_values[a, b]),
        )
