"""The smallest difference between two models that a track can detect."""

import numpy as np
from scipy.special import stdtrit

from hbench.core.task import AnswerKey
from hbench.kinds import find_kind
from hbench.metrics.intervals import CONFIDENCE, jackknife
from hbench.metrics.paired import PairedTests

POWER = 0.8
GUESSERS = 8


def resolutions(key: AnswerKey) -> dict[str, float]:
    """By track, from the spread between models that guess. One with too few units for any test is left out.

    Models that make the same mistakes are told apart sooner, and those that vary much between units later.
    """
    kind, found = find_kind(key.manifest.kind), {}
    metric = kind.metrics[0]
    for protocol in kind.chosen_tracks(key.manifest):
        guesses = protocol.guesses(key, metric, np.random.RandomState(0), GUESSERS)
        if guesses and (levels := PairedTests.of([jackknife(units, metric.name) for units in guesses]).levels):
            pairs = np.triu_indices(GUESSERS, 1)
            reaches = (
                (stdtrit(freedom, (1 + CONFIDENCE) / 2) + stdtrit(freedom, POWER))
                * np.sqrt(np.mean(errors[pairs] ** 2))
                for freedom, errors in levels
            )
            found[protocol.track.name] = round(float(max(reaches)), 4)
    return found
