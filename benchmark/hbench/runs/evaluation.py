"""Evaluating a model, and finishing an evaluation that was interrupted."""

import shlex
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hbench._util.documents import read_document, write_document
from hbench._util.errors import HbenchError
from hbench.core.task import Task
from hbench.data.location import is_prepared
from hbench.kinds import find_kind, load_task_data
from hbench.kinds.fitting import find_model
from hbench.metrics.catalog import find_metric
from hbench.models.model import as_shares
from hbench.models.seeding import borrowed_generators
from hbench.models.settings import Settings
from hbench.own.loading import find_task
from hbench.runs.departures import Prompts
from hbench.runs.execution import complete
from hbench.runs.folder import RunFolder
from hbench.runs.identity import Asked, RunIdentity
from hbench.runs.planning import Evaluation, TaskLike, choose_tasks, command_for, plan_evaluation
from hbench.runs.provenance import provenance
from hbench.runs.records import RunRecord
from hbench.runs.run import Run, load_run
from hbench.runs.task_search import task_of
from hbench.runs.workers import Workers

Shares = str | PathLike[str] | Sequence[str | PathLike[str]]


def evaluate(
    model: object,
    tasks: TaskLike | Sequence[TaskLike] = (),
    *,
    suite: str | None = None,
    tracks: str | Sequence[str] = (),
    metrics: str | Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    seeds: int = 1,
    zero_shot: bool = False,
    train_on: TaskLike | None = None,
    prompts: Prompts = (),
    shares: Shares = (),
    device: str | None = None,
    jobs: int = 1,
    cluster: str | None = None,
    out: str | PathLike[str] = "runs",
    reuse: bool = False,
) -> Run:
    """Run a model on tasks and score it, in a new folder under `out`.

    `model` is anything that the command line takes, or a live class, function or object. With no task or suite,
    it runs on each `core` task that it fits. With `train_on`, it is fitted once on all of that task instead of
    on each fold. `prompts` replace a touch task's own. `metrics` names further ones, such as any of ranx's.
    `shares` are paths and modules that hold nothing learnt, so that the folds may share them.
    With `reuse`, a run under `out` of the same code, files, arguments and data is finished or returned instead.
    """
    workers = Workers(jobs, cluster)
    references = [tasks] if isinstance(tasks, str | PathLike | Task) else tasks
    requests = [tracks] if isinstance(tracks, str) else tracks
    further = [find_metric(name).name for name in ([metrics] if isinstance(metrics, str) else metrics)]
    with borrowed_generators():
        candidate = find_model(model, Settings(settings or {}), device)
        source, chosen = find_task(train_on) if train_on else None, choose_tasks(candidate, references, suite)
        if source and not references:
            chosen = [
                task for task in chosen if task.manifest.kind == source.manifest.kind and task != source
            ] or chosen
        evaluation = plan_evaluation(candidate, chosen, requests, seeds, zero_shot, source, prompts, as_shares(shares))
        folder = evaluation.identity().same_run_in(Path(out)) if reuse else None
        if folder is None:
            record = RunRecord(plan=evaluation.plan, provenance=provenance(command_for(evaluation.plan, requests)))
            folder = RunFolder.create(Path(out), record)
        candidate.settings.save_arrays(folder.arrays)
        try:
            complete(folder, evaluation, workers)
        except HbenchError:
            folder.remove_if_empty()
            raise
    return load_run(folder.path).with_metrics(*further)


def resume(run: str | PathLike[str], *, shares: Shares = (), jobs: int = 1, cluster: str | None = None) -> Run:
    """Finish an interrupted run, if its model's code and files and its data are unchanged.

    `shares` are added to the run's. The run of a live class, function or object cannot be resumed.
    """
    folder = RunFolder.find(Path(run))
    if not folder.scores.exists():
        with borrowed_generators():
            _add_shares(folder, as_shares(shares))
            complete(folder, unchanged_evaluation(folder), Workers(jobs, cluster))
    return load_run(folder.path)


def _add_shares(folder: RunFolder, shares: list[str]) -> None:
    record = read_document(folder.record, RunRecord)
    if new := [name for name in shares if name not in record.plan.shares]:
        options = shlex.join(word for name in new for word in ("--shares", name))
        command = record.provenance.command and f"{record.provenance.command} {options}"
        plan, made = replace(record.plan, shares=record.plan.shares + new), replace(record.provenance, command=command)
        with folder.locked():
            write_document(folder.record, replace(record, plan=plan, provenance=made))


def has_finished(
    model: str, task: str, tracks: Sequence[str], settings: Mapping[str, Any], device: str | None, out: Path
) -> bool:
    """Whether `evaluate` with `reuse` would run nothing. Neither the model nor any download runs to tell."""
    found = find_task(task)
    data = load_task_data(found).version if is_prepared(found) else found.manifest.pinned
    names = [protocol.track.name for protocol in find_kind(found.manifest.kind).chosen_tracks(found.manifest, tracks)]
    folder = RunIdentity.of(
        find_model(model, Settings(settings), device), 1, False, [], [Asked(found.name, names, None, {})], [data]
    ).same_run_in(out)
    return folder is not None and folder.scores.exists()


def unchanged_evaluation(folder: RunFolder, from_cache: bool = False) -> Evaluation:
    """The run's model and data as they were, or a refusal. Workers find a task by its place, not `from_cache`."""
    plan = read_document(folder.record, RunRecord).plan
    if plan.code_digest is None:
        raise HbenchError(
            "The run is of a live object or of outside predictions, so its model is not to be had. Start a new run."
        )
    model = find_model(plan.reference, Settings.load(plan.settings, folder.arrays), plan.device)
    tasks = {
        task.reference: task_of(folder.path, task) if from_cache else find_task(task.reference)
        for task in plan.references
    }
    evaluation = Evaluation(plan, model, tasks, {name: load_task_data(task) for name, task in tasks.items()})
    if change := evaluation.identity().change_since(folder, plan):
        raise HbenchError(
            f"{change} has changed since the run began, so the folds would not be of one model. Restore it, or "
            "start a new run."
        )
    return evaluation
