"""The kinds of task: the three built-in ones, and those of installed packages."""

from functools import cache
from pathlib import Path

from hbench._util.errors import unknown_name
from hbench.core.registry import installed
from hbench.core.task import Task
from hbench.data.store import TaskData, load_media
from hbench.kinds.eeg.kind import Eeg
from hbench.kinds.kind import Kind
from hbench.kinds.retrieval.kind import Retrieval
from hbench.kinds.touch.kind import Touch


@cache
def all_kinds() -> dict[str, Kind]:
    """The built-in and the installed kinds of task, by name."""
    return installed("hbench.kinds", (Retrieval(), Touch(), Eeg()))


def find_kind(name: str) -> Kind:
    """The kind of this name, or an error that lists the kinds."""
    if name not in all_kinds():
        raise unknown_name("kind of task", name, all_kinds())
    return all_kinds()[name]


def load_task_data(task: Task, source: Path | None = None) -> TaskData:
    """The key and the media, ready for the task's protocols. With `source`, they are imported anew from that folder."""
    kind = find_kind(task.manifest.kind)
    return load_media(task, kind.derive, kind.has_bulk_media, source)
