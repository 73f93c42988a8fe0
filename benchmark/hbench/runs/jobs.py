"""The unit of work: one training of some folds of one task, with one seed. A job runs the same anywhere."""

import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from numbers import Integral
from pathlib import Path

import msgspec

from hbench._util.files import safe_name
from hbench._util.shuffling import opaque
from hbench.core.task import AnswerKey, Task
from hbench.data.store import TaskData
from hbench.kinds import find_kind
from hbench.kinds.protocol import Assignment, Memo, Protocol
from hbench.models.guard import Guarded
from hbench.models.model import Model
from hbench.runs.records import JobRecord, ModelFacts, PlannedTask

NewModel = Callable[[str, int], Guarded]
"""Of a kind and a seed."""


@dataclass(frozen=True)
class Job:
    task: Task
    planned: PlannedTask
    seed: int
    protocols: list[Protocol]
    """Those that share a fitted model."""
    folds: list[str]
    source: Task | None = None

    @cached_property
    def name(self) -> str:
        identity = opaque(self.task.name, self.protocols[0].track.name, *self.folds)[:8]
        return f"{safe_name(self.task.name)}-{self.seed}-{safe_name(self.folds[0])}-{identity}"

    @property
    def folder_name(self) -> Path:
        """Of its `fold_dir`."""
        names = (self.task.name, self.protocols[0].track.name, f"seed{self.seed}", self.folds[0])
        return Path(*map(safe_name, names))


def jobs_of(
    model: Model, task: Task, planned: PlannedTask, key: AnswerKey, seeds: int, source: Task | None = None
) -> list[Job]:
    kind = find_kind(task.manifest.kind)
    sharing: dict[Hashable, list[Protocol]] = {}
    for protocol in kind.chosen_tracks(task.manifest, planned.tracks):
        # What a model learns from a source's labels, it learns for each track apart.
        by_labels = source is not None and model.specimen(kind.name).has("fit_labels")
        training = protocol.track.name if by_labels else protocol.training(key, planned.mode)
        sharing.setdefault((training, *protocol.folds(key)), []).append(protocol)
    batches = []
    for protocols in sharing.values():
        folds = protocols[0].folds(key)
        size = len(folds) if source else kind.folds_at_once(model.specimen(kind.name), planned.mode, len(folds))
        batches += [(protocols, folds[start : start + size]) for start in range(0, len(folds), size)]
    return [Job(task, planned, seed, *batch, source) for seed in range(seeds) for batch in batches]


def run_job(job: Job, tasks: Mapping[str, TaskData], fresh: NewModel, spare: NewModel, memo: Memo) -> JobRecord:
    started, kind = time.perf_counter(), find_kind(job.task.manifest.kind)
    data = _with_prompts(tasks[job.task.reference], job.planned.prompts)

    def untrained(new: NewModel = fresh) -> Guarded:
        return kind.adapted(new(kind.name, job.seed))

    @cache
    def fitted_once() -> Guarded:
        assert job.source
        model = untrained()
        kind.trainer(tasks[job.source.reference], data).fit(model, job.protocols[0], job.planned.left_out)
        return model

    model = fitted_once if job.source else untrained
    assignment = Assignment(data, job.folds, job.seed, job.planned.mode, model, memo, partial(untrained, spare))
    outcome = job.protocols[0].predict(assignment, job.protocols)
    parameters = outcome.model.attribute("parameters")
    facts = ModelFacts(
        seconds=time.perf_counter() - started,
        note=str(outcome.model.attribute("note") or ""),
        parameters=int(parameters) if isinstance(parameters, Integral) else None,
    )
    predictions = outcome.predictions.to_dict(as_series=False)
    return JobRecord(
        facts=facts, transductive=outcome.transductive, predictions=predictions, remarks=list(outcome.remarks)
    )


def _with_prompts(data: TaskData, prompts: Mapping[str, list[str]]) -> TaskData:
    if not prompts:
        return data
    manifest, changed = data.key.manifest, msgspec.structs.replace
    tracks = [changed(track, prompts=prompts.get(track.name, track.prompts)) for track in manifest.tracks]
    return replace(data, key=replace(data.key, manifest=changed(manifest, tracks=tracks)))
