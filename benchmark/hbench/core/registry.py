"""What installed packages add through entry points: ours in the same way as a third party's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

from hbench._util.errors import HbenchError, unknown_name
from hbench.core.manifest import SUITES
from hbench.core.task import Task


@dataclass(frozen=True)
class BuiltIn:
    """A model that runs by its name. A package lists such models under the entry point group `hbench.models`."""

    name: str
    summary: str
    targets: Mapping[str, str]
    """For each kind, a class or function as "module:attribute"."""
    extra: str | None = None
    """The optional dependencies that it needs."""
    argument: str | None = None
    """For a family written `name:ARGUMENT`, what the argument looks like. It arrives as the keyword `name`."""
    wraps_networks: bool = False
    """Whether it trains a user's own torch module, which arrives as the keyword `network`."""
    caches_by_content: bool = False
    """Its author's word that folds share only what depends on no training. It is then loaded only once."""


@cache
def _entry_points() -> Any:
    return entry_points()


def entry_points_of(group: str) -> EntryPoints:
    return EntryPoints(_entry_points().select(group=group))


@cache
def extension_packages() -> frozenset[str]:
    """hbench, and the packages that add to it."""
    groups = (group for group in _entry_points().groups if group.startswith("hbench."))
    points = (point for group in groups for point in entry_points_of(group))
    return frozenset({"hbench", *(point.module.partition(".")[0] for point in points)})


@cache
def installed_entries(group: str) -> list[Any]:
    """Each entry point of the group names a list."""
    return [entry for point in entry_points_of(group) for entry in point.load()]


def installed(group: str, ours: Iterable[Any] = ()) -> dict[str, Any]:
    """By name."""
    found: dict[str, Any] = {}
    for entry in (*ours, *installed_entries(group)):
        if found.setdefault(entry.name, entry) is not entry:
            raise HbenchError(f"Two installed packages define {entry.name!r} in {group}. Rename or uninstall one.")
    return found


@cache
def tasks() -> dict[str, Task]:
    """The built-in and the installed tasks, by name."""
    return installed("hbench.tasks")


@cache
def built_ins() -> dict[str, BuiltIn]:
    return installed("hbench.models")


def suite_tasks(suite: str) -> list[Task]:
    if suite not in SUITES:
        raise unknown_name("suite", suite, SUITES)
    return [task for task in tasks().values() if task.manifest.suite == suite]
