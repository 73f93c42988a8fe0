"""Runs whatever a plan still lacks, keeping each job as it finishes, and then has it scored."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import Any

import polars as pl

from hbench._util.documents import write_document
from hbench._util.lifeline import leave_hint
from hbench._util.progress import say, with_progress
from hbench.core.results import Result
from hbench.core.task import AnswerKey
from hbench.formats.predictions import PROBABILITIES, write_predictions
from hbench.kinds.probabilities import only_whole
from hbench.kinds.scoring import score_predictions
from hbench.runs.folder import RunFolder, files_read
from hbench.runs.planning import Evaluation
from hbench.runs.records import JobRecord, ModelFacts, Plan, PlannedTask, Scores
from hbench.runs.workers import Workers, run_jobs


def complete(folder: RunFolder, evaluation: Evaluation, workers: Workers) -> None:
    plan = evaluation.plan
    with folder.locked(), _resumable(folder, plan):
        if folder.scores.exists():
            return
        jobs, records, said = evaluation.jobs(), folder.finished_jobs(), set[str]()
        say(f"Running {plan.model} on {', '.join(task.name for task in plan.tasks)} in {folder.path}")
        missing = [job for job in jobs if job.name not in records]
        finishing = run_jobs(workers, evaluation.runner(folder.fold_dirs), missing, evaluation.data)
        for job, record in with_progress(finishing, "Folds", len(missing)):
            folder.save_job(job.name, record)
            records[job.name] = record
            for remark in (remark for remark in record.remarks if remark not in said):
                said.add(remark)
                say(remark)
        facts, results = {}, []
        for planned in plan.tasks:
            done = [(job.seed, records[job.name]) for job in jobs if job.planned is planned]
            facts[planned.name] = _summed([record.facts for _, record in done])
            results += _score(folder, planned, evaluation.data[planned.reference].key, done)
        write_document(
            folder.scores, Scores(facts=facts, files=files_read(records.values()), results=results), indent=0
        )
        folder.remove_jobs()


@contextmanager
def _resumable(folder: RunFolder, plan: Plan) -> Iterator[None]:
    """Whatever stops the run, the user learns how to finish it."""
    hint = f"Finished folds are kept in {folder.path}."
    if plan.code_digest:
        hint += f" To go on with the same model: hbench evaluate --resume {shlex.quote(str(folder.path))}"
    leave_hint(hint)
    try:
        yield
    except KeyboardInterrupt:
        say(f"Interrupted. {hint}")
        raise
    except Exception as error:
        if folder.has_jobs():
            error.add_note(hint)
        raise
    finally:
        leave_hint("")


def _summed(facts: list[ModelFacts]) -> ModelFacts:
    seconds = round(sum(one.seconds or 0 for one in facts), 3)
    shares = list(dict.fromkeys(name for one in facts for name in one.shares))
    return ModelFacts(seconds=seconds, note=facts[0].note, parameters=facts[0].parameters, shares=shares)


def _gathered(done: Sequence[tuple[int, JobRecord]]) -> pl.DataFrame:
    """One table, which is far quicker to make than one for each job. A column that a job lacks is empty there."""
    names = dict.fromkeys(name for _, record in done for name in record.predictions)
    columns: dict[str, list[Any]] = {name: [] for name in (*names, "seed")}
    for seed, record in done:
        rows = len(record.predictions["track"])
        for name, column in columns.items():
            column += record.predictions.get(name) or repeat(seed if name == "seed" else None, rows)
    return pl.DataFrame(columns)


def _score(
    folder: RunFolder, planned: PlannedTask, key: AnswerKey, done: Sequence[tuple[int, JobRecord]]
) -> list[Result]:
    predictions = only_whole(_gathered(done))
    predictions = predictions.with_columns((pl.selectors.by_dtype(pl.Float64) - PROBABILITIES).round_sig_figs(4))
    write_predictions(folder.predictions(planned.name), predictions)
    transductive = any(record.transductive for _, record in done)
    return score_predictions(key, predictions, planned.mode, transductive, planned.media_digest, (), planned.conditions)
