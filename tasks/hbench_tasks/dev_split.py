"""A data set that is shared out between a core task and a dev task, on which settings may be chosen."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from hbench.sdk import Finding, Manifest, counted, find_task, shuffled

DEV_SHARE = 0.2


class Sibling(Struct):
    sibling: str
    """The task that has the rest of the data set."""


def dev_groups(groups: Iterable[str]) -> set[str]:
    """A fifth of them, drawn without a look at any label or score."""
    drawn = shuffled(groups, "dev")
    return set(drawn[: round(DEV_SHARE * len(drawn))])


def shared_with_sibling(manifest: Manifest, unit: str, members: Callable[[Manifest], Iterable[str]]) -> Finding:
    sibling = find_task(manifest.choices_as(Sibling).sibling).manifest
    theirs = set(members(sibling))
    shared = len(theirs.intersection(members(manifest)))
    return Finding(
        topic="dev split",
        text=f"{sibling.name} has {counted(len(theirs), unit)} of the same data set. This task has {shared:,} of "
        "those, in training, validation and test together.",
        figures={f"shared with {sibling.name}": shared},
        leak=shared > 0,
    )
