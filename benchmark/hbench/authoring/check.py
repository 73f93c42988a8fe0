"""A quick trial of a model, through the same protocols as a real run."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from hbench import kinds
from hbench._util.errors import ModelError
from hbench.core.manifest import KindName
from hbench.core.registry import tasks
from hbench.models.guard import Guarded
from hbench.models.model import Model
from hbench.models.origins import find_origin
from hbench.runs.jobs import Job, run_job
from hbench.runs.planning import plan_work
from hbench.runs.records import Part
from hbench.runs.selection import choose_tasks

CHANGED_SHARE = 0.02


class _Shortened(Model):
    def fresh(self, kind: KindName, seed: int) -> Guarded:
        model = super().fresh(kind, seed)
        if model.has("shorten"):
            model.call("shorten")
        return model


def check_model(reference: str, settings: Mapping[str, Any], device: str | None) -> Iterator[str]:
    """What holds, a line at a time. Raises at the first fault."""
    model = _Shortened(find_origin(reference), settings, device)
    work = plan_work(model, choose_tasks(model, (), "demo"), tracks=(), seeds=1, zero_shot=False)
    for planned in work.plan.tasks:
        task, frozen = work.tasks[planned.name], work.data[planned.name]
        [fold, *_] = kinds.protocol(task.manifest.kind).folds(frozen.key)
        first, second = (run_job(model, frozen, Job(task, planned, 0, [fold]))[fold] for _ in range(2))
        if _changed_share(first, second) > CHANGED_SHARE:
            raise ModelError(
                f"Two trials with one seed gave other predictions on {task.name}. Look for dropout that is left on "
                "(call .eval()), a generator without a seed (take `seed` in the constructor), or state that is "
                "shared between models."
            )
        if first.transductive and not model.specimen(task.manifest.kind).attribute("transductive"):
            raise ModelError(
                f"On {task.name}, an item's output changes with the other items in its batch, so scores would "
                "depend on the batch size. Look for padding without a mask, batch norm in training mode (call "
                ".eval()), or statistics taken over the batch. If it is meant, set `transductive = True` on the "
                "model; its results are marked either way."
            )
        batches = "is declared transductive" if first.transductive else "does not depend on the batch"
        yield f"{task.manifest.kind}: ok. It runs {planned.mode}, gives valid outputs, repeats itself, and {batches}."
    fitting = [
        task.name for task in tasks().values() if task.manifest.kind in model.kinds and not model.misfit(task.manifest)
    ]
    yield f"It fits: {', '.join(fitting)}."


def _changed_share(first: Part, second: Part) -> float:
    ours, theirs = (pl.DataFrame(part.predictions).drop("margin", strict=False) for part in (first, second))
    return len(ours.join(theirs, on=ours.columns, how="anti")) / len(ours)
