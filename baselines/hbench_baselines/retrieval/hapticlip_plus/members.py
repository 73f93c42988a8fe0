"""The regressions from each view of the captions to the signal space."""

import numpy as np
from scipy.linalg import solve

from hbench_baselines.retrieval.corpus import Indices
from hbench_baselines.retrieval.descriptors import Floats
from hbench_baselines.retrieval.hapticlip_plus.text_views import Reading
from hbench_baselines.retrieval.ridge import Ridge

# Ridge penalties by view: for a signal's place, and for its place within its group (see alignment.py).
WORD_PENALTIES = (3.0, 5.0)
PENALTIES = {"sentence": ((3.0, 12.0), (4.0, 16.0)), "meaning": ((3.0,), (8.0,)), "scales": ((10.0,), (10.0,))}
CATEGORY_PENALTY = 1.0


class Members:
    """Learns from the captions `rows`. `targets` are the two kinds of place, and `categories` is one-hot."""

    def __init__(self, reading: Reading, rows: Indices, targets: list[Floats], categories: Floats) -> None:
        targets, categories = [target[rows] for target in targets], categories[rows]
        self._words = Ridge(reading.words[rows], np.hstack(targets), np.repeat(WORD_PENALTIES, targets[0].shape[1]))
        self._dense = {
            view: _ExactRidge(
                getattr(reading, view)[rows],
                [(target, penalty) for target, each in zip(targets, penalties, strict=True) for penalty in each],
            )
            for view, penalties in PENALTIES.items()
        }
        self._shares = categories.mean(axis=0)
        self._category = _ExactRidge(reading.sentence[rows], [(categories, CATEGORY_PENALTY)])
        self.size = self._words.size + sum(ridge.size for ridge in (*self._dense.values(), self._category))

    def __call__(self, reading: Reading, rows: Indices | slice = slice(None)) -> tuple[Floats, Floats]:
        """Captions x members x dimensions, and the chance that each caption is of each category."""
        points = np.hsplit(self._words(reading.words[rows]), len(WORD_PENALTIES))
        points += [each for view, ridge in self._dense.items() for each in ridge(getattr(reading, view)[rows])]
        return np.stack(points, axis=1), (self._shares + self._category(reading.sentence[rows])[0]).clip(0, 1)


class _ExactRidge:
    """For narrow inputs, and several pairs of targets and a penalty."""

    def __init__(self, inputs: Floats, problems: list[tuple[Floats, float]]) -> None:
        self._mean = inputs.mean(axis=0)
        centred = inputs - self._mean
        gram, identity = centred.T @ centred, np.eye(inputs.shape[1])
        self._weights = [
            solve(gram + penalty * identity, centred.T @ targets, assume_a="pos") for targets, penalty in problems
        ]
        self.size = sum(weights.size for weights in self._weights)

    def __call__(self, inputs: Floats) -> list[Floats]:
        return [(inputs - self._mean) @ weights for weights in self._weights]
