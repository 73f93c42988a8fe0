"""A finished run."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs, to_builtins

from hbench._util.documents import read_document
from hbench._util.errors import HbenchError, unknown_name
from hbench.core.results import Result
from hbench.core.task import AnswerKey, Task
from hbench.data.store import load_key
from hbench.formats.predictions import read_predictions
from hbench.formats.rendering import Table
from hbench.kinds import find_kind
from hbench.kinds.scoring import with_metrics, with_tasks_chance
from hbench.runs.folder import RunFolder
from hbench.runs.naming import plan_texts, with_settings
from hbench.runs.records import ModelFacts, Plan, PlannedTask, Provenance, RunRecord, Scores
from hbench.runs.score_tables import score_tables
from hbench.runs.task_search import take_in, task_of

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import ranx


@dataclass(frozen=True, repr=False)
class Run:
    """A finished evaluation of one model: its folder, how it was made, and a result for each track."""

    path: Path
    """Its folder."""
    plan: Plan
    """The model, settings, seeds and tasks that were asked for."""
    provenance: Provenance
    """The time, command, versions and hardware."""
    facts: dict[str, ModelFacts]
    """By task, the compute time and what the model says of itself."""
    results: list[Result]

    @property
    def model(self) -> str:
        """The model's name."""
        return self.plan.model

    def result(self, task: str, track: str) -> Result:
        """The result on one track of one task."""
        found = {result.track: result for result in self.results_on(task)}
        if track not in found:
            raise unknown_name(f"{task} track in this run called", track, found)
        return found[track]

    def results_on(self, task: str) -> list[Result]:
        """The results on all tracks of one task."""
        return [result for result in self.results if result.task == self.planned(task).name]

    def planned(self, task: str) -> PlannedTask:
        found = {planned.name: planned for planned in self.plan.tasks}
        if task not in found:
            raise unknown_name("task in this run called", task, found)
        return found[task]

    def task(self, task: str, moved_to: str | PathLike[str] | None = None) -> Task:
        """An own task is found in the cache by its digests. If it is not there, say once where it has `moved_to`."""
        if moved_to is not None:
            take_in(moved_to, [self.planned(task)])
        return task_of(self.path, self.planned(task))

    def key(self, task: str) -> AnswerKey:
        """The answer key that the run was scored against, under the name and version that the task had then."""
        planned, key = self.planned(task), load_key(self.task(task))
        if key.digest != planned.digest:
            raise HbenchError(f"{task} has changed since {self.path} was made. Restore its files, or run again.")
        return replace(key, manifest=structs.replace(key.manifest, name=planned.name, version=planned.version))

    def predictions(self, task: str) -> pl.DataFrame:
        """The model's answers on one task, from which all its scores follow."""
        return read_predictions(RunFolder(self.path).predictions(self.planned(task).name))

    def with_metrics(self, *names: str, required: bool = True) -> Run:
        """The run with further metrics, such as any of ranx's, computed from its predictions."""
        results = [
            result
            for task in self.facts
            for result in with_metrics(self.results_on(task), names, partial(self._record, task))
        ]
        lacking = [name for name in names if not any(name in result.metrics for result in results)]
        if required and lacking:
            raise HbenchError(f"The metric {lacking[0]} cannot be computed from the predictions of {self.path}.")
        return replace(self, results=results)

    def _record(self, task: str) -> tuple[AnswerKey, pl.DataFrame]:
        return self.key(task), self.predictions(task)

    def to_ranx(self, task: str, track: str, seed: int = 0) -> tuple[ranx.Qrels, ranx.Run]:
        """A retrieval track as ranx's objects. Below the tenth rank, an irrelevant document is named by its rank."""
        import ranx

        result, key = self.result(task, track), self.key(task)
        if not 0 <= seed < result.seeds:
            raise HbenchError(f"The run has the seeds 0 to {result.seeds - 1}. Choose one of those.")
        protocol = find_kind(result.kind).tracks(key.manifest)[track]
        qrels, scores = protocol.rankings(key, self.predictions(task).filter(track=track, seed=seed))
        return ranx.Qrels(qrels, name=f"{task} {track}"), ranx.Run(scores, name=self.model)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        results = [
            {name: value for name, value in to_builtins(result).items() if name != "per_unit"}
            | {"model_note": self.facts[result.task].note}
            for result in self.results
        ]
        return {
            "format_version": 1,
            "model": self.model,
            "run": str(self.path),
            "results": results,
        }

    def to_frame(self) -> pd.DataFrame:
        """One row for each task, track and metric. The model is named with its settings, so frames can be joined."""
        import pandas as pd

        model = with_settings(self.model, plan_texts(self.plan))
        shown = ("task", "track", "mode", "transductive", "synthetic", "units")
        return pd.DataFrame(
            {"model": model, **{name: getattr(result, name) for name in shown}, "metric": metric}
            | to_builtins(estimate)
            | {"model_note": self.facts[result.task].note, "seeds": result.seeds, "source": result.source}
            | {"run": self.path.name}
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
    return Run(folder.path, record.plan, record.provenance, scores.facts, list(map(with_tasks_chance, scores.results)))
