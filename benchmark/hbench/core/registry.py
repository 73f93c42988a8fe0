"""Tasks and built-in models, found through entry points: ours in the same way as a third party's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path
from typing import Any

from hbench._util.errors import HbenchError, unknown_name
from hbench.core.manifest import SUITES, KindName
from hbench.core.task import Task


@dataclass(frozen=True)
class BuiltIn:
    name: str
    summary: str
    targets: Mapping[KindName, str]
    """For each kind, a class or function as "module:attribute"."""
    extra: str | None = None
    """The optional dependencies that it needs."""
    argument: str | None = None
    """For a family written `name:ARGUMENT`, what the argument looks like. It arrives as the keyword `name`."""
    wraps_networks: bool = False
    """Whether it trains a user's own torch module, which arrives as the keyword `network`."""


def _listed(group: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for point in entry_points(group=group):
        for entry in point.load():
            if found.setdefault(entry.name, entry) is not entry:
                raise HbenchError(
                    f"Two installed packages define {entry.name!r} in {group}; one is {point.module}. "
                    "Rename or uninstall one."
                )
    return found


@cache
def tasks() -> dict[str, Task]:
    return _listed("hbench.tasks")


@cache
def built_ins() -> dict[str, BuiltIn]:
    return _listed("hbench.models")


def find_task(reference: str | PathLike[str] | Task) -> Task:
    """A task by its name, or by the path of a task.toml or of its folder."""
    if isinstance(reference, Task):
        return reference
    if isinstance(reference, str) and reference in tasks():
        return tasks()[reference]
    path = Path(reference).expanduser()
    if path.suffix.lower() == ".toml" or path.exists():
        from hbench.own.loading import load_own_task

        return load_own_task(path / "task.toml" if path.is_dir() else path)
    raise unknown_name("task", str(reference), tasks())


def suite_tasks(suite: str) -> list[Task]:
    if suite not in SUITES:
        raise unknown_name("suite", suite, SUITES)
    return [task for task in tasks().values() if task.manifest.suite == suite]
