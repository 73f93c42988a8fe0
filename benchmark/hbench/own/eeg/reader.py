"""A lab's EEG as a task: leave one subject out."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from hbench.kinds.eeg.ring import subject_file
from hbench.manifest import Track
from hbench.own.dataset import Dataset
from hbench.own.eeg.archive import read_archive
from hbench.own.labels import WHERE, classes_of, one_spelling, require_filled
from hbench.own.spec import EegSpec
from hbench.task import Media, MediaFile


def files(spec: EegSpec, root: Path) -> list[Path]:
    return [root / spec.table]


def read(spec: EegSpec, root: Path) -> Dataset:
    trials = read_archive(spec, root / spec.table)
    notes = list(trials.notes)
    require_filled(trials.labels, ["subject", "ps", "sr"])
    labels = one_spelling(one_spelling(trials.labels, ["subject"], notes), ["ps", "sr"], notes)
    rows = dict(labels.with_row_index().group_by("subject", maintain_order=True).agg("index").iter_rows())
    key = labels.drop(WHERE).with_columns(position=pl.int_range(pl.len()).over("subject"))
    key = key.with_columns(id=pl.format("{}-{}", "subject", pl.col("position").cast(pl.String).str.zfill(4)))

    def media() -> Iterator[MediaFile]:
        return (subject_file(subject, trials.values(own)) for subject, own in rows.items())

    return Dataset(
        key,
        [Track(name=n, unit="subject", classes=classes_of(labels, n)) for n in ("ps", "sr") if n in key.columns],
        lambda: Media(trials.digest(), media(), trials.details),
        lambda notes: [],
        notes,
        trials.inputs,
    )
