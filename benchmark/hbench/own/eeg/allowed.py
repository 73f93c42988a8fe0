"""Which channels and columns may reach a model. What could carry a label does so only if it is listed."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench.errors import HbenchError, some_of
from hbench.own.names import words_of

NOT_A_SIGNAL = re.compile(r"(sti|stim|stimulus|status|trig|trigger|marker|event|label)s?([^a-z].*)?", re.I)
BOOKKEEPING = re.compile(
    r"\b(answer|block|category|class|code|cond|condition|correct|epoch|event|id|idx|index|intensity|key|label|level"
    r"|marker|onset|order|participant|ps|rating|report|resp|response|rt|run|score|sequence|session|sr|stim|stimulus"
    r"|subj|subject|target|timestamp|trial|trig|trigger|unnamed|vas)s?\b|^(group|laser power|position|time|type)$"
)
SCALE_POINTS = 11
ENOUGH_TRIALS = 8
"""With fewer, a measurement could rise or repeat by chance."""


def without(names: Sequence[str], reasons: Mapping[str, str | None], key: str, notes: list[str]) -> list[str]:
    """The names that have no reason against them."""
    explained = some_of((f"{name} ({reason})" for name, reason in reasons.items() if reason), 12)
    remedy = f"List the inputs in `{key}` in task.toml"
    if not (kept := [name for name in names if not reasons[name]]):
        raise HbenchError(f"No {key} are left for the model: {explained or 'there are none'}. {remedy}.")
    if explained:
        notes.append(f"Not given to the model: {explained}. {remedy} to choose otherwise.")
    return kept


def against_channel(name: str) -> str | None:
    return "named like a trigger channel" if NOT_A_SIGNAL.fullmatch(name) else None


def against_name(name: str) -> str | None:
    return "named like a label or a counter" if BOOKKEEPING.search(words_of(name)) else None


def against_values(values: NDArray[np.float64], labels: pl.DataFrame) -> str | None:
    """A measurement varies freely. Counters, ratings and codes do not."""
    parted = parted_labels(values, labels)
    # The stimulus may truly be plain in a measurement. A report that alone is so was made from this column.
    if parted == ["sr"] or (parted and (values == values.round()).all()):
        return f"gives {parted[0]} away"
    value = pl.col("value")
    subjects = (
        labels.with_columns(value=pl.Series(values))
        .group_by("subject")
        .agg(trials=pl.len(), levels=value.n_unique(), rises=(value.diff() > 0).all())
        .filter(pl.col("trials") >= ENOUGH_TRIALS)
    )
    if subjects.is_empty():
        return None
    if subjects["rises"].all():
        return "rises with every trial"
    if (subjects["levels"] <= (subjects["trials"] // 2).clip(upper_bound=SCALE_POINTS)).all():
        return "has few levels, like a rating or a stimulus code"
    return None


def parted_labels(values: NDArray[np.float64], labels: pl.DataFrame) -> list[str]:
    """The labels whose classes thresholds on these values tell apart without one error."""
    parted: list[str] = []
    for label in ("ps", "sr"):
        if label in labels.columns:
            classes = labels.select(label, value=pl.Series(values)).group_by(label)
            low, high = classes.agg(low=pl.min("value"), high=pl.max("value")).sort("low")["low", "high"]
            if len(low) > 1 and (high[:-1] < low[1:]).all():
                parted.append(label)
    return parted
