"""Evaluating a model, and finishing an evaluation that was interrupted."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from hbench._util.documents import read_document
from hbench._util.errors import HbenchError
from hbench.core.task import Task
from hbench.kinds import load_task_data
from hbench.models.model import Model
from hbench.models.origins import find_origin
from hbench.own.loading import find_task
from hbench.runs.execution import complete
from hbench.runs.folder import RunFolder
from hbench.runs.planning import Work, command_for, plan_work
from hbench.runs.provenance import provenance
from hbench.runs.records import Plan, RunRecord
from hbench.runs.run import Run, load_run
from hbench.runs.selection import TaskLike, choose_tasks
from hbench.runs.workers import Workers


def evaluate(
    model: object,
    tasks: TaskLike | Sequence[TaskLike] = (),
    *,
    suite: str | None = None,
    tracks: str | Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    seeds: int = 1,
    zero_shot: bool = False,
    device: str | None = None,
    jobs: int = 1,
    cluster: str | None = None,
    out: str | PathLike[str] = "runs",
    reuse: bool = False,
) -> Run:
    """Run a model on tasks and score it, in a new folder under `out`.

    `model` is anything that the command line takes, or a live class, function or object. With no task or suite,
    it runs on each `core` task that it fits. With `reuse`, a run under `out` with the same code, arguments, seeds
    and digests is finished or returned instead.
    """
    workers = Workers(jobs, cluster)
    references = [tasks] if isinstance(tasks, str | PathLike | Task) else tasks
    requests = [tracks] if isinstance(tracks, str) else tracks
    candidate = Model(find_origin(model), settings or {}, device)
    work = plan_work(candidate, choose_tasks(candidate, references, suite), requests, seeds, zero_shot)
    folder = _same_run(Path(out), work.plan) if reuse else None
    if folder is None:
        record = RunRecord(plan=work.plan, provenance=provenance(command_for(work.plan, requests, zero_shot)))
        folder = RunFolder.create(Path(out), record)
    try:
        complete(folder, work, workers)
    except HbenchError:
        folder.remove_if_empty()
        raise
    return load_run(folder.path)


def resume(run: str | PathLike[str], *, jobs: int = 1, cluster: str | None = None) -> Run:
    """Finish an interrupted run, if its model's code and its data are unchanged."""
    folder = RunFolder.find(Path(run))
    if not folder.scores.exists():
        complete(folder, _unchanged_work(read_document(folder.record, RunRecord).plan), Workers(jobs, cluster))
    return load_run(folder.path)


def _unchanged_work(plan: Plan) -> Work:
    if plan.reference is None:
        raise HbenchError("The run was made from a live object, which cannot be found again. Start a new run.")
    mixed = "so its folds would not be of one run. Restore it, or start a new run."
    if plan.hbench != version("hbench"):
        raise HbenchError(f"The run began with hbench {plan.hbench}, which has changed since, {mixed}")
    model = Model(find_origin(plan.reference), plan.settings, plan.device)
    if model.code_digest != plan.code_digest:
        raise HbenchError(f"The code of {plan.model} has changed since the run began, {mixed}")
    tasks = {planned.name: find_task(planned.reference) for planned in plan.tasks}
    data = {name: load_task_data(task) for name, task in tasks.items()}
    for planned in plan.tasks:
        frozen = data[planned.name]
        if (frozen.key.digest, frozen.media_digest) != (planned.digest, planned.media_digest):
            raise HbenchError(f"The data of {planned.name} has changed since the run began, {mixed}")
    return Work(plan, model, tasks, data)


def _same_run(out: Path, plan: Plan) -> RunFolder | None:
    """A finished one before an unfinished one. A live object has no digest, so it never matches."""
    matches = []
    for record in sorted(out.glob("*/run.json")) if plan.code_digest else ():
        with suppress(HbenchError):
            if read_document(record, RunRecord).plan == plan:
                matches.append(RunFolder(record.parent))
    return max(matches, key=lambda folder: folder.scores.exists(), default=None)
