"""Trials as files for a model in another language."""

from io import BytesIO

import numpy as np
import polars as pl
from scipy.io import savemat

from hbench._util.progress import with_progress
from hbench.kinds.eeg.subjects import Subjects
from hbench.kinds.outside.export import Export


def write_export(export: Export) -> None:
    subjects = Subjects(export.data)
    details = {
        name: np.array(value, object if isinstance(value, list) else float)
        for name, value in subjects.details.items()
        if name in ("sfreq", "ch_names") and value
    }

    def write_trials(name: str, trials: np.ndarray) -> None:
        buffer = BytesIO()
        savemat(buffer, {"X": trials, **details})
        export.write(name, buffer.getvalue())

    numbered = subjects.table.with_columns(row=pl.int_range(1, pl.len() + 1).over("subject"))
    labels = [track.name for track in export.key.manifest.tracks]
    listed = numbered.select(
        "subject",
        export.training_file("subject", ".mat").alias("file"),
        "row",
        export.hidden("subject", "g").alias("group"),
        *labels,
    )
    for subject, fold in with_progress(export.folds.items(), "Exporting", len(export.folds)):
        trials = subjects.trials(subject)
        write_trials(listed.filter(subject=subject)["file"][0], trials)
        training = listed.filter(pl.col("subject") != subject).drop("subject").sort("file", "row")
        export.write(f"{fold}/train.csv", training.write_csv())
        test = export.tested.filter(fold=subject).join(numbered.select("id", "row"), on="id", maintain_order="left")
        write_trials(f"{fold}/test.mat", trials[test["row"].to_numpy() - 1])
        listing = test.select(id="alias", file=pl.lit(f"{fold}/test.mat"), row=pl.int_range(1, pl.len() + 1))
        export.write(f"{fold}/test.csv", listing.write_csv())
    export.write_classes()
