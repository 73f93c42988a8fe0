"""Axes whose positions are percentages, so that a chart fills any width while its text keeps its size."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from typing import Any

from hbench.sdk import Metric
from hbench_leaderboard.wording import scale_of

FINEST_STEP = 0.005
MOST_STEPS = 6
DURATIONS = {
    0.1: "0.1 s",
    1: "1 s",
    10: "10 s",
    60: "1 min",
    600: "10 min",
    3600: "1 h",
    36000: "10 h",
    360000: "100 h",
}


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: dict[float, str]
    logarithmic: bool = False

    def share(self, value: float) -> float:
        """From 0 at the low end to 100 at the high end."""
        scale = math.log if self.logarithmic else float
        within = min(max(value, self.low), self.high)
        return 100 * (scale(within) - scale(self.low)) / (scale(self.high) - scale(self.low))

    def x(self, value: float) -> str:
        return f"{self.share(value):.2f}%"

    def y(self, value: float) -> str:
        return f"{100 - self.share(value):.2f}%"


def score_axis(values: Collection[float], metric: Metric[Any]) -> Axis:
    """Round ends with a little room around the values, as far as the metric's range allows."""
    room, (least, most) = max(0.02 * (max(values) - min(values)), FINEST_STEP / 2), metric.bounds
    low, high = min(max(min(values) - room, least), most - room), max(min(max(values) + room, most), least + room)
    steps = (digit * FINEST_STEP * 10**power for power in count() for digit in (1, 2, 4))
    step = next(step for step in steps if math.ceil(high / step) - math.floor(low / step) <= MOST_STEPS)
    ticks = [round(index * step, 3) for index in range(math.floor(low / step), math.ceil(high / step) + 1)]
    return Axis(ticks[0], ticks[-1], {tick: f"{scale_of(metric) * tick:g}" for tick in ticks})


def time_axis(seconds: Collection[float]) -> Axis:
    """It spans at least two ticks."""
    ticks = list(DURATIONS)
    shortest, longest = max(min(seconds), ticks[0]), max(max(seconds), ticks[0])
    first = max(tick for tick in ticks[:-1] if tick <= shortest)
    last = min((tick for tick in ticks if tick >= longest and tick > first), default=ticks[-1])
    shown = {tick: label for tick, label in DURATIONS.items() if first <= tick <= last}
    return Axis(first / 1.5, max(last, longest) * 1.5, shown, logarithmic=True)
