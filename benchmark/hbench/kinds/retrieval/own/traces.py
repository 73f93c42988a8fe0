"""An accelerometer's trace, from a table or an .npy file, as one vibration."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of
from hbench.formats.audio import check_length
from hbench.formats.npy import read_array
from hbench.formats.numbers import numbers_of
from hbench.formats.tables import COLUMNAR, ROW, SPREADSHEETS, UNNAMED, read_table
from hbench.kinds.reading.names import listed, words_of
from hbench.kinds.retrieval.own.timing import Array, Time, check_time, is_clock, is_time, time_of, unnamed_time

SUFFIXES = (".npy", ".csv", ".tsv", ".txt", *SPREADSHEETS, *COLUMNAR)
AXIS = re.compile(r"^((raw|lin|linear|user) )?((a|acc|accel|acceleration|accelerometer|g f) ?)?[xyz]\b(?! gyr)")
NOT_MOTION = re.compile(r"\b(label|class|rating|trial|marker|trigger|event|stim|id|index|sample|unnamed)\b")
NOT_TIME = re.compile(rf"{NOT_MOTION.pattern}|\b(count|counter|packet|position|distance|force|temp|temperature)\b")


def read_trace(path: Path, name: str, rate: int, axes: Sequence[str] | None) -> NDArray[np.float32]:
    """Each axis loses its mean, and so gravity. What is left is the motion along the direction that moves most."""
    is_array = path.suffix.lower() == ".npy"
    motion, time = _unnamed(_array(path, name), name, rate) if is_array else _table(path, name, rate, axes)
    check_length(len(motion), motion.shape[1], rate, name)
    if len(motion) < 2:
        raise HbenchError(f"{name} has fewer than two samples. Give each sample a row.")
    if time is not None:
        check_time(time, rate, name)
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


def _unnamed(values: Array, name: str, rate: int, time: Time | None = None) -> tuple[Array, Time | None]:
    """A column that rises, before or after the others, is the time."""
    for place, label in ((0, "its first column"), (-1, "its last column")):
        if not time and values.shape[1] > 1 and (time := unnamed_time(label, values[:, place], rate)):
            values = np.delete(values, place, axis=1)
    if values.shape[1] > 3:
        raise HbenchError(
            f"{name} has {values.shape[1]} columns without names. Keep up to three axes, after the time if any, "
            "or save a table with a header and name the axes in `axes`."
        )
    return values, time


def _table(path: Path, name: str, rate: int, axes: Sequence[str] | None) -> tuple[Array, Time | None]:
    table = read_table(path)
    columns = [column for column in table.columns if column != ROW]
    times = [column for column in columns if is_time(column) or is_clock(table[column])]
    others = [column for column in columns if column not in times and not NOT_MOTION.search(words_of(column))]
    if columns[0] == UNNAMED.format(1) and others:
        if len(columns) == 2 and not any(table[column].str.contains("[.,eE:]").any() for column in columns):
            raise HbenchError(f"{name} may be two columns, or one with decimal commas. Give it a header row.")
        return _unnamed(numbers_of(table, others, path), name, rate, time_of(table, times, name, rate))
    try:
        chosen = listed(axes, columns, "column") if axes else [c for c in others if AXIS.search(words_of(c))]
    except HbenchError as error:
        raise HbenchError(f"{name}: {error}") from None
    most = 3 if chosen else 1
    chosen = chosen or [column for column in others if table[column].count()] or others
    if empty := [column for column in chosen if not table[column].count()]:
        names = f"{', '.join(empty[:-1])} and {empty[-1]} are" if empty[1:] else f"{empty[0]} is"
        raise HbenchError(f"In {name}, {names} empty. Export it again with its samples, or name other `axes`.")
    if not chosen:
        raise HbenchError(f"{name} has no column of motion, only {some_of(columns, 10)}. Export it with its axes.")
    if len(chosen) > most:
        raise HbenchError(f"{name} has the columns {some_of(columns, 10)}. Name one to three in `axes` in task.toml.")
    rest = [c for c in columns if c not in chosen and (c in times or not NOT_TIME.search(words_of(c)))]
    return numbers_of(table, chosen, path), time_of(table, rest, name, rate)
