"""The unit of work: some folds of one task with one seed. A job runs the same anywhere."""

import time
from dataclasses import dataclass
from functools import partial
from numbers import Integral

from hbench import kinds
from hbench.core.task import Task
from hbench.data.store import TaskData
from hbench.kinds.tracks import all_tracks
from hbench.kinds.trial import Trial
from hbench.models.model import Model
from hbench.runs.records import ModelFacts, Part, PlannedTask


@dataclass(frozen=True)
class Job:
    task: Task
    planned: PlannedTask
    seed: int
    folds: list[str]


def batched_folds(model: Model, task: Task, planned: PlannedTask, folds: list[str]) -> list[list[str]]:
    """One fold a job, unless the model trains several at once, or is not trained and so encodes each item once."""
    kind = task.manifest.kind
    specimen = model.specimen(kind)
    size = 1
    if kind == "eeg" and specimen.has("fit_together"):
        size = int(specimen.attribute("folds_at_once", 1))
    elif kind != "eeg" and planned.mode == "zero-shot":
        size = len(folds)
    return [folds[start : start + size] for start in range(0, len(folds), max(size, 1))]


def run_job(model: Model, frozen: TaskData, job: Job) -> dict[str, Part]:
    """Each fold's part."""
    started = time.perf_counter()
    kind, tracks = job.task.manifest.kind, all_tracks(job.task.manifest)
    fresh = partial(model.fresh, kind, job.seed)
    trial = Trial(frozen, [tracks[name] for name in job.planned.tracks], job.seed, job.planned.mode, fresh)
    outcome = kinds.protocol(kind).predict(trial, job.folds)
    parameters = outcome.model.attribute("parameters")
    facts = ModelFacts(
        seconds=(time.perf_counter() - started) / len(job.folds),
        note=str(outcome.model.attribute("note") or ""),
        parameters=int(parameters) if isinstance(parameters, Integral) else None,
    )
    return {
        fold: Part(
            facts=facts,
            transductive=outcome.transductive,
            predictions=outcome.predictions.filter(fold=fold).drop("fold").to_dict(as_series=False),
        )
        for fold in job.folds
    }
