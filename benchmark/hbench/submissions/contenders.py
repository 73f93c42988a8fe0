"""The results of some runs and submissions, each under a name that tells its model from the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path

import polars as pl

from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench._util.progress import say
from hbench._util.wording import those_that_hold
from hbench.core.results import Result
from hbench.core.task import AnswerKey
from hbench.data.store import load_key
from hbench.formats.predictions import read_predictions
from hbench.kinds.scoring import with_metrics
from hbench.metrics.catalog import find_metric
from hbench.runs.folder import RunFolder
from hbench.runs.records import ModelFacts
from hbench.runs.run import Run, load_run
from hbench.submissions.format import INDEX, Entry, Submission
from hbench.submissions.layout import MAX_UNPACKED_BYTES
from hbench.submissions.names import folder_of, names_of
from hbench.submissions.privacy import run_without_folders
from hbench.submissions.reading import read_submission
from hbench.submissions.recomputing import check_task
from hbench.submissions.standings import Division

Source = Run | Submission | str | PathLike[str]


@dataclass(frozen=True)
class Contender:
    name: str
    result: Result
    division: Division
    remarks: list[str]
    place: int
    """Of its run or submission, among those given."""
    record: Callable[[], tuple[AnswerKey, pl.DataFrame]] = field(compare=False, repr=False)
    """Loads its task's answer key and predictions."""


def contenders_of(
    sources: Sequence[Source], tasks: Sequence[str], tracks: Sequence[str], metric: str | None, fewest: int = 1
) -> list[Contender]:
    """On these tasks and tracks, or on all. A `metric` that is not stored is computed from the predictions."""
    loaded = list({folder_of(one): one for source in sources for one in _load(source)}.values())
    if len(loaded) < fewest:
        raise HbenchError(f"Give at least {fewest} different runs or submissions." if loaded else "Give a run.")
    wanted = [find_metric(metric).name] if metric else []
    found: list[Contender] = []
    for place, (one, name) in enumerate(zip(loaded, names_of(loaded), strict=True)):
        found += _of_run(one, name, place, wanted) if isinstance(one, Run) else _of_submission(one, name, place, wanted)
    _check("task", tasks, [contender.result.task for contender in found])
    _check("track", tracks, [name for contender in found for name in _track_names(contender.result)])
    _check("metric", wanted, [name for contender in found for name in contender.result.metrics])
    return [
        contender
        for contender in found
        if (not tasks or contender.result.task in tasks)
        and (not tracks or set(tracks) & set(_track_names(contender.result)))
        and (not metric or metric in contender.result.metrics)
    ]


def common_metric(group: list[Contender]) -> str:
    for name in group[0].result.metrics:
        if all(name in contender.result.metrics for contender in group):
            return name
    raise HbenchError(f"The results on {group[0].result.task} have no metric in common. Name one with --metric.")


def _load(source: Source) -> Iterator[Run | Submission]:
    """A folder of runs or submissions stands for all that are finished."""
    if isinstance(source, Run | Submission):
        yield source
        return
    path = Path(source)
    if (path / INDEX).exists():
        yield read_submission(path.absolute())
        return
    inside = sorted(path.iterdir()) if path.is_dir() and not RunFolder(path).record.exists() else []
    if not (finished := [one for one in inside if (one / INDEX).exists() or RunFolder(one).scores.exists()]):
        yield load_run(path)
    elif unfinished := [one for one in inside if one not in finished and RunFolder(one).record.exists()]:
        say(f"Left out, as unfinished: {some_of(unfinished)}.")
    for one in finished:
        yield from _load(one)


def _of_run(run: Run, name: str, place: int, metrics: list[str]) -> Iterator[Contender]:
    def record(task: str) -> tuple[AnswerKey, pl.DataFrame]:
        return run.key(task), run.predictions(task)

    for result in run.with_metrics(*metrics, required=False).results:
        remarks = _remarks(run_without_folders(run).facts[result.task], run.plan.external, designed_on=False)
        yield Contender(name, result, Division.of(result), remarks, place, partial(record, result.task))


def _of_submission(submission: Submission, name: str, place: int, metrics: list[str]) -> Iterator[Contender]:
    def record(entry: Entry) -> tuple[AnswerKey, pl.DataFrame]:
        predictions = read_predictions(submission.predictions_file(entry), MAX_UNPACKED_BYTES)
        return load_key(check_task(entry.results[0])), predictions

    for entry in submission.entries:
        for result in with_metrics(entry.results, metrics, partial(record, entry)):
            division = Division.of(result, submission.was_trained_on(entry.task))
            remarks = _remarks(entry.facts, entry.external, submission.was_designed_on(entry.task))
            yield Contender(name, result, division, remarks, place, partial(record, entry))


def _remarks(facts: ModelFacts, external: bool, designed_on: bool) -> list[str]:
    designed = "Designed with the test items in view, so the score may be too high."
    return those_that_hold(
        {
            facts.note: facts.note,
            facts.sharing: facts.sharing,
            "Made outside the evaluator.": external,
            designed: designed_on,
        }
    )


def _track_names(result: Result) -> tuple[str, str]:
    """Its own, and its family's."""
    return result.track, result.track.partition("@")[0]


def _check(what: str, requests: Sequence[str], known: list[str]) -> None:
    for request in requests:
        if request not in known:
            raise unknown_name(f"{what} in these results called", request, dict.fromkeys(known))
