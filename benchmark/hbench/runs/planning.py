"""From a model and tasks to a plan, with every task's data prepared and checked before any model runs."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

import msgspec

from hbench import kinds
from hbench._util.documents import to_json
from hbench._util.errors import HbenchError, unknown_name
from hbench.core.task import Task
from hbench.data.store import TaskData
from hbench.kinds import load_task_data
from hbench.kinds.tracks import all_tracks, choose_tracks, names_track
from hbench.models.model import Model
from hbench.runs.records import Plan, PlannedTask


@dataclass(frozen=True)
class Work:
    plan: Plan
    model: Model
    tasks: dict[str, Task]
    data: dict[str, TaskData]


def plan_work(model: Model, tasks: Sequence[Task], tracks: Sequence[str], seeds: int, zero_shot: bool) -> Work:
    if seeds < 1:
        raise HbenchError("--seeds must be at least 1.")
    known = dict.fromkeys(name for task in tasks for name in all_tracks(task.manifest))
    for request in tracks:
        if not any(names_track(request, name) for name in known):
            raise unknown_name("track", request, known)
    chosen = {task.name: choose_tracks(task.manifest, tracks) for task in tasks}
    data = {task.name: load_task_data(task) for task in tasks}
    planned = []
    for task in tasks:
        kind, frozen = task.manifest.kind, data[task.name]
        mode = kinds.protocol(kind).mode(model.specimen(kind), frozen.key)
        if zero_shot and mode == "supervised":
            raise HbenchError("The model classifies by the labels that it learns, so it cannot run with --zero-shot.")
        planned.append(
            PlannedTask(
                name=task.name,
                reference=task.reference,
                version=task.manifest.version,
                digest=frozen.key.digest,
                media_digest=frozen.media_digest,
                tracks=[track.name for track in chosen[task.name]],
                mode="zero-shot" if zero_shot else mode,
            )
        )
    plan = Plan(
        model=model.origin.name,
        reference=model.origin.reference,
        code_digest=model.code_digest if model.origin.reference else None,
        settings=msgspec.json.decode(msgspec.json.encode(model.settings, enc_hook=str)),
        seeds=seeds,
        device=model.device,
        hbench=version("hbench"),
        tasks=planned,
    )
    return Work(plan, model, {task.name: task for task in tasks}, data)


def command_for(plan: Plan, tracks: Sequence[str], zero_shot: bool) -> str | None:
    """The command that repeats the run, from the folder that holds the model's file."""
    if plan.reference is None:
        return None
    words = ["hbench", "evaluate", plan.model]
    words += [word for task in plan.tasks for word in ("--task", task.reference)]
    words += [word for track in tracks for word in ("--track", track)]
    for name, value in plan.settings.items():
        plain = isinstance(value, str) and parse_setting(value) == value
        words += ["--set", f"{name}={value if plain else to_json(value, indent=-1)}"]
    words += ["--seeds", str(plan.seeds)] * (plan.seeds > 1) + ["--zero-shot"] * zero_shot
    return shlex.join(words)


def parse_setting(text: str) -> object:
    """JSON where it is that, and text otherwise. Python's spellings of the constants count too."""
    try:
        return msgspec.json.decode({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except msgspec.DecodeError:
        return text
