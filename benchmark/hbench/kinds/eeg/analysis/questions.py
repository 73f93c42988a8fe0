"""What a run is tested for against chance, with its trials as the arrays that a permutation test takes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hbench.kinds.eeg.analysis.permutation import Answers, Design, Indices
from hbench.kinds.eeg.analysis.study import Study


@dataclass(frozen=True)
class Question:
    label: str
    scheme: str
    within: tuple[str, ...] = ("subject",)
    """The columns whose values a permutation keeps."""

    def design(self, study: Study) -> Design:
        """In the order of `study.trials`."""
        subject, cell = (
            study.trials.select(pl.struct(columns).rank("dense") - 1).to_series().to_numpy().astype(np.intp)
            for columns in (("subject",), self.within)
        )
        return Design(subject, cell, self._indices(study, study.trials[self.scheme]))

    def answers(self, study: Study, predictions: pl.DataFrame | None = None) -> Answers:
        """Of the run, or of other `predictions` with an `id` and a `prediction`."""
        given = study.answers[self.scheme] if predictions is None else predictions
        rows = given["id"].cast(pl.Enum(study.trials["id"])).to_physical().to_numpy()
        votes = np.zeros((len(study.trials), len(study.tracks[self.scheme].classes)))
        np.add.at(votes, (rows, self._indices(study, given["prediction"])), 1)
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def _indices(self, study: Study, names: pl.Series) -> Indices:
        return names.cast(pl.Enum(study.tracks[self.scheme].classes)).to_physical().to_numpy().astype(np.intp)


WITHIN_STIMULUS = Question("SR within a stimulus level", "sr", ("subject", "level"))
QUESTIONS = (Question("PS", "ps"), Question("SR", "sr"), WITHIN_STIMULUS)
