"""Counts, shares and durations as a message or a page prints them."""

from collections.abc import Mapping

DURATIONS = ((2 * 86_400, 86_400, "days"), (3600, 3600, "h"), (60, 60, "min"), (0, 1, "s"))
"""From how many seconds a unit is used, its size, and its name."""


def plural(unit: str) -> str:
    """The plural of a unit's name, such as "subject" or "touch"."""
    return unit + ("es" if unit.endswith("ch") else "s")


def counted(count: int, unit: str) -> str:
    """A number with its unit, as in "1 subject" and "4,618 trials"."""
    return f"{count:,} {unit if count == 1 else plural(unit)}"


def percent(fraction: float) -> str:
    """A fraction in percent, with one decimal and no percent sign."""
    return f"{100 * fraction:.1f}"


def duration(seconds: float) -> str:
    """A time in the unit that suits its length."""
    if seconds < 0.1:
        return "< 0.1 s"
    size, unit = next((size, unit) for least, size, unit in DURATIONS if seconds >= least)
    return f"{seconds / size:,.{1 if seconds < 9.95 * size else 0}f} {unit}"


def those_that_hold(statements: Mapping[str, object]) -> list[str]:
    return [text for text, holds in statements.items() if holds]
