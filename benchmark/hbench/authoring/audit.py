"""A task's audit: its sizes and chance levels, and the leaks and shortcuts that could flatter a score."""

from pathlib import Path

from hbench._util.documents import Document
from hbench._util.errors import UnavailableError
from hbench._util.progress import say
from hbench.authoring.resolution import resolutions
from hbench.core.manifest import Finding
from hbench.core.task import AnswerKey, Task
from hbench.data.store import load_key
from hbench.formats.rendering import Table
from hbench.kinds import find_kind, load_task_data
from hbench.kinds.findings import NOT_CHECKED, SUSPICIOUS
from hbench.kinds.scoring import score_blind
from hbench.own.loading import REFUSED

SHORTCUT = 0.1
"""How far above chance a score made without the media must be, to keep an audit from clearing a task."""


class Audit(Document, kw_only=True, frozen=True):
    task: str
    version: int
    synthetic: bool
    digest: str
    media_digest: str | None
    """None where the media were not at hand."""
    counts: dict[str, int]
    chance: dict[str, dict[str, float]]
    resolution: dict[str, float]
    """By track, the smallest difference in the ranking metric that it can detect."""
    leaks: int
    unsettled: list[str]
    """The topics of findings that may be leaks, though no check can say so."""
    findings: list[Finding]

    def tables(self) -> list[Table]:
        name = f"{self.task} v{self.version}" + (" (synthetic)" if self.synthetic else "")
        sizes = ", ".join(f"{count:,} {unit}" for unit, count in self.counts.items())
        metrics = list(next(iter(self.chance.values())))
        resolved = {track: f"{100 * difference:.1f} points" for track, difference in self.resolution.items()}
        levels = [
            [track, *(f"{level:.2%}" for level in row.values()), resolved.get(track, "too few units")]
            for track, row in self.chance.items()
        ]
        method = (
            f"Resolves: the smallest difference in {metrics[0]} between two unrelated models that a paired test "
            "finds four times in five."
        )
        rows = [[finding.topic + (" LEAK" if finding.leak else ""), finding.text] for finding in self.findings]
        return [
            Table(f"{name}: {sizes}", ["Chance on", *metrics, "Resolves"], levels, [method]),
            Table("Findings", ["Topic", "Finding"], rows, [self.verdict()]),
        ]

    def verdict(self) -> str:
        if REFUSED in self.unsettled:
            return f"The task cannot be evaluated until you have dealt with the lines marked {REFUSED}."
        if self.leaks:
            return "See the lines marked LEAK."
        if self.unsettled:
            return f"These checks cannot clear the task. Judge these lines yourself: {', '.join(self.unsettled)}."
        return "These checks found no leak between the folds."


def audit_task(task: Task, source: Path | None = None) -> Audit:
    """Without the media, the key alone is audited, and a finding says what was not checked."""
    kind = find_kind(task.manifest.kind)
    try:
        frozen = load_task_data(task, source)
    except UnavailableError as error:
        if source is not None:
            raise
        key, media_digest = load_key(task), None
        say(str(error))
        text = f"Not checked, because the media are not at hand: {kind.media_checks}."
        by_content = [Finding(topic=NOT_CHECKED, text=text)]
        # What the media showed when the task was frozen still holds.
        by_content += [finding for finding in task.manifest.audit if finding.leak and finding.topic == "copies"]
    else:
        key, media_digest = frozen.key, frozen.media_digest
        by_content = list(kind.audit_media(frozen))
    own = list(task.auditor(key)) if task.auditor else []
    findings, chance = [*kind.audit_key(key), *by_content, *own], chance_levels(key)
    unsettled = (
        f.topic for f in findings if f in own or f.topic in (NOT_CHECKED, SUSPICIOUS) or _is_shortcut(f, chance)
    )
    return Audit(
        task=task.name,
        version=task.manifest.version,
        synthetic=task.manifest.synthetic,
        digest=key.digest,
        media_digest=media_digest,
        counts=kind.sizes(key),
        chance=chance,
        resolution=resolutions(key),
        leaks=sum(finding.leak for finding in findings),
        unsettled=list(dict.fromkeys(unsettled)),
        findings=findings,
    )


def _is_shortcut(finding: Finding, chance: dict[str, dict[str, float]]) -> bool:
    return any(
        finding.figures.get(f"{track} {metric}", 0) > level + SHORTCUT
        for track, levels in chance.items()
        for metric, level in levels.items()
    )


def chance_levels(key: AnswerKey) -> dict[str, dict[str, float]]:
    return {
        result.track: {metric: round(estimate.chance, 6) for metric, estimate in result.metrics.items()}
        for result in score_blind(key)
    }
