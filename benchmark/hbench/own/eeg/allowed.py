"""Which channels and columns may reach a model. What could carry a label does so only if it is listed."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench.errors import HbenchError, some_of, unknown_name

NOT_A_SIGNAL = re.compile(r"(sti|stim|stimulus|status|trig|trigger|marker|event|label)s?([^a-z].*)?", re.I)
BOOKKEEPING = frozenset(
    [
        "answer",
        "block",
        "category",
        "class",
        "code",
        "cond",
        "condition",
        "correct",
        "epoch",
        "event",
        "id",
        "idx",
        "index",
        "intensity",
        "key",
        "label",
        "level",
        "marker",
        "onset",
        "order",
        "participant",
        "ps",
        "rating",
        "report",
        "resp",
        "response",
        "rt",
        "run",
        "score",
        "sequence",
        "session",
        "sr",
        "stim",
        "stimulus",
        "subj",
        "subject",
        "target",
        "timestamp",
        "trial",
        "trig",
        "trigger",
        "unnamed",
        "vas",
    ]
)
BOOKKEEPING_ALONE = frozenset(["group", "laser power", "position", "time", "type"])
SCALE_POINTS = 11
ENOUGH_TRIALS = 8
"""With fewer, a measurement could rise or repeat by chance."""


def listed(patterns: Sequence[str], names: Sequence[str], what: str) -> list[str]:
    """The names that match, in their own order. A pattern may hold * and ?, and letter case is ignored."""
    chosen = set()
    for pattern in patterns:
        glob = pattern.casefold().replace("[", "[[]")
        if not (matches := {name for name in names if fnmatchcase(name.casefold(), glob)}):
            raise unknown_name(what, pattern, names)
        chosen |= matches
    return [name for name in names if name in chosen]


def without(names: Sequence[str], reasons: Mapping[str, str], key: str, notes: list[str]) -> list[str]:
    """The names that have no reason against them."""
    explained = some_of((f"{name} ({reason})" for name, reason in reasons.items()), 12)
    remedy = f"List the inputs in `{key}` in task.toml"
    if not (kept := [name for name in names if name not in reasons]):
        raise HbenchError(f"No {key} are left for the model: {explained or 'there are none'}. {remedy}.")
    if reasons:
        notes.append(f"Not given to the model: {explained}. {remedy} to choose otherwise.")
    return kept


def against_channel(name: str) -> str | None:
    return "named like a trigger channel" if NOT_A_SIGNAL.fullmatch(name) else None


def against_name(name: str) -> str | None:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    if BOOKKEEPING.intersection(words) or " ".join(words) in BOOKKEEPING_ALONE:
        return "named like a label or a counter"
    return None


def against_values(values: NDArray[np.float64], labels: pl.DataFrame) -> str | None:
    """A measurement varies freely. Counters, ratings and codes do not."""
    column = labels.with_columns(value=pl.Series(values))
    value = pl.col("value")
    subjects = column.group_by("subject").agg(trials=pl.len(), levels=value.n_unique(), rises=(value.diff() > 0).all())
    subjects = subjects.filter(pl.col("trials") >= ENOUGH_TRIALS)
    if subjects.is_empty() or column["value"].n_unique() == 1:
        return None
    if subjects["rises"].all():
        return "rises with every trial"
    if subjects.select(((pl.col("levels") <= SCALE_POINTS) & (2 * pl.col("levels") <= pl.col("trials"))).all()).item():
        return "has few levels, like a rating or a stimulus code"
    return None
