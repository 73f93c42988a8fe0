"""The four haptic EEG studies of OSF project 7up4z, converted one subject at a time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from hbench import HbenchError
from hbench.sdk import (
    Imported,
    Manifest,
    Media,
    MediaFile,
    UnavailableError,
    digest_of_files,
    fetch,
    opaque,
    subject_file,
)
from hbench_tasks.folders import files_by_name, given_folder, only_one, unavailable
from hbench_tasks.haptic_eeg.labels import read_labels
from hbench_tasks.haptic_eeg.matlab import subjects_in
from hbench_tasks.haptic_eeg.osf import PROJECT, listed_files
from hbench_tasks.haptic_eeg.studies import STUDIES, Study

SFREQ = 250.0


def import_study(manifest: Manifest, source: Path | None) -> Imported:
    study = STUDIES[manifest.name]
    recordings, reports = _files(manifest.name, study, source)
    trials = _in_drawn_order(read_labels(study, _sizes(study, recordings), reports))
    key = trials.select(
        "subject",
        "position",
        "condition",
        pl.col("report").cast(pl.String),
        *(pl.col(track.name).replace_strict(dict(enumerate(track.classes))) for track in manifest.tracks),
        id=pl.format("{}-{}", "subject", pl.col("position").cast(pl.String).str.zfill(3)),
    )
    return Imported(
        key, lambda: Media(digest_of_files([recordings, reports]), _subjects(recordings, trials), {"sfreq": SFREQ})
    )


def _files(task: str, study: Study, source: Path | None) -> list[Path]:
    folder = given_folder(source, PROJECT)
    named = files_by_name(folder) if folder else {}
    missing = [name for name in study.files if name.lower() not in named]
    if not missing:
        return [only_one(named[name.lower()], name) for name in study.files]
    needed = f"{' and '.join(study.files)}, from https://{PROJECT}"
    if source:
        raise unavailable(task, f"{source} lacks {' and '.join(missing)}.", needed, PROJECT)
    try:
        files = listed_files(study.files)
    except UnavailableError as error:
        raise unavailable(task, str(error), needed, PROJECT) from error
    return fetch(files)


def _sizes(study: Study, path: Path) -> list[list[int]]:
    """Each subject's trials in each condition, from the arrays' shapes alone. The caps differ between studies."""
    with subjects_in(path, "data") as subjects:
        shapes = [[array.shape if array.size else () for array in arrays] for arrays in subjects]
    trial_shape = next((shape[-2:] for conditions in shapes for shape in conditions if shape), ())
    for number, conditions in enumerate(shapes, start=1):
        if len(conditions) != len(study.conditions):
            raise HbenchError(
                f"Subject {number} in {path} has {len(conditions)} conditions, and the {study.name} study has "
                f"{len(study.conditions)}. Use the authors' {study.files[0]}."
            )
        for condition, shape in zip(study.conditions, conditions, strict=True):
            if shape and (len(shape) > 3 or shape[-2:] != trial_shape):
                raise HbenchError(
                    f"Subject {number}'s condition {condition!r} in {path} has the shape {shape[::-1]}. Each must be "
                    f"channels x samples x trials, with the channels and samples of the first: {trial_shape[::-1]}."
                )
    # MATLAB drops the last axis of a single trial.
    return [[int(np.prod(shape[:-2])) if shape else 0 for shape in conditions] for conditions in shapes]


def _in_drawn_order(trials: pl.DataFrame) -> pl.DataFrame:
    """The stored order is by condition, which would give the stimulus away and make the first reports all alike."""
    draw = pl.Series([opaque("position", *trial) for trial in trials.select("number", "stored").iter_rows()])
    return (
        trials.with_columns(draw=draw)
        .sort("number", "draw")
        .with_columns(
            subject=pl.format("s{}", pl.col("number").cast(pl.String).str.zfill(2)),
            position=pl.int_range(pl.len()).over("number"),
        )
    )


def _subjects(path: Path, trials: pl.DataFrame) -> Iterator[MediaFile]:
    with subjects_in(path, "data") as subjects:
        for (number, subject), rows in trials.group_by("number", "subject", maintain_order=True):
            arrays = (array[()].astype(np.float32) for array in subjects[number - 1] if array.size)
            stored = np.concatenate([array.reshape(-1, *array.shape[-2:]) for array in arrays])
            kept = stored[rows["stored"].to_numpy()].transpose(0, 2, 1)
            if not np.isfinite(kept).all():
                raise HbenchError(f"Subject {number} in {path} has samples that are not finite. Repair or remove them.")
            yield subject_file(subject, kept)
