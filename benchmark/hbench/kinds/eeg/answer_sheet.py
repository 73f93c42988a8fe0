"""What the fitted models of one job answer, gathered into its predictions."""

from typing import Any

import polars as pl

from hbench._util.errors import ModelError
from hbench.core.manifest import Track
from hbench.kinds.eeg.decoding import believed, decoded
from hbench.kinds.eeg.ring import Trials
from hbench.kinds.probabilities import probability_columns, shortened
from hbench.kinds.protocol import Outcome
from hbench.models.guard import Guarded

TEXTS = ("track", "id", "prediction")


class AnswerSheet:
    def __init__(self, remarks: list[str]) -> None:
        self._remarks = list(remarks)
        self._parts: list[dict[str, list[Any]]] = []
        self._transductive = False

    def ask(self, model: Guarded, track: Track, ids: list[str], trials: Trials) -> None:
        answers, dependent = decoded(model, trials, len(track.classes))
        self._transductive |= dependent
        names = [track.classes[answer] for answer in answers.tolist()]
        self._parts.append(part := {"track": [track.name] * len(ids), "id": ids, "prediction": names})
        if not model.has("predict_proba"):
            return
        try:
            probabilities, dependent = believed(model, trials, answers, len(track.classes))
        except ModelError as error:  # The classes stand without them.
            reason = str(error).partition("\n")[0]
            self._remarks.append(f"The track {track.name} gets no probabilities, and so no ROC AUC. {reason}")
        else:
            self._transductive |= dependent
            part.update(zip(probability_columns(track), map(shortened, probabilities.T.tolist()), strict=True))

    def outcome(self, model: Guarded) -> Outcome:
        columns = [
            pl.Series(
                name,
                [cell for part in self._parts for cell in part.get(name) or [None] * len(part["id"])],
                pl.String if name in TEXTS else pl.Float64,
            )
            for name in dict.fromkeys(name for part in self._parts for name in part)
        ]
        return Outcome(pl.DataFrame(columns), self._transductive, model, self._remarks)
