"""Checks of the settings that users give with --set."""

from hbench.errors import HbenchError


def require_count(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise HbenchError(f"The setting {name}={value!r} cannot be used. Give a whole number from 1.")
    return value
