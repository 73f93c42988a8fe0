"""Does the steps of a plan, and fills in the cells. No step can stop another."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from hbench import HbenchError, Run
from hbench.sdk import UnavailableError, say, with_progress
from hbench_baselines.papers.declaration import Cell, Reading
from hbench_baselines.papers.planning import Step
from hbench_baselines.papers.sources import Absent, Bench, State

T = TypeVar("T")
Obtained = Mapping[str, Any]
"""By the label of the source: what it gave, or an Absent."""


@dataclass(frozen=True)
class Filled:
    cell: Cell
    state: State
    detail: str = ""
    """What stands in, what is needed, what went wrong, or why a value is reported only."""
    reading: Reading | None = None
    run: Run | None = None
    planned: bool = False

    @property
    def status(self) -> str:
        return f"planned: {self.state}" if self.planned else str(self.state)


def obtain_all(steps: Sequence[Step], bench: Bench) -> Obtained:
    obtained, said = {}, set()
    for number, step in enumerate(with_progress(steps, "Steps"), start=1):
        say(f"Step {number} of {len(steps)}: {step.source.label}")
        outcome = obtained[step.source.label] = _attempt(partial(step.source.obtain, bench))
        if isinstance(outcome, Absent):
            say(f"  {outcome.state}: {'as above' if outcome in said else outcome.reason}")
            said.add(outcome)
    return obtained


def fill(cell: Cell, obtained: Obtained | None) -> Filled:
    """With nothing obtained, the cell as it is planned."""
    source = cell.source
    if isinstance(source, Absent):
        return Filled(cell, source.state, source.reason)
    state = State.stand_in if source.stand_in else State.paper
    if obtained is None:
        return Filled(cell, state, f"{source.stand_in} {source.needs}".strip(), planned=True)
    assert cell.read
    value = obtained[source.label]
    reading = value if isinstance(value, Absent) else _attempt(partial(cell.read, value))
    if isinstance(reading, Absent):
        return Filled(cell, reading.state, reading.reason)
    return Filled(cell, state, source.stand_in, reading, value if isinstance(value, Run) else None)


def _attempt(work: Callable[[], T]) -> T | Absent:
    try:
        return work()
    except UnavailableError as error:
        return Absent(State.not_run, str(error))
    except Exception as error:
        if os.environ.get("HBENCH_DEBUG"):
            raise
        return Absent(
            State.failed, str(error) if isinstance(error, HbenchError) else f"{type(error).__name__}: {error}"
        )
