"""The unit of work: one training of some folds of one task, with one seed. A job runs the same anywhere."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from numbers import Integral

from hbench._util.files import safe_name
from hbench._util.shuffling import opaque
from hbench.core.task import AnswerKey, Task
from hbench.data.store import TaskData
from hbench.kinds import find_kind
from hbench.kinds.protocol import Assignment, Protocol
from hbench.models.guard import Guarded
from hbench.models.model import Model
from hbench.runs.records import JobRecord, ModelFacts, PlannedTask


@dataclass(frozen=True)
class Job:
    task: Task
    planned: PlannedTask
    seed: int
    protocols: list[Protocol]
    """Those that share a fitted model."""
    folds: list[str]

    @property
    def name(self) -> str:
        identity = opaque(self.task.name, self.protocols[0].track.name, *self.folds)[:8]
        return f"{safe_name(self.task.name)}-{self.seed}-{safe_name(self.folds[0])}-{identity}"


def jobs_of(model: Model, task: Task, planned: PlannedTask, key: AnswerKey, seeds: int) -> list[Job]:
    kind = find_kind(task.manifest.kind)
    sharing: dict[Hashable, list[Protocol]] = {}
    for protocol in kind.chosen_tracks(task.manifest, planned.tracks):
        sharing.setdefault((protocol.training(key, planned.mode), *protocol.folds(key)), []).append(protocol)
    batches = []
    for protocols in sharing.values():
        folds = protocols[0].folds(key)
        size = kind.folds_at_once(model.specimen(kind.name), planned.mode, len(folds))
        batches += [(protocols, folds[start : start + size]) for start in range(0, len(folds), size)]
    return [Job(task, planned, seed, *batch) for seed in range(seeds) for batch in batches]


def run_job(job: Job, data: TaskData, fresh: Callable[[str, int], Guarded]) -> JobRecord:
    started, kind = time.perf_counter(), find_kind(job.task.manifest.kind)
    assignment = Assignment(
        data, job.folds, job.seed, job.planned.mode, lambda: kind.adapted(fresh(kind.name, job.seed))
    )
    outcome = job.protocols[0].predict(assignment, job.protocols)
    parameters = outcome.model.attribute("parameters")
    facts = ModelFacts(
        seconds=time.perf_counter() - started,
        note=str(outcome.model.attribute("note") or ""),
        parameters=int(parameters) if isinstance(parameters, Integral) else None,
    )
    predictions = outcome.predictions.to_dict(as_series=False)
    return JobRecord(facts=facts, transductive=outcome.transductive, predictions=predictions)
