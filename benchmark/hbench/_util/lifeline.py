"""What ties a process that runs models to its parent."""

import os
import threading
import time
from typing import IO

CRASH_ADVICE = "The model crashed it, or the system ran out of memory: try smaller batches or fewer --jobs."
_hints: IO[bytes] | None = None


def send_hints_to(file: IO[bytes]) -> None:
    global _hints
    _hints = file


def leave_hint(text: str) -> None:
    """What the parent adds to its message if this process dies before the next hint. Empty once work has ended."""
    if _hints is not None:
        _hints.seek(0)
        _hints.truncate()
        _hints.write(os.fsencode(text))


def exit_with_parent(parent: int | None = None) -> None:
    """So that killing a run leaves nothing computing."""
    parent = parent or os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.05)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
