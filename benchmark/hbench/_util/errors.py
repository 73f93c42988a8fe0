"""Errors that are the user's to fix. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class HbenchError(Exception):
    """An error that is the user's to mend. Its message names the cause and the remedy."""


class ModelError(HbenchError):
    """A model broke the contract of its kind, or raised an exception."""


class UnavailableError(HbenchError):
    """Data, weights or an optional package cannot be had on this machine."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> HbenchError:
    """The error for a name that is not known. It suggests the nearest, and lists all."""
    known = list(known)
    spellings = {spelling.lower(): spelling for spelling in known}
    close = get_close_matches(name.lower(), spellings, n=1)
    hint = f"Did you mean {spellings[close[0]]!r}? " if close else ""
    return HbenchError(f"There is no {what} {name!r}. {hint}Choose from: {', '.join(known)}.")


def some_of(names: Iterable[object], limit: int = 5) -> str:
    """The first few of a list that may be long, for a message."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest
