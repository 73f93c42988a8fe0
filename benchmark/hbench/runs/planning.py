"""From a model and tasks to a plan, with every task's data prepared and checked before any model runs."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike

from hbench._util.documents import to_json
from hbench._util.errors import HbenchError, ModelError, unknown_name
from hbench._util.progress import say
from hbench._util.wording import those_that_hold
from hbench.core.registry import suite_tasks, tasks
from hbench.core.task import Task
from hbench.data.store import TaskData
from hbench.kinds import find_kind, load_task_data
from hbench.kinds.fitting import kinds_of, misfit
from hbench.models.model import Model
from hbench.models.settings import parse_setting
from hbench.own.loading import find_task
from hbench.runs.identity import RunIdentity
from hbench.runs.jobs import Job, jobs_of
from hbench.runs.records import Plan, PlannedTask

TaskLike = str | PathLike[str] | Task


@dataclass(frozen=True)
class Evaluation:
    """A plan, with the model and the data that it names at hand."""

    plan: Plan
    model: Model
    tasks: dict[str, Task]
    data: dict[str, TaskData]

    def identity(self) -> RunIdentity:
        tasks = ((self.data[planned.name].version, planned.tracks) for planned in self.plan.tasks)
        return RunIdentity.of(self.model, self.plan.seeds, self.plan.zero_shot, tasks)

    def jobs(self) -> list[Job]:
        return [
            job
            for planned in self.plan.tasks
            for job in jobs_of(
                self.model, self.tasks[planned.name], planned, self.data[planned.name].key, self.plan.seeds
            )
        ]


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
    model: Model, tasks: Sequence[Task], tracks: Sequence[str], seeds: int, zero_shot: bool
) -> Evaluation:
    if seeds < 1:
        raise HbenchError("--seeds must be at least 1.")
    offered = [one for task in tasks for one in find_kind(task.manifest.kind).tracks(task.manifest).values()]
    for request in tracks:
        if not any(request in (protocol.track.name, protocol.family or None) for protocol in offered):
            raise unknown_name("track", request, dict.fromkeys(protocol.track.name for protocol in offered))
    chosen = {task.name: find_kind(task.manifest.kind).chosen_tracks(task.manifest, tracks) for task in tasks}
    data = {task.name: load_task_data(task) for task in tasks}
    planned = []
    for task in tasks:
        kind, key = find_kind(task.manifest.kind), data[task.name].key
        specimen = model.specimen(kind.name)
        mode = kind.mode(specimen, key)
        if zero_shot and mode == "supervised":
            raise HbenchError("The model classifies by the labels that it learns, so it cannot run with --zero-shot.")
        mode = "zero-shot" if zero_shot else mode
        for protocol in chosen[task.name]:
            if reason := protocol.misfit(specimen, mode, key):
                raise HbenchError(reason)
        if mode != "trained" and specimen.has("fit"):
            reasons = {
                "--zero-shot was given": zero_shot,
                "fit_labels is called instead": mode == "supervised",
                "the task has no described training items": True,
            }
            say(f"The model's fit is skipped on {task.name}, since {those_that_hold(reasons)[0]}. The run is {mode}.")
        planned.append(
            PlannedTask(
                name=task.name,
                reference=task.reference,
                version=task.manifest.version,
                digest=key.digest,
                media_digest=data[task.name].media_digest,
                tracks=[protocol.track.name for protocol in chosen[task.name]],
                mode=mode,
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
    )
    return Evaluation(plan, model, {task.name: task for task in tasks}, data)


def command_for(plan: Plan, tracks: Sequence[str]) -> str | None:
    """The command that repeats the run, from the folder that holds the model's file."""
    if plan.reference is None:
        return None
    words = ["hbench", "evaluate", plan.model]
    words += [word for task in plan.tasks for word in ("--task", task.reference)]
    words += [word for track in tracks for word in ("--track", track)]
    for name, value in plan.settings.items():
        plain = isinstance(value, str) and parse_setting(value) == value
        words += ["--set", f"{name}={value if plain else to_json(value, indent=-1)}"]
    words += ["--seeds", str(plan.seeds)] if plan.seeds > 1 else []
    return shlex.join([*words, "--zero-shot"] if plan.zero_shot else words)
