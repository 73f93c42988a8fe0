"""A verification as tables: the verdicts, and the ranks that the checked submissions get."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from hbench.core import registry
from hbench.formats.rendering import Cell, Table
from hbench.metrics.catalog import find_metric
from hbench.runs.score_tables import ABOVE_CHANCE
from hbench.submissions.format import INDEX
from hbench.submissions.layout import submission_folders
from hbench.submissions.report import Report, Status
from hbench.submissions.standings import standings
from hbench.submissions.verifying import Verifier

ARITHMETIC_ONLY = "The labels are public, so this checks arithmetic, not honesty."


def summarise(folders: Sequence[Path]) -> tuple[Report, list[Table]]:
    """Their neighbours are recomputed too, on the same tasks, so that the ranks are those of the site."""
    verifier = Verifier()
    report = verifier.verify(folders)
    passed = {(v.submission, v.entry) for v in report.verdicts if v.status == "passed"}
    tables = [_verdicts(report)]
    if passed:
        checked = {folder.name for folder in folders}
        # A submission may lie anywhere, among folders that are something else.
        others = [path for path in submission_folders(folders[0].parent) if os.access(path / INDEX, os.R_OK)]
        tasks = {verdict.task for verdict in report.verdicts if verdict.task}
        rivals = verifier.verify([path for path in others if path.name not in checked], tasks)
        tables.append(_ranks(verifier, Report(verdicts=report.verdicts + rivals.verdicts), passed))
    return report, tables


def _verdicts(report: Report) -> Table:
    counts = Counter(verdict.status for verdict in report.verdicts)
    tally = ", ".join(f"{counts[status]} {status}" for status in get_args(Status) if counts[status])
    rows = [(verdict.submission, verdict.task, verdict.status) for verdict in report.verdicts]
    reasons = [
        f"{v.submission}{f' on {v.task}' if v.task else ''}, {v.status}: {v.reason}"
        for v in report.verdicts
        if v.reason
    ]
    title = f"Verification: {tally or 'there are no submissions'}"
    return Table(title, ("Submission", "Task", "Verdict"), rows, [*reasons, ARITHMETIC_ONLY])


def _ranks(verifier: Verifier, report: Report, shown: set[tuple[str, str | None]]) -> Table:
    manifests = [task.manifest for task in registry.tasks().values()]
    rows: list[list[Cell]] = []
    notes = ["A rank is the range that paired tests allow, among the verified entries of the same division."]
    for ranking in standings(verifier.submissions, manifests, report.unverified(verifier.submissions)):
        rivals = sum(standing.ranks is not None for standing in ranking.standings)
        for standing in ranking.standings:
            name, score = standing.submission.name, standing.score
            if (standing.submission.id, standing.entry.stem) not in shown:
                continue
            rank = f"{standing.rank_text} of {rivals}" if standing.ranks else "not ranked"
            metric = find_metric(standing.result.ranking_metric)
            rows.append(
                [
                    ranking.data.task,
                    ranking.track,
                    ranking.division.label,
                    name,
                    metric.name,
                    metric.with_interval(score) + (" *" if standing.above_chance else ""),
                    metric.text(score.chance),
                    rank,
                ]
            )
            remarks = [
                standing.unranked,
                " ".join(filter(None, [standing.entry.facts.note, standing.entry.facts.sharing])),
                "Made outside the evaluator." if standing.entry.external else "",
            ]
            notes += [f"{name} on {ranking.data.task}: {remark}" for remark in remarks if remark]
    notes.insert(1, ABOVE_CHANCE)
    columns = ("Task", "Track", "Division", "Submission", "Metric", "Score % (95%)", "Chance", "Rank")
    return Table("Scores and ranks", columns, rows, list(dict.fromkeys(notes)))
