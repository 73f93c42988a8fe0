"""The waveforms or images that a run was made on."""

from hbench._util.errors import HbenchError, UnavailableError
from hbench.data.media_table import MediaTable
from hbench.kinds import load_task_data
from hbench.runs.run import Run


def open_media(run: Run, task: str) -> tuple[MediaTable | None, list[str]]:
    """The media, or None with a sentence on why not. Predictions made elsewhere are scored without them."""
    try:
        frozen = load_task_data(run.task(task))
    except UnavailableError as error:
        return None, [f"The task's media are not at hand, so they are left out. {error}"]
    if run.planned(task).media_digest not in (None, frozen.media_digest):
        raise HbenchError(f"The media of {task} have changed since {run.path} was made. Restore them, or run again.")
    manifest = frozen.key.manifest
    warning = f"This page holds media of {task}. Check its licence before you pass the page on."
    return frozen.open_media(), [] if manifest.redistributable else [warning]
