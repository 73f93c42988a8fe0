"""One entry's scores, made again from its predictions and the answer key. Nothing submitted is run."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
from msgspec.structs import replace

from hbench._util.errors import HbenchError, UnavailableError, unknown_name
from hbench.core import registry
from hbench.core.results import Result
from hbench.core.task import AnswerKey, Task
from hbench.data.store import load_key
from hbench.formats.predictions import read_predictions
from hbench.kinds import find_kind
from hbench.kinds.scoring import conditions_of, restricted, score_predictions, with_blind
from hbench.metrics.intervals import ROUNDING
from hbench.submissions import layout


def check_task(result: Result) -> Task:
    """The task, if it takes this result. Submitted names are looked up, and never opened as paths."""
    task = registry.tasks().get(result.task)
    if task is None:
        real = [name for name, task in registry.tasks().items() if not task.manifest.synthetic]
        raise HbenchError(f"Only the suite's own tasks take submissions. {unknown_name('task', result.task, real)}")
    manifest = task.manifest
    if manifest.synthetic or result.synthetic:
        raise HbenchError(
            f"{task.name} is synthetic, and demo results are never submitted. Evaluate with --suite core."
        )
    if manifest.suite == "dev":
        raise HbenchError(f"{task.name} is for choosing settings, and is never ranked. Evaluate with --suite core.")
    if result.conditions.prompts:
        raise HbenchError(
            f"A run with other prompts than those of {task.name} is never ranked. Evaluate without --prompt."
        )
    source = registry.tasks().get(result.source or "")
    if result.source and (
        not source or source.manifest.synthetic or source.manifest.kind != manifest.kind or source is task
    ):
        raise HbenchError(
            f"Transfer is ranked only from another of the suite's real {manifest.kind} tasks, and {result.source[:80]} "
            "is none. Use `hbench compare` for this run."
        )
    kinds = ("kind", result.kind[:12], manifest.kind) if result.kind != manifest.kind else None
    if departure := kinds or result.data.departure_from(manifest.pinned):
        what, found, pinned = departure
        raise HbenchError(
            f"The result has the {what} {found}, and {task.name} has {pinned}. Evaluate again with the current hbench."
        )
    return task


def without_notes(results: Sequence[Result]) -> list[Result]:
    """A release may reword them, and its verdict on an earlier submission must not change with that."""
    return [replace(result, notes=[]) for result in results]


class Recomputer:
    """Loads each answer key once, and tries each missing one once."""

    def __init__(self) -> None:
        self._keys: dict[str, AnswerKey | str] = {}

    def results(self, claimed: Sequence[Result], predictions_file: Path, confirm: bool = False) -> list[Result]:
        """Raises UnavailableError if the key cannot be had, but only after every check that needs no key.

        With `confirm`, an outside library checks the scores too.
        """
        task, *_ = [check_task(result) for result in claimed]
        predictions = read_predictions(predictions_file, layout.MAX_UNPACKED_BYTES)
        _check_shape(predictions, task.manifest.kind)
        first, key = claimed[0], self._key(task)
        if key.digest != first.digest:
            raise UnavailableError(f"{task.name} is not pinned, and its files here are not those of the run.")
        results = score_predictions(
            key, predictions, first.mode, first.transductive, first.media_digest, (), conditions_of(claimed)
        )
        if confirm:
            tracks = find_kind(first.kind).tracks(key.manifest)
            for result in results:
                tracks[result.track].confirm(key, predictions.filter(track=result.track), result)
        return without_notes(results)

    def _key(self, task: Task) -> AnswerKey:
        if task.name not in self._keys:
            try:
                self._keys[task.name] = load_key(task)
            except HbenchError as error:
                self._keys[task.name] = f"The answer key of {task.name} cannot be had. {error}"
        key = self._keys[task.name]
        if isinstance(key, str):
            raise UnavailableError(key)
        return key


def _check_shape(predictions: pl.DataFrame, kind: str) -> None:
    if missing := [name for name in ("seed", "track", *find_kind(kind).columns) if name not in predictions.columns]:
        raise HbenchError(f"The predictions lack the column {missing[0]!r}. Submit the run again.")
    if predictions.width > find_kind(kind).scored(predictions).width:
        raise HbenchError("The predictions have a column that is not scored. Submit the run again.")
    if predictions["seed"].n_unique() > layout.MAX_SEEDS:
        raise HbenchError(f"The predictions have more than {layout.MAX_SEEDS} seeds, which is the limit.")


def check_equal(claimed: Sequence[Result], recomputed: Sequence[Result]) -> None:
    """Whatever is stored must be right. A metric, a detail or a blind score that it lacks may be newer than it is."""
    claims = {result.track: result for result in claimed}

    def as_claimed(result: Result) -> Result:
        claim = claims.get(result.track, result)
        details = {name: detail for name, detail in result.details.items() if name in claim.details}
        alike = None if claim.seeds_alike is None else result.seeds_alike
        result = result if claim.per_unit.blind else with_blind(result, {})
        return replace(restricted(result, claim.metrics), details=details, seeds_alike=alike)

    def stored(results: Iterable[Result]) -> dict[str, Any]:
        return {
            result.track: msgspec.json.decode(msgspec.json.encode(result)) | {"order of metrics": [*result.metrics]}
            for result in results
        }

    for where, said, found in _differences(stored(claimed), stored(map(as_claimed, recomputed)), ()):
        raise HbenchError(
            f"The scores were edited, or are not of these predictions: {'/'.join(where)} is {str(said)[:60]}, "
            f"and the predictions give {str(found)[:60]}. Submit the run again."
        )


def _differences(said: Any, found: Any, where: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    if isinstance(said, dict) and isinstance(found, dict):
        if said.keys() != found.keys():
            yield (*where, "names"), list(said), list(found)
        for name in (name for name in said if name in found):
            yield from _differences(said[name], found[name], (*where, name))
    elif isinstance(said, list) and isinstance(found, list) and len(said) == len(found):
        for index, (one, other) in enumerate(zip(said, found, strict=True)):
            yield from _differences(one, other, (*where, str(index)))
    elif isinstance(said, float) and isinstance(found, float):
        if not math.isclose(said, found, rel_tol=0, abs_tol=ROUNDING):
            yield where, said, found
    elif said != found:
        yield where, said, found
