"""Trials from continuous recordings and their events, in a BIDS folder or a plain one."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from msgspec import structs
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of
from hbench._util.wording import counted
from hbench.kinds.eeg.own import events as rows
from hbench.kinds.eeg.own.asking import require_stated
from hbench.kinds.eeg.own.cutting import Cut, Samples, cut_trials, unbroken_stretches
from hbench.kinds.eeg.own.epochs import EpochsFile, describe_all
from hbench.kinds.eeg.own.layout import Layout, find_layout, skipping
from hbench.kinds.eeg.own.lines import line
from hbench.kinds.eeg.own.mixing import mixing_of
from hbench.kinds.eeg.own.overlap import overlap_of
from hbench.kinds.eeg.own.raws import Header, read_header
from hbench.kinds.eeg.own.recordings import as_digested, shared_channels, trials_in
from hbench.kinds.eeg.own.sidecars import SECONDS, find_sidecar, in_time_order, markers_of, read_events, with_channels
from hbench.kinds.eeg.own.spec import EegSpec, as_list
from hbench.kinds.eeg.own.trials import Trials
from hbench.kinds.reading.dataset import digest_of_named
from hbench.kinds.reading.labels import WHERE

MAX_SUBJECT_BYTES = 2_000_000_000
RATE_TOLERANCE = 1.001


@dataclass(frozen=True)
class Recording(EpochsFile):
    """A continuous recording, seen as the epochs that it is cut into."""

    spec: EegSpec
    header: Header
    cut: Cut
    onsets: Samples
    stretches: Samples
    places: list[str]
    faults: list[str]
    """Why each trial cannot be used. Empty for one that can."""

    def place(self, number: int) -> str:
        return self.places[number]

    def usable(self) -> list[int]:
        return [number for number, fault in enumerate(self.faults) if not fault]

    def microvolts(self, channels: list[str]) -> NDArray[np.float32]:
        values, usable = np.zeros((len(self.events), len(channels), self.samples), np.float32), self.usable()
        mixing = mixing_of(self.spec, self.header, channels)
        trials = cut_trials(self.header, self.cut, self.onsets[usable], self.stretches, *mixing)
        for number, trial in zip(usable, trials, strict=True):
            values[number] = trial
        return values


def read_continuous(spec: EegSpec, root: Path) -> Trials:
    layout = find_layout(spec, root)
    headers, events, typed = _with_sidecars(layout, describe_all(in_time_order(layout), read_header))
    everything = pl.concat(events, how="diagonal")
    require_stated(spec, headers, everything, typed)
    rows.require_known(spec, everything)
    recordings = list(zip(headers, events, strict=True))
    if empty := {header.name: own for header, own in recordings if not rows.chosen(own, spec.events or {}).any()}:
        found = rows.tally(spec, pl.concat(empty.values(), how="diagonal")) or "nothing"
        raise HbenchError(
            f"`events` finds no trial in {some_of(empty, 3)}, whose events have {found}. Correct those, or leave the "
            f"recordings out, with this in task.toml:\n{skipping(spec, empty)}"
        )
    if not spec.table:
        rows.require_own_labels(spec, everything)
    cut = _cut(spec, headers)
    files = [_recording(spec, cut, header, own) for header, own in recordings]
    notes = _notes(spec, files)
    if others := rows.tally(spec, rows.unused(spec, everything)):
        notes.append(f"Events that are no trials: {others}.")
    channels = shared_channels(spec, files, notes)
    for file in files:
        mixing_of(spec, file.header, channels)

    def digest() -> str:
        """Of what the sidecars and task.toml mean for the trials, and not of how they spell it."""
        kept = [(file.name, file.onsets[file.usable()].tolist(), file.stretches.tolist()) for file in files]
        rebuilt = [spec.interpolate, [header.bad for header in headers]] if spec.interpolate else []
        inputs = as_digested(spec, files, channels)
        return digest_of_named(layout.recordings | layout.parts, inputs, cut, kept, as_list(spec.reference), rebuilt)

    trials = trials_in(structs.replace(spec, columns=rows.label_columns(spec)), root, files, channels, digest, notes)
    subject, count = trials.labels["subject"].value_counts().sort("count").row(-1)
    if (size := count * len(channels) * files[0].samples * 4) > MAX_SUBJECT_BYTES:
        raise HbenchError(
            f"The trials of {subject} would take {size / 1e9:.1f} GB, and the limit is {MAX_SUBJECT_BYTES // 10**9} "
            "GB. Lower `rate`, or shorten `window`."
        )
    length = cut.extent[1] - cut.extent[0]
    overlap = max(overlap_of(file.onsets[file.usable()], length * file.header.sfreq + 1) for file in files)
    return replace(trials, overlap=overlap)


def _with_sidecars(layout: Layout, plain: list[Header]) -> tuple[list[Header], list[pl.DataFrame], bool]:
    """Also each recording's events, and whether all channels have a stated type."""
    headers, events, typed = [], [], True
    watched = {file.resolve() for file in layout.files}
    for header in plain:
        if strays := [file for file in header.data_files if file.resolve() not in watched]:
            raise HbenchError(
                f"{header.name} takes its samples from {strays[0]}, which is not beside it or is another recording's. "
                "Correct the name in its header."
            )
        table, channels = (find_sidecar(layout, header.path, suffix) for suffix in ("events", "channels"))
        events.append(read_events(table) if table else markers_of(header, with_triggers=True))
        headers.append(with_channels(header, channels) if channels else header)
        typed &= bool(channels) or ".fif" in header.path.name.lower()
    return headers, events, typed


