"""Trials from files of epochs, labelled by their metadata, their events, or a table."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of
from hbench.kinds.eeg.own.epochs import EpochsFile, describe, describe_all, metadata_column
from hbench.kinds.eeg.own.inputs import LEFT_OUT, require_pinned_channels
from hbench.kinds.eeg.own.joining import labels_from_table
from hbench.kinds.eeg.own.spec import EegSpec
from hbench.kinds.eeg.own.subjects import subjects_of
from hbench.kinds.eeg.own.trials import LABELS, SOURCE, Trials, as_float32
from hbench.kinds.reading.dataset import digest_of_named
from hbench.kinds.reading.labels import WHERE
from hbench.kinds.reading.names import listed
from hbench.kinds.reading.paths import check_sizes, files_under, named_path
from hbench.kinds.reading.rows import their_names

EPOCHS = re.compile(r"\.(fif|fif\.gz|set)$", re.IGNORECASE)
NAMED_AS_EPOCHS = re.compile(r"[-_]epo\.fif(\.gz)?$", re.IGNORECASE)
LATER_PART = re.compile(r"epo-\d+\.fif|_split-(?!01_)\d+_|\.fdt$", re.IGNORECASE)
"""MNE reads these through the file that they continue."""
MAX_FILE_BYTES = 4_000_000_000


def recording_files(spec: EegSpec, root: Path) -> tuple[dict[str, Path], dict[str, Path]]:
    """The files of epochs, and their further parts, each by its path from the folder."""
    if spec.folder:
        folder = named_path(root, "folder", spec.folder)
        found = files_under(folder)
        main = [file for file in found if EPOCHS.search(file.name) and not LATER_PART.search(file.name)]
        # Beside files that are named as epochs, the others are the continuous recordings that they came from.
        main = [file for file in main if NAMED_AS_EPOCHS.search(file.name)] or main
        if not main:
            return {}, {}
    else:
        main = [named_path(root, "table", spec.table)]
        folder, stem = main[0].parent, re.split(r"_split-|\.", main[0].name)[0]
        found = [file for file in folder.iterdir() if file.name.startswith(stem)]
    parts = [file for file in found if LATER_PART.search(file.name)]
    check_sizes(main + parts, MAX_FILE_BYTES)
    by_name = [{file.relative_to(folder).as_posix(): file for file in files} for files in (main, parts)]
    return by_name[0], by_name[1]


def read_recordings(spec: EegSpec, root: Path) -> Trials:
    paths, parts = recording_files(spec, root)
    files = describe_all(paths, describe)
    notes: list[str] = []
    channels = shared_channels(spec, files, notes)

    def digest_of(kept: list[str]) -> str:
        return digest_of_named(paths | parts, kept)

    if not (spec.channels or spec.features):
        require_pinned_channels(spec, root, list(_channel_types(files)), channels, digest_of)
    return trials_in(spec, root, files, channels, lambda: digest_of(as_digested(spec, files, channels)), notes)


def as_digested(spec: EegSpec, files: Sequence[EpochsFile], channels: list[str]) -> list[str]:
    return spec.as_digested(channels, list(_channel_types(files)))


def trials_in(
    spec: EegSpec,
    root: Path,
    files: Sequence[EpochsFile],
    channels: list[str],
    digest: Callable[[], str],
    notes: list[str],
) -> Trials:
    places = [file.place(number) for file in files for number in range(len(file.events))]
    epochs = pl.DataFrame([subjects_of(spec, files, notes), pl.Series(WHERE, places, pl.String)]).with_row_index(SOURCE)
    if spec.folder and spec.table:
        labels = labels_from_table(files, epochs, named_path(root, "table", spec.table), spec.columns, notes)
    else:
        labels = _labels_from_files(files, epochs, spec.columns, notes)
    sources = np.repeat(np.arange(len(files)), [len(file.events) for file in files])
    starts = sources.searchsorted(np.arange(len(files)))
    # Only now, because a table of labels has a row for a trial that cannot be used too.
    usable = [int(start) + number for start, file in zip(starts, files, strict=True) for number in file.usable()]
    labels = labels.filter(pl.col(SOURCE).is_in(usable))
    order = labels[SOURCE].to_list()
    latest: dict[int, NDArray[np.float32]] = {}

    def trial(row: int) -> NDArray[np.float32]:
        if (index := int(sources[row])) not in latest:
            latest.clear()  # One file is in memory at a time.
            latest[index] = as_float32(files[index].microvolts(channels))
        return np.array(latest[index][row - starts[index]])

    return Trials(
        labels.drop(SOURCE),
        lambda rows: np.stack([trial(order[row]) for row in rows]),
        digest,
        "waveforms",
        {"sfreq": files[0].sfreq, "ch_names": channels, "tmin": files[0].start},
        notes,
    )


def shared_channels(spec: EegSpec, files: Sequence[EpochsFile], notes: list[str]) -> list[str]:
    """In the order listed, or else in the first file's. All files must have them, over the same stretch of time."""
    first, types = files[0], _channel_types(files)
    reasons = {name: f"marked bad in {file.name}" for file in reversed(files) for name in file.bad}
    if patterns := spec.channels or spec.features:
        # Only its own name asks for a bad channel. A pattern such as "*" does not.
        asked = {pattern.casefold() for pattern in patterns}
        names = listed(patterns, list(types), "channel")
        reasons = {name: why for name, why in reasons.items() if name.casefold() not in asked}
    else:
        names = list(types)
        reasons |= {name: kind for name, kind in types.items() if kind != "eeg"}
    explained = some_of((f"{name} ({reasons[name]})" for name in names if name in reasons), 12)
    if not (channels := [name for name in names if name not in reasons]):
        raise HbenchError(f"No channel is left for the model: {explained}. Repair them, or name them in `channels`.")
    if explained:
        rebuild = ", or see `interpolate`" if spec.is_continuous and any(file.bad for file in files) else ""
        notes.append(f"{LEFT_OUT}{explained}. Name the inputs in `channels` in task.toml to choose otherwise{rebuild}.")
    for file in files:
        if lacking := [name for name in channels if name not in file.channel_types]:
            raise HbenchError(
                f"{file.name} lacks {some_of(lacking)}. List the channels that all files have in `channels`."
            )
        if _stretch(file) != _stretch(first):
            raise HbenchError(
                f"{file.name} has {_stretch(file)}, and {first.name} has {_stretch(first)}. Make them alike."
            )
    return channels


