"""From a model and tasks to a plan, with every task's data prepared and checked before any model runs."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from msgspec.structs import asdict

from hbench._util.documents import to_json
from hbench._util.errors import HbenchError, ModelError, unknown_name
from hbench._util.progress import say
from hbench._util.wording import those_that_hold
from hbench.core.registry import suite_tasks, tasks
from hbench.core.results import Mode
from hbench.core.task import AnswerKey, Task
from hbench.data.store import TaskData
from hbench.kinds import find_kind, load_task_data
from hbench.kinds.fitting import kinds_of, misfit
from hbench.kinds.protocol import Protocol
from hbench.models.guard import Guarded
from hbench.models.learnt import Learnt, values_in
from hbench.models.model import Model
from hbench.models.settings import parse_setting
from hbench.own.loading import find_task
from hbench.runs.departures import Prompts, prompts_by_task, shared_items
from hbench.runs.identity import RunIdentity, asked_in
from hbench.runs.jobs import Job, jobs_of
from hbench.runs.records import Plan, PlannedTask, TaskReference
from hbench.runs.runner import Runner

TaskLike = str | PathLike[str] | Task


@dataclass(frozen=True)
class Evaluation:
    """A plan, with the model and the data that it names at hand."""

    plan: Plan
    model: Model
    tasks: dict[str, Task]
    data: dict[str, TaskData]
    """Both by reference, since a source may have the name of a task."""

    def identity(self) -> RunIdentity:
        plan, data = self.plan, [self.data[task.reference].version for task in self.plan.references]
        return RunIdentity.of(self.model, plan.seeds, plan.zero_shot, plan.shares, asked_in(plan), data)

    def runner(self, fold_dirs: Path | None = None) -> Runner:
        kinds = {self.tasks[planned.reference].manifest.kind for planned in self.plan.tasks}
        return Runner(self.model, kinds, self.plan.shares, fold_dirs)

    def jobs_on(self, planned: PlannedTask) -> list[Job]:
        source = self.tasks[planned.source.reference] if planned.source else None
        key = self.data[planned.reference].key
        return jobs_of(self.model, self.tasks[planned.reference], planned, key, self.plan.seeds, source)

    def jobs(self) -> list[Job]:
        return [job for planned in self.plan.tasks for job in self.jobs_on(planned)]


def choose_tasks(model: Model, references: Sequence[TaskLike], suite: str | None) -> list[Task]:
    """Every task named must fit. Of a suite, those that fit run."""
    named = [find_task(reference) for reference in references]
    for task in named:
        if reason := misfit(model, task.manifest):
            raise ModelError(reason)
    chosen: dict[str, Task] = {}
    for task in named + (_of_suite(model, suite or "core") if suite or not named else []):
        if chosen.setdefault(task.name.casefold(), task).path != task.path:
            raise HbenchError(f"Two of the tasks are called {task.name}. Give one another name in its task.toml.")
    return list(chosen.values())


def fitting_tasks(model: Model, offered: Iterable[Task]) -> list[Task]:
    kinds = kinds_of(model)
    return [task for task in offered if task.manifest.kind in kinds and not misfit(model, task.manifest)]


def _of_suite(model: Model, suite: str) -> list[Task]:
    offered = suite_tasks(suite)
    fitting, kinds = fitting_tasks(model, offered), kinds_of(model)
    reasons = {t.name: misfit(model, t.manifest) for t in offered if t.manifest.kind in kinds and t not in fitting}
    if not fitting:
        others = ", ".join(task.name for task in fitting_tasks(model, tasks().values()))
        raise HbenchError(
            f"No task of the {suite} suite fits the model. {next(iter(reasons.values()), '')} "
            f"Choose with --task from: {others}."
        )
    for name, reason in reasons.items():
        say(f"Skipping {name}: {reason}")
    return fitting


def plan_evaluation(
    model: Model,
    tasks: Sequence[Task],
    tracks: Sequence[str] = (),
    seeds: int = 1,
    zero_shot: bool = False,
    source: Task | None = None,
    prompts: Prompts = (),
    shares: Sequence[str] = (),
) -> Evaluation:
    if seeds < 1:
        raise HbenchError("--seeds must be at least 1.")
    if source and zero_shot:
        raise HbenchError("--train-on fits the model, and --zero-shot does not. Give one of them.")
    offered = [one for task in tasks for one in find_kind(task.manifest.kind).tracks(task.manifest).values()]
    for request in tracks:
        if not any(request in (protocol.track.name, protocol.family or None) for protocol in offered):
            raise unknown_name("track", request, dict.fromkeys(protocol.track.name for protocol in offered))
    chosen = [find_kind(task.manifest.kind).chosen_tracks(task.manifest, tracks) for task in tasks]
    wording = prompts_by_task(prompts, tasks)
    needed = {task.reference: task for task in (*tasks, source) if task}
    data = {reference: load_task_data(task) for reference, task in needed.items()}
    planned = []
    for task, protocols, own_prompts in zip(tasks, chosen, wording, strict=True):
        specimen, target = model.specimen(task.manifest.kind), data[task.reference]
        _require_unfitted(model, target)
        if own_prompts and specimen.has("classify"):
            raise HbenchError(
                "The model classifies by the labels that it learns, and reads no prompt. Leave --prompt out."
            )
        left_out = shared_items(specimen, data[source.reference], target, protocols) if source else []
        planned.append(
            PlannedTask(
                **asdict(_reference(task, target)),
                tracks=[protocol.track.name for protocol in protocols],
                mode="transfer" if source else _mode(specimen, target.key, protocols, zero_shot),
                source=_reference(source, data[source.reference]) if source else None,
                left_out=left_out,
                prompts=own_prompts,
            )
        )
    plan = Plan(
        model=model.origin.name,
        reference=model.origin.reference,
        code_digest=model.code_digest,
        settings=model.settings.stored,
        seeds=seeds,
        zero_shot=zero_shot,
        device=model.device,
        hbench=version("hbench"),
        tasks=planned,
        shares=list(shares),
    )
    return Evaluation(plan, model, needed, data)


def _require_unfitted(model: Model, data: TaskData) -> None:
    manifest = data.key.manifest
    if not model.is_trusted and Learnt(data.version).has_model(
        partial(values_in, model.users_part(manifest.kind).inner)
    ):
        raise ModelError(
            f"The model holds what `hbench fit` learnt from all of {manifest.name}, so it knows every test item. "
            "Evaluate a model that was never fitted, or this one on another task."
        )


def _reference(task: Task, data: TaskData) -> TaskReference:
    digests = {"digest": data.key.digest, "media_digest": data.media_digest}
    return TaskReference(name=task.name, reference=task.reference, version=task.manifest.version, **digests)


def _mode(model: Guarded, key: AnswerKey, protocols: Sequence[Protocol], zero_shot: bool) -> Mode:
    mode = find_kind(key.manifest.kind).mode(model, key)
    if zero_shot and mode == "supervised":
        raise HbenchError("The model classifies by the labels that it learns, so it cannot run with --zero-shot.")
    mode = "zero-shot" if zero_shot else mode
    for protocol in protocols:
        if reason := protocol.misfit(model, mode, key):
            raise HbenchError(reason)
    if mode != "trained" and model.has("fit"):
        reasons = {
            "--zero-shot was given": zero_shot,
            "fit_labels is called instead": mode == "supervised",
            "the task has no described training items": True,
        }
        say(f"The model's fit is skipped on {key.manifest.name}, since {those_that_hold(reasons)[0]}")
    return mode


def command_for(plan: Plan, tracks: Sequence[str]) -> str | None:
    """The command that repeats the run, from the folder that holds the model's file."""
    if plan.reference is None:
        return None
    words = ["hbench", "evaluate", plan.model]
    words += [word for task in plan.tasks for word in ("--task", task.reference)]
    words += [word for track in tracks for word in ("--track", track)]
    words += ["--train-on", source.reference] if (source := plan.tasks[0].source) else []
    prompts = dict.fromkeys(
        f"{track}={one}" for task in plan.tasks for track, texts in task.prompts.items() for one in texts
    )
    words += [word for prompt in prompts for word in ("--prompt", prompt)]
    for name, value in plan.settings.items():
        plain = isinstance(value, str) and parse_setting(value) == value
        words += ["--set", f"{name}={value if plain else to_json(value, indent=-1)}"]
    words += [word for name in plan.shares for word in ("--shares", name)]
    words += ["--seeds", str(plan.seeds)] if plan.seeds > 1 else []
    return shlex.join([*words, "--zero-shot"] if plan.zero_shot else words)
