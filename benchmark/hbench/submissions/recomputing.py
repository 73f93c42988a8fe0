"""One entry's scores, made again from its predictions and the answer key. Nothing submitted is run."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
from msgspec.structs import replace

from hbench._util.errors import HbenchError, UnavailableError, unknown_name
from hbench.core import registry
from hbench.core.manifest import KindName
from hbench.core.results import Mode, Result
from hbench.core.task import Task
from hbench.data.folds import fold_names, side
from hbench.data.store import AnswerKey, load_key
from hbench.formats.predictions import read_predictions
from hbench.kinds import KINDS
from hbench.kinds.scoring import score_predictions
from hbench.submissions import layout

ROUNDING = 1e-9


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
    for what, found, pinned in (
        ("kind", result.kind, manifest.kind),
        ("version", result.version, manifest.version),
        ("digest", result.digest, manifest.key_digest),
        ("media digest", result.media_digest, manifest.media_digest),
    ):
        if pinned not in (None, found):
            raise HbenchError(
                f"The result has the {what} {str(found)[:12]}, and {task.name} has {str(pinned)[:12]}. Evaluate "
                "again with the current hbench."
            )
    return task


def scored_columns(kind: KindName) -> list[str]:
    return ["seed", "track", *KINDS[kind].columns]


def without_notes(results: Sequence[Result]) -> list[Result]:
    """A release may reword them, and its verdict on an earlier submission must not change with that."""
    return [replace(result, notes=[]) for result in results]


class Recomputer:
    """Loads each answer key once, and tries each missing one once."""

    def __init__(self) -> None:
        self._keys: dict[str, AnswerKey | str] = {}

    def results(self, claimed: Sequence[Result], predictions_file: Path) -> list[Result]:
        """Raises UnavailableError if the key cannot be had, but only after every check that needs no key."""
        task, *_ = [check_task(result) for result in claimed]
        predictions = read_predictions(predictions_file, layout.MAX_UNPACKED_BYTES)
        _check_shape(predictions, task.manifest.kind)
        first, key = claimed[0], self._key(task)
        if key.digest != first.digest:
            raise UnavailableError(f"{task.name} is not pinned, and its files here are not those of the run.")
        _check_mode(first.mode, key)
        return without_notes(score_predictions(key, predictions, first.mode, first.transductive, first.media_digest))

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


def _check_mode(mode: Mode, key: AnswerKey) -> None:
    """A touch task may have nothing to train on, or class labels alone."""
    if key.manifest.kind != "touch" or mode == "zero-shot":
        return
    if side(key.table, fold_names(key.table)[0], "train").is_empty():
        lack, possible = "training images", "zero-shot"
    elif mode == "trained" and "text" not in key.table.columns:
        lack, possible = "descriptions to train on", "zero-shot or supervised"
    else:
        return
    raise HbenchError(
        f"The mode cannot be {mode}: {key.manifest.name} has no {lack}. Evaluate again, or give `hbench score` the "
        f"--mode {possible}."
    )


def _check_shape(predictions: pl.DataFrame, kind: KindName) -> None:
    if missing := [name for name in scored_columns(kind) if name not in predictions.columns]:
        raise HbenchError(f"The predictions lack the column {missing[0]!r}. Submit the run again.")
    if predictions.width > len(scored_columns(kind)):
        raise HbenchError("The predictions have a column that is not scored. Submit the run again.")
    if predictions["seed"].n_unique() > layout.MAX_SEEDS:
        raise HbenchError(f"The predictions have more than {layout.MAX_SEEDS} seeds, which is the limit.")


def check_equal(claimed: Sequence[Result], recomputed: Sequence[Result]) -> None:
    """Every field counts, and so does the order of the metrics: the first one ranks."""

    def stored(results: Sequence[Result]) -> dict[str, Any]:
        return {
            result.track: msgspec.json.decode(msgspec.json.encode(result)) | {"order of metrics": [*result.metrics]}
            for result in results
        }

    for where, said, found in _differences(stored(claimed), stored(recomputed), ()):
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