def _stretch(file: EpochsFile) -> str:
    return f"{file.samples} samples at {file.sfreq:g} Hz from {round(file.start, 4) + 0:g} s"


def _channel_types(files: Sequence[EpochsFile]) -> dict[str, str]:
    """A channel is EEG only if no file says otherwise."""
    types = {name: kind for file in files for name, kind in file.channel_types.items()}
    return types | {name: kind for file in files for name, kind in file.channel_types.items() if kind != "eeg"}


def _labels_from_files(
    files: Sequence[EpochsFile], labels: pl.DataFrame, renamed: dict[str, str], notes: list[str]
) -> pl.DataFrame:
    for label, column in their_names(renamed, LABELS, ["subject", "ps"]).items():
        if label != "subject" and (cells := metadata_column(files, column, label in renamed)):
            labels = labels.with_columns(pl.Series(label, cells, pl.String))
    if "ps" not in labels.columns:
        events = [names for file in files for names in file.events]
        if unclear := [
            f"{place} has {' and '.join(names) or 'none'}"
            for place, names in zip(labels[WHERE], events, strict=True)
            if len(names) != 1
        ]:
            raise HbenchError(
                f"An epoch's class is its one event at 0 ms, but {some_of(unclear, 3)}. Remove the other events, or "
                "give the labels in a `table`."
            )
        labels = labels.with_columns(ps=pl.Series([names[0].strip() or None for names in events], dtype=pl.String))
        notes.append(f"`ps` is each epoch's event: {some_of(labels['ps'].unique().sort(), 8)}.")
    return labels
