"""Which tasks a model runs on."""

from collections.abc import Iterable, Sequence
from os import PathLike

from hbench._util.errors import HbenchError, ModelError
from hbench._util.progress import say
from hbench.core.registry import suite_tasks, tasks
from hbench.core.task import Task
from hbench.models.model import Model
from hbench.own.loading import find_task

TaskLike = str | PathLike[str] | Task


def choose_tasks(model: Model, references: Sequence[TaskLike], suite: str | None) -> list[Task]:
    """Every task named must fit. Of a suite, those that fit run."""
    named = [find_task(reference) for reference in references]
    offered = suite_tasks(suite or "core") if suite or not named else []
    for task in named:
        if reason := model.misfit(task.manifest):
            raise ModelError(reason)
    fitting = _fitting(model, offered)
    if offered and not fitting:
        others = ", ".join(task.name for task in _fitting(model, tasks().values()))
        reasons = " ".join(model.misfit(task.manifest) or "" for task in offered if task.manifest.kind in model.kinds)
        raise HbenchError(
            f"No task of the {suite or 'core'} suite fits the model. {reasons} Choose with --task from: {others}."
        )
    for task in offered:
        if task.manifest.kind in model.kinds and task not in fitting:
            say(f"Skipping {task.name}: {model.misfit(task.manifest)}")
    chosen: dict[str, Task] = {}
    for task in named + fitting:
        if chosen.setdefault(task.name.casefold(), task).path != task.path:
            raise HbenchError(f"Two of the tasks are called {task.name}. Give one another name in its task.toml.")
    return list(chosen.values())


def _fitting(model: Model, offered: Iterable[Task]) -> list[Task]:
    return [task for task in offered if task.manifest.kind in model.kinds and not model.misfit(task.manifest)]
