"""A task's audit: its sizes and chance levels, and the leaks and shortcuts that could flatter a score."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from hbench import kinds
from hbench.data.store import AnswerKey, Frozen, load_frozen, load_key
from hbench.documents import FORMAT_VERSION, Record
from hbench.errors import UnavailableError
from hbench.manifest import Finding
from hbench.progress import say
from hbench.report.table import Table
from hbench.scoring import score_blind
from hbench.task import Task


class KindAudit(Protocol):
    MEDIA_CHECKS: str
    """What goes unchecked without the media."""

    def of_key(self, key: AnswerKey) -> Iterable[Finding]: ...

    def of_media(self, frozen: Frozen) -> Iterable[Finding]: ...


class Audit(Record, kw_only=True, frozen=True):
    format_version: int = FORMAT_VERSION
    task: str
    version: int
    synthetic: bool
    digest: str
    media_digest: str | None
    """None where the media were not at hand."""
    counts: dict[str, int]
    chance: dict[str, dict[str, float]]
    leaks: int
    findings: list[Finding]

    def tables(self) -> list[Table]:
        name = f"{self.task} v{self.version}" + " (synthetic)" * self.synthetic
        sizes = ", ".join(f"{count:,} {unit}" for unit, count in self.counts.items())
        metrics = list(next(iter(self.chance.values())))
        levels = [[track, *(f"{level:.2%}" for level in row.values())] for track, row in self.chance.items()]
        rows = [[finding.topic + " LEAK" * finding.leak, finding.text] for finding in self.findings]
        verdict = "See the lines marked LEAK." if self.leaks else "These checks found no leak between the folds."
        return [
            Table(f"{name}: {sizes}", ["Chance on", *metrics], levels),
            Table("Findings", ["Topic", "Finding"], rows, [verdict]),
        ]


def audit_task(task: Task, source: Path | None = None) -> Audit:
    """Without the media, the key alone is audited, and a finding says what was not checked."""
    checks = cast(KindAudit, import_module(f"hbench.kinds.{task.manifest.kind}.audit"))
    try:
        frozen = load_frozen(task, source)
    except UnavailableError as error:
        if source is not None:
            raise
        key, media_digest = load_key(task), None
        say(str(error))
        text = f"Not checked, because the media are not at hand: {checks.MEDIA_CHECKS}."
        by_content = [Finding(topic="not checked", text=text)]
    else:
        key, media_digest = frozen.key, frozen.media_digest
        by_content = list(checks.of_media(frozen))
    findings = [*checks.of_key(key), *by_content, *(task.auditor(key) if task.auditor else ())]
    return Audit(
        task=task.name,
        version=task.manifest.version,
        synthetic=task.manifest.synthetic,
        digest=key.digest,
        media_digest=media_digest,
        counts=kinds.scoring(task.manifest.kind).sizes(key),
        chance=chance_levels(key),
        leaks=sum(finding.leak for finding in findings),
        findings=findings,
    )


def chance_levels(key: AnswerKey) -> dict[str, dict[str, float]]:
    return {
        result.track: {metric: round(estimate.chance, 6) for metric, estimate in result.metrics.items()}
        for result in score_blind(key)
    }
