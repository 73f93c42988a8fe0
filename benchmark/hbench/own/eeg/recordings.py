"""Trials from files of epochs, labelled by their metadata, their events, or a table."""

import re
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench.errors import HbenchError, some_of
from hbench.own.dataset import digest_of_named
from hbench.own.eeg.allowed import against_channel, without
from hbench.own.eeg.epochs import EpochsFile, describe_all
from hbench.own.eeg.trials import LABELS, Trials, as_float32
from hbench.own.labels import WHERE, folded, require_filled
from hbench.own.names import listed
from hbench.own.paths import check_sizes, files_under, named_path
from hbench.own.rows import read_rows, their_names
from hbench.own.spec import EegSpec

EPOCHS = re.compile(r"\.(fif|fif\.gz|set)$", re.IGNORECASE)
NAMED_AS_EPOCHS = re.compile(r"[-_]epo\.fif(\.gz)?$", re.IGNORECASE)
LATER_PART = re.compile(r"epo-\d+\.fif|_split-(?!01_)\d+_|\.fdt$", re.IGNORECASE)
"""MNE reads these through the file that they continue."""
SUBJECT = re.compile(r"(?<![a-z0-9])(sub-[a-z0-9]+|(s|subj?|subject|p|participant|vp)[-_ ]?\d+)", re.IGNORECASE)
SITTING = re.compile(r"[-_ ](run|ses|session|block|day|part)[-_ ]?\d.*", re.IGNORECASE)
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
            raise HbenchError(f"{folder} has no .fif or .set file. For an .npz or a table of features, use `table`.")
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
    files = describe_all(paths)
    notes: list[str] = []
    channels = _channels(spec, files, notes)
    if spec.folder and spec.table:
        table = read_rows(named_path(root, "table", spec.table), spec.columns, ["subject", "ps"], ["sr"])
        labels = _labels_from_table(files, table, spec.table)
    else:
        labels = _labels_from_files(files, spec.columns, notes)
    sources = np.repeat(np.arange(len(files)), [len(file.events) for file in files])
    starts = sources.searchsorted(np.arange(len(files)))
    latest: dict[int, NDArray[np.float32]] = {}

    def trial(row: int) -> NDArray[np.float32]:
        if (index := int(sources[row])) not in latest:
            latest.clear()  # One file is in memory at a time.
            latest[index] = as_float32(files[index].microvolts(channels))
        return np.array(latest[index][row - starts[index]])

    return Trials(
        labels,
        lambda rows: np.stack([trial(row) for row in rows]),
        lambda: digest_of_named(paths | parts, channels),
        "waveforms",
        {"sfreq": files[0].sfreq, "ch_names": channels},
        notes,
    )


def _channels(spec: EegSpec, files: list[EpochsFile], notes: list[str]) -> list[str]:
    """In the first file's order. All files must have them, over the same stretch of time."""
    first = files[0]
    types = {name: kind for file in files for name, kind in file.channel_types.items()}
    if patterns := spec.channels or spec.features:
        channels = listed(patterns, list(types), "channel")
    else:
        reasons = {name: against_channel(name) if kind == "eeg" else kind for name, kind in types.items()}
        channels = without(list(types), reasons, "channels", notes)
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


def subject_named(name: str) -> str:
    """From a path: a word such as sub-01 or S01, or else its first part, up to any run or session."""
    if word := SUBJECT.search(name):
        return word[0]
    return SITTING.sub("", EPOCHS.sub("", NAMED_AS_EPOCHS.sub("", name.split("/")[0])))


def _frame(file: EpochsFile, subject_column: str) -> pl.DataFrame:
    """Each epoch's subject and place."""
    places = [f"{file.name} epoch {number}" for number in range(1, len(file.events) + 1)]
    subjects = file.metadata.get(subject_column, [subject_named(file.name)] * len(places))
    return pl.DataFrame({"subject": subjects, WHERE: places}, dict.fromkeys(["subject", WHERE], pl.String))


def _labels_from_files(files: list[EpochsFile], renamed: dict[str, str], notes: list[str]) -> pl.DataFrame:
    names = their_names(renamed, LABELS)
    labels = pl.concat(_frame(file, names.get("subject", "")) for file in files)
    for label, column in names.items():
        lacking = [file.name for file in files if column not in file.metadata]
        if lacking and (label in renamed or len(lacking) < len(files)):
            raise HbenchError(f"The metadata of {some_of(lacking)} has no `{column}`. Add it, or label by a `table`.")
        if not lacking:
            cells = [cell for file in files for cell in file.metadata[column]]
            labels = labels.with_columns(pl.Series(label, cells, pl.String))
        elif label == "subject":
            notes.append(f"The subjects come from the files' names: {some_of(dict.fromkeys(labels[label]))}.")
    if "ps" not in labels.columns:
        labels = labels.with_columns(ps=pl.Series([event for file in files for event in file.events], dtype=pl.String))
        notes.append(f"`ps` is each epoch's event: {some_of(labels['ps'].unique().sort(), 8)}.")
    return labels


def _labels_from_table(files: list[EpochsFile], table: pl.DataFrame, name: str) -> pl.DataFrame:
    """A subject's rows label that subject's epochs, in order."""
    require_filled(table, LABELS)
    epochs = pl.concat(_frame(file, "subject") for file in files)
    require_filled(epochs, ["subject"])

    def keyed(rows: pl.DataFrame) -> pl.DataFrame:
        plain = {subject: re.sub(r"^(sub-)?0*(?=.)", "", folded(subject)) for subject in rows["subject"].unique()}
        rows = rows.with_columns(match=pl.col("subject").replace_strict(plain))
        return rows.with_columns(position=pl.int_range(pl.len()).over("match"))

    epochs, table = keyed(epochs), keyed(table.select(c for c in (*LABELS, WHERE) if c in table.columns))
    for match, subject in dict([*table["match", "subject"].rows(), *epochs["match", "subject"].rows()]).items():
        recorded, labelled = ((rows["match"] == match).sum() for rows in (epochs, table))
        if recorded != labelled:
            raise HbenchError(
                f"{name} has {labelled} rows for the subject {subject}, whose files have {recorded} epochs. Give each "
                f"epoch one row; nothing is trimmed. The files' subjects: {some_of(dict.fromkeys(epochs['subject']))}."
            )
    joined = epochs.join(table.drop("subject", WHERE), on=["match", "position"], maintain_order="left")
    return joined.drop("match", "position")
