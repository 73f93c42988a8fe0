"""The tables beside a recording: its events, its channels, and when it was made.

mne-bids finds them. Its `read_raw_bids` is not used, because it writes lock files into the user's folder and drops
the file's own BAD annotations.
"""

import re
from dataclasses import replace
from itertools import groupby
from pathlib import Path, PurePosixPath

import numpy as np
import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench._util.extras import needs_extra
from hbench.formats.tables import ROW, read_table
from hbench.kinds.eeg.own.features import numbers_with_gaps
from hbench.kinds.eeg.own.layout import RECORDING, Layout
from hbench.kinds.eeg.own.raws import Header, read_triggers
from hbench.kinds.reading.labels import WHERE, folded, is_missing, require_filled

SECONDS, LASTS = "__seconds__", "__lasts__"
"""An event's onset and duration as numbers. The onset is null where it is not known."""


def find_sidecar(layout: Layout, path: Path, suffix: str) -> Path | None:
    if layout.is_bids:
        with needs_extra("eeg", "Reading a BIDS folder"):
            from mne_bids import get_bids_path_from_fname
        try:
            named = get_bids_path_from_fname(path, check=False, verbose="error")
            found = named.find_matching_sidecar(suffix, ".tsv", on_error="ignore")
        except (KeyError, ValueError) as error:
            raise HbenchError(f"{path.name} is no BIDS name ({error}). Rename it, or name it in `skip`.") from None
        return Path(found) if found else None
    stem = RECORDING.sub("", path.name).casefold()
    stems = {f"{name}_{suffix}" for name in (stem, re.sub(r"[-_](eeg|raw)$", "", stem))}
    beside = [file for file in layout.sidecars if file.stem.casefold() in stems and file.parent == path.parent]
    if len(beside) > 1:
        raise HbenchError(f"{path.name} has two tables of {suffix}: {some_of(f.name for f in beside)}. Keep one.")
    return beside[0] if beside else None


def markers_of(header: Header, with_triggers: bool) -> pl.DataFrame:
    rows = header.markers + (read_triggers(header) if with_triggers else [])
    columns = dict.fromkeys(["onset", "duration", "trial_type", *(name for row in rows for name in row)], pl.String)
    table = pl.DataFrame(rows, columns).with_columns(
        pl.col("onset").cast(pl.Float64).alias(SECONDS), pl.col("duration").cast(pl.Float64).alias(LASTS)
    )
    # A file may hold one event both as an annotation and as a trigger.
    first = pl.struct((pl.col(SECONDS) * header.sfreq).round(), "trial_type").is_first_distinct()
    place = pl.concat_str(pl.lit(f"{header.name} at "), pl.col(SECONDS).round(3), pl.lit(" s"))
    return table.filter(first).with_columns(place.alias(WHERE)).sort(SECONDS, maintain_order=True)


def read_events(path: Path) -> pl.DataFrame:
    """In order of time, with columns in lower case. A row without an onset stays behind the row before it."""
    table = _read(path, ["onset"])
    onsets = pl.Series(SECONDS, numbers_with_gaps(table, ["onset"], path)[:, 0], nan_to_null=True)
    lasts = numbers_with_gaps(table, ["duration"], path)[:, 0] if "duration" in table.columns else np.zeros(len(table))
    table = table.with_columns(onsets, pl.Series(LASTS, np.nan_to_num(lasts))).drop(ROW)
    return table.sort(pl.col(SECONDS).forward_fill(), maintain_order=True)


def with_channels(header: Header, path: Path) -> Header:
    """The table's types and status replace the file's. A channel that the file marks bad stays so without a status."""
    table = _read(path, ["name", "type"])
    require_filled(table, ["name"])
    rows = {folded(row["name"]): row for row in table.iter_rows(named=True)}
    types, bad = dict(header.channel_types), set(header.bad)
    if unlisted := [name for name, kind in types.items() if folded(name) not in rows and kind != "stim"]:
        raise HbenchError(f"{path.name} does not list {some_of(unlisted)}, which {header.name} has. Make them agree.")
    for name, row in ((name, rows[folded(name)]) for name in header.channel_types if folded(name) in rows):
        types[name], status = folded(row["type"] or "n/a"), folded(row.get("status") or "n/a")
        if status not in ("good", "bad", "n/a"):
            raise HbenchError(f"`status` is {status!r} in {row[WHERE]}. Make it good, bad or n/a.")
        bad = bad | {name} if status == "bad" else bad - {name} if status == "good" else bad
    return replace(header, channel_types=types, bad=sorted(bad))


def in_time_order(layout: Layout) -> dict[str, Path]:
    """A subject's recordings by the `acq_time` of scans.tsv, if all have one, and otherwise by their names."""
    times: dict[Path, str] = {}
    for path in (path for path in layout.sidecars if layout.is_bids and path.name.endswith("_scans.tsv")):
        if "acq_time" in (table := _read(path, ["filename"])).columns:
            dated = table.filter(~is_missing("acq_time"), ~is_missing("filename"))["filename", "acq_time"].rows()
            times |= {(path.parent / name.replace("\\", "/")).with_suffix(""): time for name, time in dated}
    ordered: list[str] = []
    for _, names in groupby(layout.recordings, lambda name: PurePosixPath(name).parts[0]):
        own = {name: times.get(layout.recordings[name].with_suffix(""), "") for name in names}
        ordered += sorted(own, key=own.__getitem__) if all(own.values()) else own
    return {name: layout.recordings[name] for name in ordered}


def _read(path: Path, required: list[str]) -> pl.DataFrame:
    table = read_table(path, required)
    if len({name.lower() for name in table.columns}) < table.width:
        raise HbenchError(f"{path} has two columns that differ only in letter case. Rename one.")
    return table.rename(str.lower).with_columns(pl.concat_str(pl.lit(f"{path.name} row "), ROW).alias(WHERE))
