"""One EEG task of a run: its trials, with the model's answers beside them."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from hbench.core.manifest import Track
from hbench.core.results import Result, UnitConfusions
from hbench.core.task import AnswerKey
from hbench.formats.labels import isolated
from hbench.kinds.confusions import with_truth
from hbench.kinds.eeg.protocol import CrossSubject, labels_are_comparable
from hbench.kinds.finished import FinishedTask
from hbench.metrics.metric import Array

SCHEMES = ("ps", "sr")


class Labels:
    """What the analyses of an EEG task know from its answer key alone."""

    def __init__(self, key: AnswerKey) -> None:
        self.key = key
        self.tracks: dict[str, Track] = {track.name: track for track in key.manifest.tracks}
        self.subjects: list[str] = key.table["subject"].unique().sort().to_list()
        level = pl.coalesce(pl.col("condition").cast(pl.String), "ps") if "condition" in key.table else "ps"
        self.trials = key.table.with_columns(level=level)
        """`level` is the physical condition where the task keeps it, and otherwise the stimulus's class."""

    @property
    def comparable(self) -> bool:
        """Whether a report can equal a stimulus."""
        return labels_are_comparable(self.key.manifest)

    @cached_property
    def levels(self) -> list[str]:
        """By class, and then by the number in the name, so that 9 °C comes before 15 °C."""
        classes = self.tracks["ps"].classes

        def place(row: tuple[str, ...]) -> tuple[int, float, str]:
            number = re.search(r"-?\d+(\.\d+)?", row[0])
            return classes.index(row[1]), float(number[0]) if number else 0.0, row[0]

        pairs = sorted(self.trials.select("level", "ps").unique().iter_rows(), key=place)
        return list(dict.fromkeys(level for level, _ in pairs))

    @property
    def name(self) -> str:
        return isolated(self.key.manifest.name) + (" (synthetic data)" if self.key.manifest.synthetic else "")

    def subject_means(self, trials: pl.DataFrame, value: pl.Expr) -> Array:
        """One for each subject of the task; NaN for a subject that has none of these trials."""
        means = dict(trials.group_by("subject").agg(value.mean().alias("mean")).iter_rows())
        return np.array([means.get(subject, np.nan) for subject in self.subjects], dtype=np.float64)


class Study(Labels):
    """A finished EEG task as the analyses read it: its labels, and its results by track."""

    def __init__(self, finished: FinishedTask) -> None:
        super().__init__(finished.key)
        self.finished = finished
        self.results: dict[str, Result] = {result.track: result for result in finished.results}
        self.schemes = [scheme for scheme in SCHEMES if scheme in self.results]

    def units(self, track: str) -> UnitConfusions:
        units = self.results[track].per_unit
        assert isinstance(units, UnitConfusions)
        return units

    @property
    def caveats(self) -> list[str]:
        note = self.finished.note
        caveats = [f"Model: {note}"] if note else []
        if any(result.transductive for result in self.results.values()):
            caveats.append("Transductive: an answer depends on the subject's other test trials.")
        return caveats + [f"{scheme}: {text}" for scheme in self.schemes for text in self.results[scheme].notes]

    @cached_property
    def answers(self) -> dict[str, pl.DataFrame]:
        """For each scheme, one row for each trial and seed, with `truth` and `prediction`."""
        predictions, levels = self.finished.predictions, self.trials.select("id", "level")
        return {
            track.name: with_truth(protocol.expected(self.key), track, predictions.filter(track=track.name)).join(
                levels, on="id", maintain_order="left"
            )
            for protocol in CrossSubject.offered(self.key.manifest)
            if (track := protocol.track).name in self.schemes
        }

    def title(self, text: str) -> str:
        source = self.finished.results[0].source
        trained = f", trained on {isolated(source)}" if source else ""
        return f"{text}: {isolated(self.finished.model)} on {self.name}{trained}"
