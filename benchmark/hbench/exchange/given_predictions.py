"""`hbench score` for predictions that Python holds."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import polars as pl

from hbench._util.errors import HbenchError, unknown_name
from hbench.core.results import Mode
from hbench.core.task import Task
from hbench.exchange.external_run import score_file
from hbench.exchange.loaded_task import LoadedTask
from hbench.own.loading import find_task
from hbench.runs.run import Run


def score(
    task: str | PathLike[str] | Task | LoadedTask,
    predictions: Any,
    *,
    name: str | None = None,
    tracks: str | Sequence[str] = (),
    mode: Mode = "trained",
    transductive: bool = False,
    train_on: str | PathLike[str] | Task | None = None,
    out: str | PathLike[str] = "runs",
) -> Run:
    """Scores predictions made elsewhere, and keeps them as a run.

    They are a file, a pandas or Polars frame, a dict of columns, or a list of frames or of rows.
    """
    if mode not in get_args(Mode):
        raise unknown_name("mode", mode, get_args(Mode))
    found = task.task if isinstance(task, LoadedTask) else find_task(task)
    source = find_task(train_on) if train_on else None
    chosen = [tracks] if isinstance(tracks, str) else tracks

    def scored(file: Path) -> Run:
        return score_file(
            found, file, name=name, tracks=chosen, mode=mode, transductive=transductive, source=source, out=Path(out)
        )

    if isinstance(predictions, str | PathLike):
        return scored(Path(predictions))
    # Through a file, so that a frame is read and checked exactly as one is.
    with tempfile.TemporaryDirectory() as folder:
        _frame(predictions).write_parquet(file := Path(folder, "predictions.parquet"))
        try:
            return scored(file)
        except HbenchError as error:
            raise type(error)(str(error).replace(str(file), "`predictions`")) from None


def _frame(given: Any) -> pl.DataFrame:
    try:
        if hasattr(given, "columns") or isinstance(given, Mapping) or not isinstance(given, Iterable):
            return pl.DataFrame(given)
        parts = list(given)
        if parts and all(hasattr(part, "columns") for part in parts):
            return pl.concat(map(pl.DataFrame, parts), how="vertical_relaxed")
        return pl.DataFrame(parts, infer_schema_length=None)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise HbenchError(f"The predictions make no table ({cause}). Give a frame, or a list of like ones.") from None
