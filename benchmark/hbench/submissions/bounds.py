"""What an entry's fields may hold. No recomputation covers most of them, and the site shows them as they are."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import astuple

from hbench._util.documents import to_json
from hbench._util.errors import HbenchError
from hbench.core.results import Result, UnitScores
from hbench.kinds import find_kind
from hbench.metrics.catalog import find_metric
from hbench.submissions.format import Entry
from hbench.submissions.layout import MAX_SEEDS

MAX_SECONDS = 10**9
MAX_COUNT = 10**15
MAX_NAME = 300
MAX_TEXT = 10_000
MAX_DETAILS = 200_000

Bounded = tuple[str, float | None, float]
"""What a number is, the number, and the most that it may be. The least is 0."""


def check_bounds(entry: Entry) -> None:
    for what, number, most in _numbers(entry):
        if number is not None and not 0 <= number <= most:
            raise HbenchError(
                f"On {entry.task}, {what} is {str(number)[:20]}, and must be from 0 to {most:,}. Unless the entry was "
                "edited, correct the model, and evaluate it again."
            )
    try:
        datetime.fromisoformat(entry.provenance.started)
    except ValueError:
        raise HbenchError(f"On {entry.task}, the time of the start is no date. Submit the run again.") from None
    if any(entry.mode not in (*find_kind(result.kind).modes, "transfer") for result in entry.results):
        raise HbenchError(f"No model runs in the mode {entry.mode} on {entry.task}. Submit the run again.")


def _numbers(entry: Entry) -> Iterator[Bounded]:
    facts, provenance = entry.facts, entry.provenance
    yield "the time in seconds", facts.seconds, MAX_SECONDS
    yield "the number of parameters", facts.parameters, MAX_COUNT
    yield "the length of the model's note", len(facts.note), MAX_TEXT
    yield "the length of the command", len(provenance.command or ""), MAX_TEXT
    yield "the length of the time of the start", len(provenance.started), MAX_NAME
    for name, part in (
        ("settings", entry.settings),
        ("shares", facts.shares),
        ("versions", provenance.versions),
        ("hardware", provenance.hardware),
    ):
        yield f"the length of the {name}", len(to_json(part, indent=-1)), MAX_TEXT
    for result in entry.results:
        yield from _of_result(result)


def _as_share(score: float, metric: str) -> float:
    """Of the metric's range. A perfect ranking's sum may round to just above it."""
    low, high = (max(-MAX_COUNT, min(bound, MAX_COUNT)) for bound in find_metric(metric[:MAX_NAME]).bounds)
    return round((score - low) / (high - low), 9)


def _of_result(result: Result) -> Iterator[Bounded]:
    units = result.per_unit
    names = [result.digest, result.media_digest or "", result.track, result.unit, *result.metrics, *units.names]
    yield "the number of items left out", result.conditions.left_out, MAX_COUNT
    yield "the length of the conditions", len(to_json(result.conditions, indent=-1)), MAX_NAME
    yield "the version", result.version, MAX_COUNT
    yield "the number of seeds", result.seeds, MAX_SEEDS
    yield "the number of units", result.units, MAX_COUNT
    yield "the number of items", result.items, MAX_COUNT
    yield "the length of the notes", len(to_json(result.notes, indent=-1)), MAX_TEXT
    yield "the length of the details", len(to_json(result.details, indent=-1)), MAX_DETAILS
    for name, estimate in result.metrics.items():
        yield from (("a score", _as_share(number, name), 1) for number in astuple(estimate) if number is not None)
    names += units.blind
    yield from (("a chance level", _as_share(level, name), 1) for name, level in units.blind.items())
    if isinstance(units, UnitScores):
        names += [*units.groups, *units.scores, *units.chance]
        for name, scores in (*units.scores.items(), *units.chance.items()):
            yield from (("a unit's score", _as_share(extreme(scores, default=0), name), 1) for extreme in (min, max))
        yield from (("a unit's weight", extreme(units.weights, default=0), MAX_COUNT) for extreme in (min, max))
    else:
        names += [*units.classes, *units.scores, *units.chance]
        yield from (("a chance level", _as_share(level, name), 1) for name, level in units.chance.items())
        for name, values in units.scores.items():
            yield from (("a unit's score", _as_share(value, name), 1) for value in values if value is not None)
        sizes = (result.seeds, len(units.names), len(units.classes), len(units.classes), MAX_COUNT)
        for column, size in zip(zip(*units.counts, strict=True), sizes, strict=False):
            yield from (("a number among the counts", extreme(column), size - 1) for extreme in (min, max))
    yield "the length of a name or digest", max(map(len, names)), MAX_NAME
