"""A quick try of a model, through the same protocols as a real run."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from hbench._util.errors import ModelError
from hbench.core.registry import tasks
from hbench.core.task import Task
from hbench.kinds import find_kind
from hbench.kinds.fitting import find_model, kinds_of
from hbench.models.model import Model
from hbench.models.seeding import borrowed_generators
from hbench.models.settings import Settings
from hbench.runs.planning import fitting_tasks, plan_evaluation
from hbench.runs.records import JobRecord

FOLDS = 2
"""The second shows whether anything of the first is left."""
CHANGED_SHARE = 0.02
"""Of the answers, between two runs of a fold. Rounding alone changes fewer."""


def check_model(
    reference: str, settings: Mapping[str, Any], device: str | None, shares: Sequence[str] = ()
) -> Iterator[str]:
    """What holds, a line at a time. Raises at the first fault."""
    model = find_model(reference, Settings(settings), device)
    model.shortened = True
    with borrowed_generators():
        for kind in kinds_of(model):
            yield _first_to_pass(model, fitting_tasks(model, find_kind(kind).practice_tasks()), shares)
        yield f"It fits: {', '.join(task.name for task in fitting_tasks(model, tasks().values()))}."


def _first_to_pass(model: Model, offered: list[Task], shares: Sequence[str]) -> str:
    """A model that does not say which sort of input it needs may take only one."""
    faults: list[ModelError] = []
    for task in offered:
        try:
            verdict = _try(model, task, shares)
        except ModelError as error:
            if error.__cause__ is None:
                raise
            faults.append(error)
        else:
            inputs = task.manifest.inputs
            return f"{verdict} It takes only {inputs}: say so with needs = {inputs!r}." if faults else verdict
    raise faults[0] if faults else ModelError("There is no synthetic task of the model's kind to try it on.")


def _try(model: Model, task: Task, shares: Sequence[str]) -> str:
    evaluation = plan_evaluation(model, [task], shares=shares)
    jobs, runner = evaluation.jobs()[:FOLDS], evaluation.runner()
    records = [runner.run(job, evaluation.data) for job in (*jobs, jobs[0])]
    if _changed_share(task, records[0], records[-1]) > CHANGED_SHARE:
        raise ModelError(
            f"Two runs of a fold with one seed gave other predictions on {task.name}. Look for a generator without "
            "a seed: take `seed` in the constructor."
        )
    transductive = any(record.transductive for record in records)
    if transductive and not model.specimen(task.manifest.kind).attribute("transductive"):
        raise ModelError(
            f"On {task.name}, an item's output changes with the items beside it or before it, so scores would "
            "depend on the batch size. Look for padding without a mask, batch norm in training mode (call "
            ".eval()), statistics over the batch, or a generator of the model's own. If it is meant, set "
            "`transductive = True` on the model; its results are marked either way."
        )
    batches = "is declared transductive" if transductive else "does not depend on the batch"
    mode = evaluation.plan.tasks[0].mode
    held = f"It runs {mode}, gives valid outputs, repeats itself, keeps folds apart, and {batches}."
    return f"{task.manifest.kind}: ok. {held}"


def _changed_share(task: Task, first: JobRecord, second: JobRecord) -> float:
    answers = find_kind(task.manifest.kind).answers
    ours, theirs = (answers(pl.DataFrame(record.predictions)) for record in (first, second))
    return len(ours.join(theirs, on=ours.columns, how="anti")) / len(ours) if len(ours) else 0.0
