"""Messages and progress bars, all on standard error so that standard output holds only results."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console

T = TypeVar("T")

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
"""The Rich console on standard error, for messages and progress bars."""


def say(message: str) -> None:
    """Prints a message to standard error, without the control characters that a user's file could hold."""
    console.print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], message))


def with_progress(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate under a progress bar, if there is a terminal or a notebook to show one. Bars may nest."""
    if not (console.is_terminal or console.is_jupyter):
        yield from steps
        return
    from rich import progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
    ) as bar:
        yield from bar.track(steps, total=total, description=description)
