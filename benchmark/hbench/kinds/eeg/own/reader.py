"""A lab's EEG as a task: leave one subject out."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of
from hbench._util.progress import with_progress
from hbench.core.manifest import Fold, Track
from hbench.core.task import Media
from hbench.kinds.eeg.own.archive import read_archive
from hbench.kinds.eeg.own.checks import check_trials
from hbench.kinds.eeg.own.classes import classes_by_label, classified, how_to_bin
from hbench.kinds.eeg.own.continuous import read_continuous
from hbench.kinds.eeg.own.epochs import UnreadableError
from hbench.kinds.eeg.own.features import read_features
from hbench.kinds.eeg.own.layout import find_layout
from hbench.kinds.eeg.own.order import in_stated_order
from hbench.kinds.eeg.own.recordings import EPOCHS, NAMED_AS_EPOCHS, read_recordings, recording_files
from hbench.kinds.eeg.own.spec import EegSpec
from hbench.kinds.eeg.own.subjects import require_distinct
from hbench.kinds.eeg.own.trials import SOURCE, Trials, as_float32
from hbench.kinds.eeg.ring import subject_file
from hbench.kinds.reading.dataset import Dataset, Remarks, digest_of_named
from hbench.kinds.reading.labels import WHERE, one_spelling
from hbench.kinds.reading.paths import check_sizes, named_path
from hbench.kinds.reading.slips import possible_slips, require_classes

FEWEST_SUBJECTS = 3
"""One to test, one to validate on and one to train on."""
MAX_TABLE_BYTES = 8_000_000_000
ORDER = "The order of the trials in the files is taken as their order in time."


def files(spec: EegSpec, root: Path) -> list[Path]:
    found = check_sizes([named_path(root, "table", spec.table)], MAX_TABLE_BYTES) if spec.table else []
    if not _has_recordings(spec):
        return found
    return found + (_files_of_epochs(spec, root) or find_layout(spec, root).files)


def read(spec: EegSpec, root: Path) -> Dataset:
    trials = _trials(spec, root)
    notes = list(trials.notes)
    labels = in_stated_order(spec, classified(spec, trials.labels, notes))
    sources = labels.drop_in_place(SOURCE)
    rows = dict(labels.with_row_index().group_by("subject", maintain_order=True).agg("index").iter_rows())
    require_distinct(rows)
    if len(rows) < FEWEST_SUBJECTS:
        raise HbenchError(
            f"Too few subjects: leaving one out needs at least {FEWEST_SUBJECTS}, and {spec.name} has {len(rows)} "
            f"({some_of(rows)}). Add subjects."
        )
    tracks = [Track(name=n, unit="subject", classes=classes) for n, classes in classes_by_label(spec, labels).items()]
    choices: dict[str, Any] = {} if spec.order else {"order": ORDER, "is_unordered": not _has_recordings(spec)}
    choices |= {"any_scale": True} if spec.scales == "allow" else {}
    key = labels.drop(WHERE).with_columns(position=pl.int_range(pl.len()).over("subject"))
    key = key.with_columns(id=pl.format("{}-{}", "subject", pl.col("position").cast(pl.String).str.zfill(4)))

    def subjects() -> Iterator[tuple[str, NDArray[np.float32]]]:
        for subject, own in rows.items():
            values = as_float32(trials.values(sources.gather(own).to_list()))
            # A feature may be missing. A sample may not.
            faults = (np.isinf(trial) if trial.ndim == 1 else ~np.isfinite(trial) for trial in values)
            if faulty := [row for row, fault in zip(own, faults, strict=True) if fault.any()]:
                places = some_of(labels[WHERE].gather(faulty), 3)
                raise HbenchError(f"Values that are not finite are in {places}. Repair or remove those trials.")
            yield subject, values

    def check(remarks: Remarks) -> list[Fold]:
        # Before `leave_out`, which may leave any subject with few trials.
        remarks.refusals.extend(possible_slips(spec, one_spelling(trials.labels, ["subject"], []), "subject"))
        for label in (track.name for track in tracks if track.name not in spec.classes):
            require_classes(spec, labels, label, how_to_bin(spec, label))
            remarks.refusals.extend(possible_slips(spec, labels, label))
        in_turn = labels[[row for own in rows.values() for row in own]]
        checked = with_progress(subjects(), "Checking trials", len(rows))
        choices.update(check_trials(spec, trials, in_turn, checked, remarks))
        return []

    def media() -> Media:
        digest = trials.digest()
        if len(labels) < len(trials.labels):
            digest = digest_of_named({}, digest, sources.to_list())
        return Media(digest, (subject_file(*subject) for subject in subjects()), trials.details)

    return Dataset(key, tracks, media, check, notes, trials.inputs, choices)


def _has_recordings(spec: EegSpec) -> bool:
    return bool(spec.folder or EPOCHS.search(spec.table))


def _files_of_epochs(spec: EegSpec, root: Path) -> list[Path]:
    return [] if spec.is_continuous else [path for paths in recording_files(spec, root) for path in paths.values()]


def _epochs_or_continuous(spec: EegSpec, root: Path) -> Trials:
    if not _files_of_epochs(spec, root):
        return read_continuous(spec, root)
    try:
        return read_recordings(spec, root)
    except UnreadableError:
        # A .fif or a .set may be either. If they are continuous, this asks how to cut them.
        with suppress(UnreadableError):
            if spec.folder and not any(NAMED_AS_EPOCHS.search(path.name) for path in _files_of_epochs(spec, root)):
                return read_continuous(spec, root)
        raise


def _trials(spec: EegSpec, root: Path) -> Trials:
    if _has_recordings(spec):
        if spec.time_columns:
            raise HbenchError("`order` is for a table of trials. Recordings have their own order, so remove it.")
        return _epochs_or_continuous(spec, root)
    if spec.subject_pattern:
        raise HbenchError("`subject_pattern` is for the names of recordings. Remove it from task.toml.")
    path = named_path(root, "table", spec.table)
    return (read_archive if path.suffix.lower() == ".npz" else read_features)(spec, root, path)
