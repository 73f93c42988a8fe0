"""Each trial's condition and report. The files keep a subject's trials by condition, and the reports in that order."""

from pathlib import Path

import numpy as np
import polars as pl

from hbench import HbenchError
from hbench.sdk import some_of
from hbench_tasks.haptic_eeg.matlab import Array, subjects_in
from hbench_tasks.haptic_eeg.studies import Study


def read_labels(study: Study, sizes: list[list[int]], path: Path) -> pl.DataFrame:
    """`number` of the subject, `stored` place of the trial, `condition`, `report`, and `ps` and `sr` as indices.

    `sizes` has each subject's count of trials in each condition.
    """
    with subjects_in(path, "y_SR") as subjects:
        if len(subjects) != len(sizes):
            raise HbenchError(
                f"{path} has reports of {len(subjects)} subjects, and {study.files[0]} has trials of {len(sizes)}. "
                "Use the two files of one study."
            )
        trials = pl.concat(
            _subject(study, number, counts, arrays[0], path)
            for number, (counts, arrays) in enumerate(zip(sizes, subjects, strict=True), start=1)
        )
    coding = _coding(study, trials["report"].unique().sort().to_list(), path)
    trials = trials.with_columns(pl.col("report").cast(pl.Int64)).with_columns(
        ps=pl.col("condition").replace_strict(study.conditions), sr=pl.col("report").replace_strict(coding)
    )
    if not trials.select(pl.corr("ps", "report")).fill_nan(0).item() > 0:
        raise HbenchError(
            f"The reports in {path} do not rise with the stimulus, so their coding or the order of the conditions is "
            f"not the one expected ({', '.join(study.conditions)}). Check both files."
        )
    return trials.drop_nulls("sr")


def _subject(study: Study, number: int, counts: list[int], stored: Array, path: Path) -> pl.DataFrame:
    reports = np.atleast_1d(np.squeeze(stored[()])).astype(np.float64)
    if reports.shape != (sum(counts),):
        raise HbenchError(
            f"Subject {number} has {sum(counts)} trials ({' + '.join(map(str, counts))}), and {path} has "
            f"{' x '.join(map(str, reports.shape))} reports. Trimming either could misalign them: give each trial "
            "one report."
        )
    conditions = np.repeat(list(study.conditions), counts).tolist()
    return pl.DataFrame({"number": number, "stored": range(len(reports)), "condition": conditions, "report": reports})


def _coding(study: Study, values: list[float], path: Path) -> dict[int, int | None]:
    """A coding is certain only if both of its ends occur: 1 to 3 could be three classes, or part of five steps."""
    for coding in study.codings:
        if {min(coding), max(coding)} <= set(values) <= set(coding):
            return coding
    known = ", or ".join(f"{min(coding)} to {max(coding)}" for coding in study.codings)
    raise HbenchError(
        f"The reports in {path} have the values {some_of((f'{value:g}' for value in values), 10)}, and what they "
        f"stand for is ambiguous. Code them as whole numbers from {known}."
    )
