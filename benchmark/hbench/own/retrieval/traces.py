"""An accelerometer's trace, from a table or an .npy file, as one vibration."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hbench.errors import HbenchError, some_of
from hbench.media.audio import check_length
from hbench.own.names import listed, words_of
from hbench.own.npy import read_array
from hbench.own.retrieval.grid import read_grid
from hbench.table_numbers import is_numeric, numbers_of
from hbench.tables import ROW, SPREADSHEETS

Array = NDArray[np.float64]

SUFFIXES = (".npy", ".csv", ".tsv", ".txt", *SPREADSHEETS)
TIME = re.compile(r"^(t|ms|us|secs?)\b|\b(time|timestamp|seconds|millis|micros)\b")
AXIS = re.compile(r"^((raw|lin|linear|user) )?((a|acc|accel|acceleration|accelerometer|g f) ?)?[xyz]\b(?! gyr)")
NOT_MOTION = re.compile(r"\b(label|class|rating|trial|marker|trigger|event|stim|id|index|sample|unnamed)\b")
TICKS_A_SECOND = (1, 1e3, 1e6, 1e9)
RATE_TOLERANCE = 0.05
GAP_SECONDS, GAP_SAMPLES = 0.05, 10


def read_trace(path: Path, name: str, rate: int, axes: Sequence[str] | None) -> NDArray[np.float32]:
    """Each axis loses its mean, and so gravity. What is left is the motion along the direction that moves most."""
    motion, time = _unnamed(_array(path, name), name) if path.suffix.lower() == ".npy" else _table(path, name, axes)
    check_length(len(motion), motion.shape[1], rate, name)
    if len(motion) < 2:
        raise HbenchError(f"{name} has fewer than two samples. Give each sample a row.")
    if time is not None:
        _check_time(time, rate, name)
    motion = motion - motion.mean(axis=0)
    direction = np.linalg.eigh(motion.T @ motion)[1][:, -1]
    along = motion @ (direction * np.sign(direction[np.abs(direction).argmax()]))
    if np.abs(along).max() > np.finfo(np.float32).max:
        raise HbenchError(f"{name} has values too large for float32. Scale it down.")
    return np.asarray(along, np.float32)


def _array(path: Path, name: str) -> Array:
    with path.open("rb") as file:
        values = read_array(file, name, path.stat().st_size)
    if values.dtype.kind not in "fiu" or values.ndim not in (1, 2) or not values.size:
        raise HbenchError(f"{name} is {values.dtype} of the shape {values.shape}. Save numbers: samples x axes.")
    if not (np.abs(values) <= np.finfo(np.float32).max).all():
        raise HbenchError(f"{name} has values that are not finite. Replace it.")
    values = values.reshape(len(values), -1)
    return np.asarray(values.T if values.shape[0] < values.shape[1] else values, np.float64)


def _unnamed(values: Array, name: str) -> tuple[Array, Array | None]:
    """A first column that only rises is the time, or a count of the samples."""
    steps = np.diff(values[:, 0])
    is_time = values.shape[1] > 1 and (steps >= 0).all() and steps.any()
    motion = values[:, 1:] if is_time else values
    if motion.shape[1] > 3:
        raise HbenchError(
            f"{name} has {values.shape[1]} columns without names. Keep up to three axes, after the time if any, "
            "or save a table with a header and name the axes in `axes`."
        )
    return motion, values[:, 0] if is_time and not (steps == 1).all() else None


def _table(path: Path, name: str, axes: Sequence[str] | None) -> tuple[Array, Array | None]:
    table, named = read_grid(path, name)
    columns = [column for column in table.columns if column != ROW]
    if not named:
        if len(columns) == 2 and not any(table[column].str.contains("[.,eE]").any() for column in columns):
            raise HbenchError(f"{name} may be two columns, or one with decimal commas. Give it a header row.")
        return _unnamed(numbers_of(table, columns, path), name)
    times = [column for column in columns if TIME.search(words_of(column))]
    others = [column for column in columns if column not in times and not NOT_MOTION.search(words_of(column))]
    try:
        chosen = listed(axes, columns, "column") if axes else [c for c in others if AXIS.search(words_of(c))]
    except HbenchError as error:
        raise HbenchError(f"{name}: {error}") from None
    if not 1 <= len(chosen or others) <= (3 if chosen else 1):
        raise HbenchError(f"{name} has the columns {some_of(columns, 10)}. Name one to three in `axes` in task.toml.")
    times = [column for column in times if is_numeric(table[column])][:1]
    values = numbers_of(table, [*times, *(chosen or others)], path)
    return values[:, len(times) :], values[:, 0] if times else None


def _check_time(time: Array, rate: int, name: str) -> None:
    """The stated rate rules. The time, in seconds, ms, µs or ns, only shows whether it can be true."""
    steps = np.diff(time)
    if (steps < 0).any() or not steps.any():
        raise HbenchError(f"The time in {name} does not rise at sample {int(steps.argmin()) + 2:,}. Sort or cut it.")
    ticks = min(TICKS_A_SECOND, key=lambda ticks: abs(np.log(ticks) - np.log(steps.mean() * rate)))
    if steps.max() > max(GAP_SECONDS * ticks, GAP_SAMPLES * steps.mean()):
        raise HbenchError(
            f"The time in {name} jumps after sample {int(steps.argmax()) + 1:,}. Cut it, or fill the gap."
        )
    if abs((found := ticks / steps.mean()) / rate - 1) > RATE_TOLERANCE:
        raise HbenchError(
            f"The time in {name} gives {found:,.0f} samples a second, and `rate` is {rate:,}. Correct it."
        )
