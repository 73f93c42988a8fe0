"""A model that is fitted on all of a task, for its owner to keep."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hbench._util.errors import HbenchError
from hbench._util.files import write_atomically
from hbench._util.progress import say
from hbench.kinds import find_kind, load_task_data
from hbench.kinds.fitting import find_model
from hbench.models.guard import users_code
from hbench.models.seeding import borrowed_generators
from hbench.models.settings import Settings
from hbench.runs.planning import TaskLike, choose_tasks


def fit(
    model: object,
    task: TaskLike,
    *,
    track: str | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str | None = None,
) -> Any:
    """A fresh model, fitted on all of the task. It is the model's own object, with its own methods.

    A model that learns classes learns those of `track`, by default the task's first, and numbers them in the task's
    order. It has seen every test item, so it cannot be evaluated on this task.
    """
    with borrowed_generators():
        candidate = find_model(model, Settings(settings or {}), device)
        [found] = choose_tasks(candidate, [task], None)
        kind, data = find_kind(found.manifest.kind), load_task_data(found)
        [protocol, *_] = kind.chosen_tracks(found.manifest, [track] if track else [])
        trainer, fresh = kind.trainer(data, data), kind.adapted(candidate.fresh(kind.name, seed=0))
        if reason := trainer.misfit(fresh, [protocol]):
            raise HbenchError(reason)
        classes = ", ".join(protocol.track.classes)
        say(
            f"Fitting {candidate.origin.name} on all of {found.name}"
            + (f" ({protocol.track.name}: {classes})" if classes else "")
        )
        trainer.fit(fresh, protocol, ())
        return trainer.to_keep(fresh)


def save(fitted: object, path: Path) -> None:
    import cloudpickle

    with users_code("Saving the model"):
        content = cloudpickle.dumps(fitted)
    write_atomically(path, content)