def _cut(spec: EegSpec, headers: list[Header]) -> Cut:
    assert spec.window and spec.rate
    slowest = min(headers, key=lambda header: header.sfreq)
    if spec.rate > slowest.sfreq * RATE_TOLERANCE:
        raise HbenchError(
            f"`rate` is {spec.rate:g} Hz, and {slowest.name} was recorded at {slowest.sfreq:g} Hz. State at most "
            f"that:\n{line('rate', int(slowest.sfreq))}"
        )
    baseline, band = (span if isinstance(span, tuple) else None for span in (spec.baseline, spec.filter))
    return Cut(spec.window, baseline, band, spec.rate)


def _recording(spec: EegSpec, cut: Cut, header: Header, events: pl.DataFrame) -> Recording:
    trials = rows.trials_among(spec, events)
    seconds, lasts = trials[SECONDS].to_numpy(), header.samples / header.sfreq
    if 2 * ((seconds < 0) | (seconds > lasts)).sum() > len(trials):
        raise HbenchError(
            f"Most trials of {header.name} lie outside its {lasts:g} s, as in {trials[WHERE][-1]}. `onset` must be in "
            "seconds from its first sample. If it is, the file is cut short: mend it, or name it in `skip`."
        )
    onsets = np.round(np.nan_to_num(seconds).clip(-1e9, 1e9) * header.sfreq).astype(np.int64)
    if len(twice := trials.filter(pl.Series(onsets).is_duplicated() & trials[SECONDS].is_not_null())):
        raise HbenchError(f"Two trials begin at one time: {some_of(twice[WHERE][:2])}. Narrow `events` to one of them.")
    marks = (rows.marked_spans(spec, table) for table in (events, markers_of(header, with_triggers=False)))
    bad, breaks = (np.concatenate(spans) for spans in zip(*marks, strict=True))
    stretches = unbroken_stretches(header, breaks)
    first, last = (onsets + round(edge * header.sfreq) for edge in cut.extent)
    home = stretches[stretches[:, 0].searchsorted(first, "right") - 1]
    faults = {
        "without an onset": np.isnan(seconds),
        "too near an end of the recording": (first < 0) | (last >= header.samples),
        "across a break in the recording": (first < home[:, 0]) | (last >= home[:, 1]),
        "in a stretch that is marked bad": _touch(first, last, np.round(bad * header.sfreq)),
    }
    # A column of the events that is called `subject` does not overrule the file's name unasked.
    columns = [name for name in rows.columns_of(trials) if name != "subject" or "subject" in spec.columns]
    return Recording(
        path=header.path,
        name=header.name,
        channel_types=header.channel_types,
        sfreq=cut.rate,
        start=cut.window[0],
        samples=len(cut.samples(cut.window)),
        events=[(name or "",) for name in trials[rows.naming_column(spec)]],
        bad=[] if spec.interpolate else header.bad,
        selection=list(range(len(trials))),
        metadata=trials.select(columns).to_dict(as_series=False),
        spec=spec,
        header=header,
        cut=cut,
        onsets=onsets,
        stretches=stretches,
        places=trials[WHERE].to_list(),
        faults=np.select(list(faults.values()), list(faults), "").tolist(),
    )


def _touch(first: Samples, last: Samples, spans: rows.Spans) -> NDArray[np.bool_]:
    """More spans have begun by a trial's last sample than have ended by its first."""
    ends = np.maximum(spans[:, 1], spans[:, 0] + 1)
    return np.sort(spans[:, 0]).searchsorted(last, "right") > np.sort(ends).searchsorted(first, "right")


def _notes(spec: EegSpec, files: list[Recording]) -> list[str]:
    lost = defaultdict(list)
    for file in files:
        for place, fault in zip(file.places, file.faults, strict=True):
            lost[fault].append(place)
    kept, total = len(lost.pop("", [])), sum(len(file.places) for file in files)
    notes = [
        f"Left out {len(places):,} of {total:,} trials {why}: {some_of(places, 3)}." for why, places in lost.items()
    ]
    if not kept:
        raise HbenchError(f"No trial is left. {' '.join(notes)} `window` and `baseline` are in seconds: check them.")
    if gone := [file.name for file in files if not file.usable()]:
        notes.append(f"No trial is left of {some_of(gone)}.")
    rates = Counter(file.header.sfreq for file in files)
    recorded = some_of(f"{counted(count, 'recording')} at {rate:g} Hz" for rate, count in sorted(rates.items()))
    if spec.interpolate and (rebuilt := [f"{some_of(f.header.bad)} of {f.name}" for f in files if f.header.bad]):
        notes.append(f"Marked bad, and interpolated where they are inputs: {some_of(rebuilt, 3)}.")
    return [f"Cut {kept:,} trials from {recorded}.", *notes]
