"""A run's tasks as their kinds get them to show."""

from dataclasses import replace
from functools import partial

import msgspec
import polars as pl

from hbench._util.errors import HbenchError, UnavailableError
from hbench._util.progress import say
from hbench.data.media_table import MediaTable
from hbench.formats.labels import isolated
from hbench.kinds import find_kind, load_task_data
from hbench.kinds.finished import Analysis, FinishedTask, Refit
from hbench.models.seeding import borrowed_generators
from hbench.runs.evaluation import unchanged_evaluation
from hbench.runs.folder import RunFolder
from hbench.runs.run import Run
from hbench.submissions.privacy import run_without_folders


def finished_task(run: Run, task: str) -> FinishedTask:
    """One task of a run, with its key, results and predictions, as reports and analyses read it."""
    lazily = partial(_open_media, run, task), partial(_refitter, run, task)
    shown = run_without_folders(run)
    return FinishedTask(
        shown.model, shown.facts[task].note, run.key(task), run.results_on(task), run.predictions(task), *lazily
    )


def analyses(run: Run, refits: int = 0) -> list[Analysis]:
    """One for each task whose kind has an analysis."""
    kinds = {result.task: find_kind(result.kind) for result in run.results}
    found = [kind.analyse(finished_task(run, task), refits) for task, kind in kinds.items()]
    if not any(found):
        raise HbenchError(
            f"No task of {run.path} is of a kind that has an analysis. `hbench inspect` reports on any run."
        )
    return [one for one in found if one]


def _open_media(run: Run, task: str) -> tuple[MediaTable | None, list[str]]:
    """Predictions made elsewhere are scored without the media."""
    try:
        data = load_task_data(run.task(task))
    except UnavailableError as error:
        say(str(error))
        return None, ["The task's media are not at hand, so they are left out."]
    if run.planned(task).media_digest not in (None, data.media_digest):
        raise HbenchError(f"The media of {task} have changed since {run.path} was made. Restore them, or run again.")
    warning = f"This page holds media of {isolated(task)}. Check its licence before you pass the page on."
    return data.open_media(), [] if data.key.manifest.redistributable else [warning]


def _refitter(run: Run, task: str) -> Refit:
    try:
        evaluation = unchanged_evaluation(RunFolder(run.path), from_cache=True)
    except HbenchError as error:
        raise HbenchError(f"--refits trains the model again, and cannot. {error}") from None
    data = evaluation.data[run.planned(task).reference]
    with borrowed_generators():
        runner = evaluation.runner()

    def refit(table: pl.DataFrame, track: str) -> pl.DataFrame:
        changed = replace(data, key=replace(data.key, table=table))
        planned = msgspec.structs.replace(run.planned(task), tracks=[track])
        with borrowed_generators():
            tasks, jobs = evaluation.data | {planned.reference: changed}, evaluation.jobs_on(planned)
            return pl.concat(pl.DataFrame(runner.run(job, tasks).predictions) for job in jobs)

    return refit
