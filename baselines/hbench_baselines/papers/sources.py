"""Where a cell's value comes from: a run, a task's labels, or a calculation. Or why it has none."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Protocol

from hbench import HbenchError, Run, evaluate
from hbench.sdk import (
    UnavailableError,
    Workers,
    find_task,
    has_finished,
    is_prepared,
    load_key,
    load_task_data,
    some_of,
    to_json,
)


class State(StrEnum):
    paper = "paper's data"
    stand_in = "stand-in"
    not_run = "not run"
    failed = "failed"
    reported_only = "reported only"


@dataclass(frozen=True)
class Absent:
    """In place of a source."""

    state: State
    reason: str


@dataclass(frozen=True)
class Cost:
    seconds: float
    basis: str


@dataclass
class Bench:
    """Where and how runs are made, and what has been found out on the way."""

    out: Path
    workers: Workers = field(default_factory=Workers)
    device: str | None = None
    _unavailable: dict[str, UnavailableError | None] = field(default_factory=dict)

    def require_data(self, task: str) -> None:
        """A data set that is out of reach is asked for once, however many runs need it."""
        if task not in self._unavailable:
            try:
                load_task_data(find_task(task))
                self._unavailable[task] = None
            except UnavailableError as error:
                self._unavailable[task] = error
        if missing := self._unavailable[task]:
            raise missing


class Source(Protocol):
    @property
    def label(self) -> str:
        """Sources with one label are the same work, which is done once."""

    @property
    def stand_in(self) -> str:
        """How it differs from the paper's data, model or budget. Empty if it does not."""

    @property
    def cost(self) -> Cost: ...

    @property
    def needs(self) -> str:
        """What it will ask for, as far as that is known without downloading anything."""

    def is_finished(self, bench: Bench) -> bool:
        """Told without running or downloading anything."""

    def obtain(self, bench: Bench) -> Any: ...


@dataclass(frozen=True)
class Evaluation:
    model: str
    task: str
    cost: Cost
    stand_in: str = ""
    varied: Mapping[str, object] = field(default_factory=dict)
    """The settings that set the paper's cells apart."""
    budget: Mapping[str, object] = field(default_factory=dict)
    """The other settings, which --set may change."""
    tracks: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    """Weights and hardware."""
    write_inputs: Callable[[], None] | None = None
    """Writes any file that a setting names."""

    def changed(self, changes: Mapping[str, object]) -> Evaluation:
        if clashes := changes.keys() & self.varied.keys():
            raise HbenchError(
                f"The paper's tables vary {some_of(sorted(clashes))}, so --set cannot fix that. To try one value, use "
                f"`hbench evaluate {self.model}`."
            )
        if not changes:
            return self
        stand_in = f"{self.stand_in} Changed by --set: {', '.join(_assignments(changes))}.".strip()
        cost = replace(self.cost, basis=f"{self.cost.basis} That is without your --set.")
        return replace(self, budget={**self.budget, **changes}, stand_in=stand_in, cost=cost)

    @property
    def settings(self) -> dict[str, object]:
        return {**self.varied, **self.budget}

    @property
    def label(self) -> str:
        return shlex.join([self.model, "on", self.task, *_assignments(self.settings)])

    @property
    def needs(self) -> str:
        return _needs(self.task, self.requires)

    def is_finished(self, bench: Bench) -> bool:
        return has_finished(self.model, self.task, self.tracks, self.settings, bench.device, bench.out)

    def obtain(self, bench: Bench) -> Run:
        bench.require_data(self.task)
        if self.write_inputs:
            self.write_inputs()
        return evaluate(
            self.model,
            self.task,
            tracks=self.tracks,
            settings=self.settings,
            device=bench.device,
            jobs=bench.workers.jobs,
            cluster=bench.workers.cluster,
            out=bench.out,
            reuse=True,
        )


@dataclass(frozen=True)
class Calculation:
    """Quick enough to be done anew each time."""

    label: str
    obtain_value: Callable[[], Any]
    stand_in: str = ""
    needs: str = ""
    cost: Cost = Cost(5, "A few seconds, once the labels or libraries are at hand.")

    def is_finished(self, bench: Bench) -> bool:
        return False

    def obtain(self, bench: Bench) -> Any:
        return self.obtain_value()


def labels_of(task: str, stand_in: str = "") -> Calculation:
    """Obtains the task's answer key."""
    return Calculation(f"the labels of {task}", lambda: load_key(find_task(task)), stand_in, _needs(task))


def _needs(name: str, others: tuple[str, ...] = ()) -> str:
    task = find_task(name)
    lacking = [] if task.manifest.synthetic or is_prepared(task) else [f"the data of {name}, which is not prepared yet"]
    return f"Needs {'; '.join([*lacking, *others])}." if lacking or others else ""


def _assignments(settings: Mapping[str, object]) -> list[str]:
    return [
        f"{name}={value if isinstance(value, str) else to_json(value, indent=-1)}" for name, value in settings.items()
    ]
