"""A trace's time. The stated rate rules, and the time only shows whether it can be true."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError
from hbench.formats.numbers import is_numeric, numbers_of
from hbench.formats.tables import CLOCK, ROW
from hbench.kinds.reading.names import words_of

Array = NDArray[np.float64]

UNITS = {
    1e3: "ms|msecs?|millis|milli ?seconds?",
    1e6: "us|usecs?|micros|micro ?seconds?",
    1e9: "ns|nsecs?|nanos|nano ?seconds?",
    1.0: "s|secs?|seconds?",
}
"""By their ticks in a second."""
TIME = re.compile(
    rf"^(?!s\b)(t|ts|dt|{'|'.join(UNITS.values())})\b|\b(time|timestamp|datetime|elapsed|clock|seconds)s?\b"
)
INTERVAL = re.compile(r"\b(dt|delta|diff|interval)\b")
RATE_TOLERANCE = 0.05
GAP_SECONDS, GAP_SAMPLES = 0.05, 10


@dataclass(frozen=True)
class Time:
    column: str
    values: Array
    ticks: float | None = None
    """In a second, where the file says so."""


def is_time(column: str) -> bool:
    return bool(TIME.search(_words(column)))


def is_clock(cells: pl.Series) -> bool:
    return 2 * cells.str.contains(CLOCK).sum() > cells.count()


def unnamed_time(column: str, values: Array, rate: int) -> Time | None:
    """Numbers that rise are a time or a count of the samples. A rare fall is a fault in it, and makes it no axis."""
    steps = np.diff(values)
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    if not rises or falls > max(rises / 100, min(1, rises / 10)):
        return None
    return Time(column, values, rate if np.median(steps) == 1 else None)


def time_of(table: pl.DataFrame, columns: Sequence[str], name: str, rate: int) -> Time | None:
    """The finest time among `columns`. One that is named as a time is never passed over for want of reading it."""
    named = [column for column in columns if is_time(column) or is_clock(table[column])]
    if times := [time for column in named if (time := _read(table, column, name))]:
        fine, *others = sorted(times, key=lambda time: -(np.diff(time.values) > 0).sum())
        # One that starts again may be the fraction of another's whole seconds.
        for whole in others if (np.diff(fine.values) < 0).any() else ():
            if fine.ticks and fine.values.max() < fine.ticks and not (whole.values % 1).any():
                return Time(fine.column, whole.values - whole.values[0] + fine.values / fine.ticks, 1)
        return fine
    for column in named:
        found = f"such as {table[column].drop_nulls()[0][:40]!r}" if table[column].count() else "which is empty"
        raise HbenchError(
            f"In {name}, `{column}`, {found}, cannot be read as a time, so `rate` cannot be checked. Save it as "
            "seconds or like 2024-01-31 10:00:00.125, or remove the column."
        )
    for column in columns:
        with suppress(HbenchError):
            time = unnamed_time(f"`{column}`", numbers_of(table, [column], name)[:, 0], rate)
            if time and np.median(np.diff(time.values)) > 0:
                return time
    return None


def check_time(time: Time, rate: int, name: str) -> None:
    steps, what = np.diff(time.values), f"The time in {name} ({time.column})"
    if time.ticks == 1 and len(steps) < rate and not steps.any() and not time.values[0] % 1:
        return  # It counts whole seconds, and the trace is shorter than one.
    if (steps < 0).any() or not steps.any():
        raise HbenchError(f"{what} does not rise at sample {int(steps.argmin()) + 2:,}. Sort or cut it.")
    ticks = time.ticks or min(UNITS, key=lambda ticks: abs(np.log(ticks) - np.log(steps.mean() * rate)))
    # A coarse clock stands still between its ticks, which are no gaps.
    grain = min(float(np.median(steps[steps > 0])), ticks) if np.median(steps) == 0 else 0
    if steps.max() > max(GAP_SECONDS * ticks, GAP_SAMPLES * steps.mean(), 1.5 * grain):
        raise HbenchError(f"{what} jumps after sample {int(steps.argmax()) + 1:,}. Cut it, or fill the gap.")
    if abs(len(steps) * ticks / rate - steps.sum()) > RATE_TOLERANCE * steps.sum() + grain:
        raise HbenchError(
            f"{what} gives {ticks / steps.mean():,.0f} samples a second, and `rate` is {rate:,}. Correct the rate, "
            "or remove that column if it is no time."
        )


def _words(column: str) -> str:
    return words_of(re.sub("[\u00b5\u03bc]", "u", column))


def _read(table: pl.DataFrame, column: str, name: str) -> Time | None:
    if is_clock(table[column]):
        return Time(f"`{column}`", _seconds(table, column, name), 1)
    if not is_numeric(table[column]):
        return None
    values, words = numbers_of(table, [column], name)[:, 0], _words(column)
    ticks = next((ticks for ticks, unit in UNITS.items() if re.search(rf"\b({unit})\b", words)), None)
    return Time(f"`{column}`", values.cumsum() if INTERVAL.search(words) else values, ticks)


def _seconds(table: pl.DataFrame, column: str, name: str) -> Array:
    """A date is not parsed, since 01/02 is ambiguous. It is enough that it changes at midnight, and only then."""
    parts = table[column].str.extract_groups(CLOCK).struct.unnest()
    if len(faulty := table.filter(parts["second"].is_null())):
        raise HbenchError(f"In {name} row {faulty[ROW][0]}, `{column}` is no time. Correct it, or remove the row.")
    hour, minute, second = (
        parts[part].cast(pl.Float64).fill_null(0).to_numpy() for part in ("hour", "minute", "second")
    )
    if parts["half"].count():
        hour = hour % 12 + 12 * parts["half"].str.contains("[Pp]").fill_null(False).to_numpy()
    fraction = "0." + parts["fraction"].fill_null(parts["milli"].str.zfill(3)).fill_null("0")
    seconds = 3600 * hour + 60 * minute + second + fraction.cast(pl.Float64).to_numpy()
    turn = 86400 if parts["hour"].count() else 3600
    dates = parts["date"].fill_null("")
    turns = (dates != dates.shift()).to_numpy()[1:] if dates[0] else np.diff(seconds) < 60 - turn
    return np.asarray(seconds + turn * np.r_[0, np.cumsum(turns, dtype=float)])
