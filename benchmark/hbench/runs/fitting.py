"""A model that is fitted on all of a task, for its owner to keep."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from hbench._util.errors import HbenchError
from hbench._util.files import checksum, new_folder, safe_name, write_atomically
from hbench._util.home import home
from hbench._util.progress import say
from hbench.kinds import find_kind, load_task_data
from hbench.kinds.fitting import find_model
from hbench.models.fold_files import RunFiles
from hbench.models.guard import users_code
from hbench.models.learnt import Learnt, digest_of, values_in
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
    order. It has seen every test item, so evaluating it on this task is refused.
    """
    return _fitted(model, task, track, settings or {}, device)[0]


def fit_and_save(
    model: str, task: str, track: str | None, settings: Mapping[str, Any], device: str | None, path: Path
) -> None:
    import cloudpickle

    fitted, learnt = _fitted(model, task, track, settings, device)
    with users_code("Saving the model"):
        content = cloudpickle.dumps(fitted)
    write_atomically(path, content)
    learnt.add_file(checksum(path))


def _fitted(
    model: object, task: TaskLike, track: str | None, settings: Mapping[str, Any], device: str | None
) -> tuple[Any, Learnt]:
    with borrowed_generators():
        candidate = find_model(model, Settings(settings), device)
        [found] = choose_tasks(candidate, [task], None)
        kind, data = find_kind(found.manifest.kind), load_task_data(found)
        [protocol, *_] = kind.chosen_tracks(found.manifest, [track] if track else [])
        trainer, learnt = kind.trainer(data, data), Learnt(data.version)
        files = RunFiles(candidate, candidate.declared_shares([kind.name]))
        fold_dir = partial(new_folder, home() / "fitted" / safe_name(candidate.origin.name))
        fresh = kind.adapted(candidate.fresh(kind.name, 0, fold_dir))
        if reason := trainer.misfit(fresh, [protocol]):
            raise HbenchError(reason)
        classes = ", ".join(protocol.track.classes)
        say(
            f"Fitting {candidate.origin.name} on all of {found.name}"
            + (f" ({protocol.track.name}: {classes})" if classes else "")
        )
        untrained = values_in(fresh.inner)
        with files.watching(None, None if candidate.is_trusted or candidate.frozen else learnt):
            trainer.fit(fresh, protocol, ())
        if gained := values_in(fresh.inner) - untrained:
            learnt.add_model(gained | {digest_of(type(fresh.inner))})
        return trainer.to_keep(fresh), learnt
