"""Where a task's frozen data lies in the cache."""

from pathlib import Path

from hbench._util.home import home
from hbench.core.task import Task

KEY = "key.parquet"
MEDIA = "media.parquet"
RECEIPT = "frozen.json"


def frozen_folder(task: Task) -> Path:
    identity = task.fingerprint or task.manifest.key_digest or "unpinned"
    return home() / "data" / task.name / f"v{task.manifest.version}-{identity[:16]}"


def is_prepared(task: Task) -> bool:
    """Whether the task's frozen data is in the cache."""
    return all((frozen_folder(task) / name).exists() for name in (KEY, MEDIA, RECEIPT))
