"""A metric is one declaration: its function of some statistics, its chance level, its range and its direction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from hbench._util.wording import percent
from hbench.core.results import Estimate

Array = NDArray[np.float64]
Statistics = TypeVar("Statistics")


@dataclass(frozen=True, kw_only=True)
class Metric(Generic[Statistics]):
    """A way to score: a function of some statistics, with its chance level, its range and its direction."""

    name: str
    label: str
    score: Callable[[Statistics], Array]
    """One value for each query or unit that the statistics hold."""
    chance: Callable[[Statistics], Array]
    """What a model that knows nothing can score on the same."""
    bounds: tuple[float, float] = (0.0, 1.0)
    higher_is_better: bool = True
    kinds: tuple[str, ...] = ()
    """For a metric from another package: the kinds of task whose results gain it."""

    def advantage(self, difference: float) -> float:
        """A difference of scores, positive where it is for the better."""
        return difference if self.higher_is_better else -difference

    def text(self, value: float) -> str:
        """A share is shown in percent."""
        return percent(value) if self.bounds[1] == 1 else f"{value:.3f}"

    def interval_text(self, estimate: Estimate) -> str:
        """The interval in words, or why there is none."""
        if estimate.low is None or estimate.high is None:
            return "too few units"
        return f"{self.text(estimate.low)} to {self.text(estimate.high)}"

    def with_interval(self, estimate: Estimate) -> str:
        """The score, followed by its interval in brackets."""
        return f"{self.text(estimate.value)} ({self.interval_text(estimate)})"
