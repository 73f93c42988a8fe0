"""The one place that decides who is ranked, against whom, and where."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, get_args

from hbench._util.errors import HbenchError
from hbench.core.manifest import Manifest
from hbench.core.results import Estimate, Mode, Result
from hbench.kinds.tracks import all_tracks, is_ranked
from hbench.metrics.intervals import jackknife
from hbench.metrics.paired import compare_all
from hbench.submissions.format import Entry, Submission

NOT_VERIFIED = "Not verified: its scores have not been recomputed."


class Division(NamedTuple):
    """Results compete only with those that had the same advantages."""

    mode: Mode
    trained_on_data: bool
    """The model learnt from the task's data before the evaluation, so perhaps from its test items."""
    transductive: bool

    @property
    def label(self) -> str:
        """Such a model is never called zero-shot, even if `fit` was skipped."""
        seen = {"zero-shot": "trained on this data", "trained": "trained on this data, and in each fold"}
        label = seen.get(self.mode, self.mode) if self.trained_on_data else self.mode
        return label + ", transductive" * self.transductive


@dataclass(frozen=True)
class Standing:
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
        """Whether its whole interval lies above chance."""
        return self.score.low > self.score.chance

    @property
    def rank_text(self) -> str:
        return "\N{EN DASH}".join(map(str, dict.fromkeys(self.ranks or ())))


@dataclass(frozen=True)
class Ranking:
    task: str
    track: str
    version: int
    digest: str
    media_digest: str | None
    division: Division
    standings: list[Standing]
    """The ranked ones from best to worst, and then the others."""


def standings(
    submissions: Iterable[Submission], manifests: Iterable[Manifest], unverified: Collection[tuple[str, str]] = ()
) -> list[Ranking]:
    """Every result, in one ranking. `unverified` is what `Report.unverified` gives."""
    known = {manifest.name: manifest for manifest in manifests}
    groups: dict[tuple[str, str, int, str, str | None, Division], list[Standing]] = defaultdict(list)
    for submission in submissions:
        for entry in submission.entries:
            for result in entry.results:
                reason = _why_unranked(result, known.get(result.task))
                if (submission.id, entry.stem) in unverified:
                    reason = NOT_VERIFIED
                division = Division(result.mode, submission.was_trained_on(result.task), result.transductive)
                groups[result.task, result.track, result.version, result.digest, result.media_digest, division].append(
                    Standing(submission, entry, result, None, reason)
                )
    places = {
        (task, track): place
        for place, (task, track) in enumerate((m.name, name) for m in known.values() for name in all_tracks(m))
    }

    def order(ranking: Ranking) -> tuple[object, ...]:
        mode, *advantages = ranking.division
        place = places.get((ranking.task, ranking.track), len(places))
        version = (-ranking.version, ranking.digest, ranking.media_digest or "")
        return place, ranking.task, ranking.track, version, advantages, get_args(Mode).index(mode)

    return sorted((Ranking(*key, _ranked(members)) for key, members in groups.items()), key=order)


def _why_unranked(result: Result, manifest: Manifest | None) -> str:
    if manifest is None or result.track not in all_tracks(manifest):
        return "This hbench has no such task or track."
    if manifest.synthetic or result.synthetic:
        return "The data is synthetic."
    if manifest.key_digest is None:
        return "The task's files are not pinned yet, so results on it may be of different data."
    if (result.version, result.digest) != (manifest.version, manifest.key_digest) or (
        manifest.media_digest not in (None, result.media_digest)
    ):
        return "It was made on another version of the task."
    if not result.media_digest:
        return "It does not record which media it was made on, and the task's are not pinned yet."
    if result.mode == "supervised":
        return "A reference line: the model saw class labels, where the task gives only descriptions."
    return "" if is_ranked(result.track) else "In-batch tracks exist only to compare with the paper."


def _ranked(members: list[Standing]) -> list[Standing]:
    members = sorted(members, key=lambda s: (bool(s.unranked), -s.score.value, s.submission.id))
    rivals = [standing for standing in members if not standing.unranked]
    if not rivals:
        return members
    for rival in rivals:
        if rival.result.per_unit.names != rivals[0].result.per_unit.names:
            raise HbenchError(
                f"{rivals[0].submission.id} and {rival.submission.id} do not score the same units of "
                f"{rival.result.task}, so one was edited. `hbench verify` says which."
            )
    ranges = compare_all([jackknife(s.result.per_unit, s.result.ranking_metric) for s in rivals]).rank_ranges()
    ranked = [Standing(s.submission, s.entry, s.result, ranks, "") for s, ranks in zip(rivals, ranges, strict=True)]
    return ranked + members[len(rivals) :]
