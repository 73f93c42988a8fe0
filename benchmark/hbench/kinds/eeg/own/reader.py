"""A lab's EEG as a task: leave one subject out."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of
from hbench._util.progress import with_progress
from hbench.core.manifest import Fold, Track
from hbench.core.task import Media
from hbench.kinds.eeg.own.archive import read_archive
from hbench.kinds.eeg.own.checks import check_trials
from hbench.kinds.eeg.own.features import read_features
from hbench.kinds.eeg.own.recordings import EPOCHS, read_recordings, recording_files
from hbench.kinds.eeg.own.spec import EegSpec
from hbench.kinds.eeg.own.subjects import require_distinct
from hbench.kinds.eeg.own.trials import LABELS, Trials, as_float32
from hbench.kinds.eeg.ring import subject_file
from hbench.kinds.reading.dataset import Dataset
from hbench.kinds.reading.labels import WHERE, classes_of, one_spelling, require_filled
from hbench.kinds.reading.paths import check_sizes, named_path

FEWEST_SUBJECTS = 3
"""One to test, one to validate on and one to train on."""
MAX_TABLE_BYTES = 8_000_000_000
ORDER = "The order of the trials in the files is taken as their order in time."


def files(spec: EegSpec, root: Path) -> list[Path]:
    found = check_sizes([named_path(root, "table", spec.table)], MAX_TABLE_BYTES) if spec.table else []
    if _has_recordings(spec):
        found += [path for paths in recording_files(spec, root) for path in paths.values()]
    return found


def read(spec: EegSpec, root: Path) -> Dataset:
    trials = _trials(spec, root)
    notes = list(trials.notes)
    require_filled(trials.labels, LABELS)
    labels = one_spelling(one_spelling(trials.labels, ["subject"], notes), ["ps", "sr"], notes)
    rows = dict(labels.with_row_index().group_by("subject", maintain_order=True).agg("index").iter_rows())
    require_distinct(rows)
    if len(rows) < FEWEST_SUBJECTS:
        raise HbenchError(
            f"Too few subjects: leaving one out needs at least {FEWEST_SUBJECTS}, and {spec.name} has {len(rows)} "
            f"({some_of(rows)}). Add subjects."
        )
    tracks = [Track(name=n, unit="subject", classes=classes_of(labels, n)) for n in ("ps", "sr") if n in labels.columns]
    key = labels.drop(WHERE).with_columns(position=pl.int_range(pl.len()).over("subject"))
    key = key.with_columns(id=pl.format("{}-{}", "subject", pl.col("position").cast(pl.String).str.zfill(4)))

    def subjects() -> Iterator[tuple[str, NDArray[np.float32]]]:
        for subject, own in rows.items():
            values = as_float32(trials.values(own))
            if faulty := [row for row, trial in zip(own, values, strict=True) if not np.isfinite(trial).all()]:
                places = some_of(labels[WHERE].gather(faulty), 3)
                raise HbenchError(f"Values that are not finite are in {places}. Repair or remove those trials.")
            yield subject, values

    def check(notes: list[str]) -> list[Fold]:
        in_turn = labels[[row for own in rows.values() for row in own]]
        check_trials(spec, trials, in_turn, with_progress(subjects(), "Checking trials", len(rows)), notes)
        return []

    def media() -> Media:
        return Media(trials.digest(), (subject_file(*subject) for subject in subjects()), trials.details)

    return Dataset(key, tracks, media, check, notes, trials.inputs, {"order": ORDER})


def _has_recordings(spec: EegSpec) -> bool:
    return bool(spec.folder or EPOCHS.search(spec.table))


def _trials(spec: EegSpec, root: Path) -> Trials:
    if _has_recordings(spec):
        return read_recordings(spec, root)
    if spec.subject_pattern:
        raise HbenchError("`subject_pattern` is for the names of .fif and .set files. Remove it from task.toml.")
    path = named_path(root, "table", spec.table)
    return (read_archive if path.suffix.lower() == ".npz" else read_features)(spec, root, path)
