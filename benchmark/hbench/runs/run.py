"""A finished run."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import to_builtins

from hbench._util.documents import FORMAT_VERSION, read_document
from hbench._util.errors import HbenchError, unknown_name
from hbench.core.results import Result
from hbench.core.task import Task
from hbench.formats.rendering import Table
from hbench.own.loading import find_task
from hbench.runs.folder import RunFolder
from hbench.runs.records import ModelFacts, Plan, PlannedTask, Provenance, RunRecord, Scores
from hbench.runs.score_tables import score_tables

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from hbench.data.store import AnswerKey


@dataclass(frozen=True, repr=False)
class Run:
    path: Path
    plan: Plan
    provenance: Provenance
    facts: dict[str, ModelFacts]
    results: list[Result]

    @property
    def model(self) -> str:
        return self.plan.model

    def result(self, task: str, track: str) -> Result:
        found = {result.track: result for result in self.results if result.task == self.planned(task).name}
        if track not in found:
            raise unknown_name(f"{task} track in this run called", track, found)
        return found[track]

    def planned(self, task: str) -> PlannedTask:
        found = {planned.name: planned for planned in self.plan.tasks}
        if task not in found:
            raise unknown_name("task in this run called", task, found)
        return found[task]

    def task(self, task: str) -> Task:
        return find_task(self.planned(task).reference)

    def key(self, task: str) -> AnswerKey:
        """The answer key that the run was scored against."""
        from hbench.data.store import load_key

        key = load_key(self.task(task))
        if key.digest != self.planned(task).digest:
            raise HbenchError(f"{task} has changed since {self.path} was made. Restore its files, or run again.")
        return key

    def predictions(self, task: str) -> pl.DataFrame:
        from hbench.formats.predictions import read_predictions

        return read_predictions(RunFolder(self.path).predictions(self.planned(task).name))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        results = [
            {name: value for name, value in to_builtins(result).items() if name != "per_unit"}
            | {"model_note": self.facts[result.task].note}
            for result in self.results
        ]
        return {
            "format_version": FORMAT_VERSION,
            "model": self.model,
            "run": str(self.path),
            "results": results,
        }

    def to_frame(self) -> pd.DataFrame:
        """One row for each task, track and metric."""
        import pandas as pd

        shown = ("task", "track", "mode", "transductive", "synthetic", "units")
        return pd.DataFrame(
            {"model": self.model, **{name: getattr(result, name) for name in shown}, "metric": metric}
            | to_builtins(estimate)
            | {"model_note": self.facts[result.task].note}
            for result in self.results
            for metric, estimate in result.metrics.items()
        )

    def tables(self) -> list[Table]:
        return score_tables(self.model, self.results, self.facts)

    def __repr__(self) -> str:
        return "\n".join(table.markdown() for table in self.tables())

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self.tables())


def load_run(path: str | PathLike[str]) -> Run:
    """The finished run in a folder."""
    folder = RunFolder.find(Path(path))
    record = read_document(folder.record, RunRecord)
    if not folder.scores.exists():
        raise HbenchError(
            f"{folder.path} is unfinished, so it has no result. Finish it: hbench evaluate --resume "
            f"{shlex.quote(str(folder.path))}"
        )
    scores = read_document(folder.scores, Scores)
    return Run(folder.path, record.plan, record.provenance, scores.facts, scores.results)
