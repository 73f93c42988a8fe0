"""hbench guesses nothing about how recordings are cut. This error prints every line that task.toml lacks."""

from collections.abc import Iterator

import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.kinds.eeg.own.events import BAD, JOINT, NAMING, TIMES, columns_of, values_of
from hbench.kinds.eeg.own.lines import line
from hbench.kinds.eeg.own.raws import Header
from hbench.kinds.eeg.own.spec import CUTTING, EegSpec

USUAL_RATE = 250
MOST_NAMES = 30


def require_stated(spec: EegSpec, headers: list[Header], events: pl.DataFrame, typed: bool) -> None:
    """`events` are those of all recordings. `typed` says whether the files tell EEG from other channels."""
    values = {name: values_of(events, name) for name in columns_of(events) if name not in TIMES}
    values = {name: found for name, found in values.items() if found}
    if lines := list(_lines(spec, headers, events, list(values), typed)):
        described = "".join(f"\n  {name}: {some_of(found, 8)}" for name, found in values.items())
        raise HbenchError(
            f"The recordings in {spec.folder} are continuous, and task.toml must say how to cut them into trials. "
            f"Their events have these columns:{described or ' none but the time.'}\n"
            "The values below are only examples. Put in your study's, and add the lines at the top of task.toml:\n"
            + "\n".join(lines)
        )


def _lines(
    spec: EegSpec, headers: list[Header], events: pl.DataFrame, columns: list[str], typed: bool
) -> Iterator[str]:
    naming = next((name for name in (*NAMING, *columns) if name in columns), "onset")
    names = values_of(events.filter(~pl.col(naming).str.contains(f"{JOINT}|(?-i){BAD}")), naming)
    lowest = min(header.sfreq for header in headers)
    rate = spec.rate or min(int(lowest), USUAL_RATE)
    examples = {
        "events": ({naming: names if 0 < len(names) <= MOST_NAMES else "*"}, "keep those at which a trial begins"),
        "window": ([-0.2, 0.8], "seconds from the event"),
        "baseline": ([-0.2, 0], "its mean is subtracted; or false"),
        "filter": ([1, min(40, 0.4 * rate)], "the band to keep, in Hz; or false"),
        "rate": (rate, f"in Hz, up to {lowest:g}"),
    }
    for key in (key for key in CUTTING if getattr(spec, key) is None):
        yield f"{line(key, examples[key][0])}  # {examples[key][1]}"
    if not (spec.table or "ps" in spec.columns or "ps" in events.columns):
        yield f"{line('columns', spec.columns | {'ps': naming})}  # the stimulus; name a report's column as sr"
    if not (typed or spec.channels or spec.features):
        channels = [name for name, kind in headers[0].channel_types.items() if kind == "eeg"]
        yield f"{line('channels', channels)}  # these files do not say which are EEG: delete the others"
