"""Runs whatever a plan still lacks, keeping each fold as it finishes, and then has it scored."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import polars as pl

from hbench import kinds
from hbench._util.documents import write_document
from hbench._util.progress import say, with_progress
from hbench._util.supervisor import leave_hint
from hbench.core.results import Result
from hbench.formats.predictions import write_predictions
from hbench.kinds.scoring import score_predictions
from hbench.runs.folder import RunFolder
from hbench.runs.jobs import Job, batched_folds
from hbench.runs.planning import Work
from hbench.runs.records import ModelFacts, Part, PlannedTask, Scores
from hbench.runs.workers import Workers

Parts = dict[tuple[int, str], Part | None]
"""By seed and fold."""


def complete(folder: RunFolder, work: Work, workers: Workers) -> None:
    with folder.locked(), _resumable(folder, work):
        if folder.scores.exists():
            return
        parts = {planned.name: _saved_parts(folder, work, planned) for planned in work.plan.tasks}
        jobs = [job for planned in work.plan.tasks for job in _missing_jobs(work, planned, parts[planned.name])]
        say(f"Running {work.plan.model} on {', '.join(work.tasks)} in {folder.path}")
        for job, finished in with_progress(workers.run(work.model, work.data, jobs), "Folds", len(jobs)):
            for fold, part in finished.items():
                folder.save_part(job.task.name, job.seed, fold, part)
                parts[job.task.name][job.seed, fold] = part
        facts, results = {}, []
        for planned in work.plan.tasks:
            done = {place: part for place, part in parts[planned.name].items() if part}
            facts[planned.name] = _total_effort(list(done.values()))
            results += _score(folder, work, planned, done)
        write_document(folder.scores, Scores(facts=facts, results=results), indent=0)
        folder.remove_parts()


@contextmanager
def _resumable(folder: RunFolder, work: Work) -> Iterator[None]:
    """Whatever stops the run, the user learns how to finish it."""
    hint = f"Finished folds are kept in {folder.path}."
    if work.plan.reference:
        hint += f" To go on with the same model: hbench evaluate --resume {shlex.quote(str(folder.path))}"
    leave_hint(hint)
    try:
        yield
    except KeyboardInterrupt:
        say(f"Interrupted. {hint}")
        raise
    except Exception as error:
        if folder.has_parts():
            error.add_note(hint)
        raise
    finally:
        leave_hint("")


def _saved_parts(folder: RunFolder, work: Work, planned: PlannedTask) -> Parts:
    key = work.data[planned.name].key
    folds = kinds.protocol(key.manifest.kind).folds(key)
    return {(seed, fold): folder.part(planned.name, seed, fold) for seed in range(work.plan.seeds) for fold in folds}


def _missing_jobs(work: Work, planned: PlannedTask, parts: Parts) -> Iterator[Job]:
    task = work.tasks[planned.name]
    folds = [fold for seed, fold in parts if seed == 0]
    # Batched as in an unbroken run, so that a resumed one gives the same predictions.
    batches = batched_folds(work.model, task, planned, folds)
    for seed in range(work.plan.seeds):
        yield from (Job(task, planned, seed, batch) for batch in batches if not all(parts[seed, f] for f in batch))


def _total_effort(parts: list[Part]) -> ModelFacts:
    first = parts[0].facts
    seconds = round(sum(part.facts.seconds or 0 for part in parts), 3)
    return ModelFacts(seconds=seconds, note=first.note, parameters=first.parameters)


def _score(folder: RunFolder, work: Work, planned: PlannedTask, parts: Mapping[tuple[int, str], Part]) -> list[Result]:
    frames = [pl.DataFrame(part.predictions).with_columns(seed=seed) for (seed, _), part in parts.items()]
    predictions = pl.concat(frame for frame in frames if not frame.is_empty())
    if "margin" in predictions.columns:
        predictions = predictions.with_columns(pl.col("margin").round_sig_figs(4))
    write_predictions(folder.predictions(planned.name), predictions)
    transductive = any(part.transductive for part in parts.values())
    return score_predictions(work.data[planned.name].key, predictions, planned.mode, transductive, planned.media_digest)
