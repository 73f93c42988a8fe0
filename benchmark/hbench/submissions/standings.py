"""The one place that decides who is ranked, against whom, and where."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

from hbench._util.errors import HbenchError
from hbench._util.wording import those_that_hold
from hbench.core.data_version import DataVersion
from hbench.core.manifest import Manifest
from hbench.core.results import Estimate, Mode, Result
from hbench.kinds import find_kind
from hbench.kinds.protocol import Protocol
from hbench.kinds.scoring import EARLIER_FOLDS
from hbench.metrics.catalog import find_metric
from hbench.metrics.intervals import jackknife
from hbench.metrics.paired import PairedTests
from hbench.submissions.format import Entry, Submission

NOT_VERIFIED = "Not verified: its scores have not been recomputed."
UNKNOWN = "This hbench has no such task or track."


class Division(NamedTuple):
    """Results compete only with those that had the same advantages."""

    mode: Mode
    trained_on_data: bool
    """The model learnt from the task's data before the evaluation, so perhaps from its test items."""
    transductive: bool
    source: str = ""
    """The task that the model was fitted on instead."""

    @classmethod
    def of(cls, result: Result, trained_on_data: bool = False) -> "Division":
        return cls(result.mode, trained_on_data, result.transductive, result.source or "")

    @property
    def label(self) -> str:
        """Such a model is never called zero-shot, even if `fit` was skipped."""
        seen = {"zero-shot": "trained on this data", "trained": "trained on this data, and in each fold"}
        label = seen.get(self.mode, self.mode) if self.trained_on_data else self.mode
        if self.source:
            label = f"transfer from {self.source}" + (", trained on this data" if self.trained_on_data else "")
        return f"{label}, transductive" if self.transductive else label


@dataclass(frozen=True)
class Standing:
    """One result's place in a ranking."""

    submission: Submission
    entry: Entry
    result: Result
    ranks: tuple[int, int] | None
    """The best and the worst rank that paired tests allow. None if it is not ranked."""
    unranked: str
    """Why it is not ranked, or empty."""

    @property
    def score(self) -> Estimate:
        return self.result.metrics[self.result.ranking_metric]

    @property
    def above_chance(self) -> bool:
        return self.result.above_chance

    @property
    def rank_text(self) -> str:
        return rank_text(self.ranks)


@dataclass(frozen=True)
class Ranking:
    data: DataVersion
    track: str
    division: Division
    standings: list[Standing]
    """The ranked ones from best to worst, and then the others."""


def standings(
    submissions: Iterable[Submission], manifests: Iterable[Manifest], unverified: Collection[tuple[str, str]] = ()
) -> list[Ranking]:
    """Every result, in one ranking. `unverified` is what `Report.unverified` gives."""
    known = {manifest.name: manifest for manifest in manifests}
    tracks = {name: find_kind(manifest.kind).tracks(manifest) for name, manifest in known.items()}
    groups: dict[tuple[DataVersion, str, Division], list[Standing]] = defaultdict(list)
    for submission in submissions:
        for entry in submission.entries:
            for result in entry.results:
                protocol = tracks.get(result.task, {}).get(result.track)
                reason = _why_unranked(result, known[result.task], protocol) if protocol else UNKNOWN
                if (submission.id, entry.stem) in unverified:
                    reason = NOT_VERIFIED
                division = Division.of(result, submission.was_trained_on(result.task))
                groups[result.data, result.track, division].append(Standing(submission, entry, result, None, reason))
    places = {place: number for number, place in enumerate((task, track) for task in tracks for track in tracks[task])}

    def order(ranking: Ranking) -> tuple[object, ...]:
        (mode, *advantages), data = ranking.division, ranking.data
        place = places.get((data.task, ranking.track), len(places))
        version = (-data.version, data.digest, data.media_digest or "")
        return place, data.task, ranking.track, version, advantages, get_args(Mode).index(mode)

    return sorted((Ranking(*key, _ranked(members)) for key, members in groups.items()), key=order)


def paired_tests(results: Sequence[tuple[str, Result]], metric: str) -> PairedTests:
    """Of named results on one track of the same data."""
    first_name, first = results[0]
    for name, result in results:
        if result.per_unit.names != first.per_unit.names:
            raise HbenchError(
                f"{first_name} and {name} do not score the same units of {first.task}, so one was edited. "
                "`hbench verify` says which of two submissions; a run must be made again."
            )
    return PairedTests.of([jackknife(result.per_unit, metric) for _, result in results])


def rank_text(ranks: tuple[int, int] | None) -> str:
    return "\N{EN DASH}".join(map(str, dict.fromkeys(ranks or ())))


def _why_unranked(result: Result, manifest: Manifest, protocol: Protocol) -> str:
    ranking_metric = find_kind(manifest.kind).metrics[0].name
    reasons = {
        "The data is synthetic.": manifest.synthetic or result.synthetic,
        "The task is for choosing settings.": manifest.suite == "dev",
        "The task's files are not pinned yet, so results on it may be of different data.": not manifest.key_digest,
        "It was made on another version of the task.": not result.data.satisfies(manifest.pinned),
        "It does not record which media it was made on, and the task's are not pinned yet.": not result.media_digest,
        "A reference line: the model saw class labels, where the task gives only descriptions.": result.mode
        == "supervised",
        "Its prompts are not the task's.": result.conditions.prompts,
        EARLIER_FOLDS: result.conditions.earlier_folds,
        protocol.unranked: protocol.unranked,
        f"Its predictions hold too little for {ranking_metric}, which ranks. Evaluate it again.": result.ranking_metric
        != ranking_metric,
    }
    return next(iter(those_that_hold(reasons)), "")


def _ranked(members: list[Standing]) -> list[Standing]:
    def order(standing: Standing) -> tuple[object, ...]:
        name = standing.result.ranking_metric
        return bool(standing.unranked), name, -find_metric(name).advantage(standing.score.value), standing.submission.id

    members = sorted(members, key=order)
    if not (rivals := [standing for standing in members if not standing.unranked]):
        return members
    metric = find_metric(rivals[0].result.ranking_metric)
    ranges = paired_tests([(s.submission.id, s.result) for s in rivals], metric.name).rank_ranges(
        metric.higher_is_better
    )
    return [replace(s, ranks=ranks) for s, ranks in zip(rivals, ranges, strict=True)] + members[len(rivals) :]
