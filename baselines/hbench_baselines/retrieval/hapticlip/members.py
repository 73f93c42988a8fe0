"""The regressions from the views of the captions to the signal space."""

import numpy as np
from scipy.linalg import solve

from hbench_baselines.retrieval.corpus import Indices
from hbench_baselines.retrieval.descriptors import Floats
from hbench_baselines.retrieval.hapticlip.text_views import Reading
from hbench_baselines.retrieval.ridge import Ridge

# Ridge penalties for a signal's place, and for its place within its group (see alignment.py).
WORD_PENALTIES = (3.0, 5.0)
# The same, as pairs: on the sentence, and on what the phrasebook says. They run from data to prior knowledge.
PENALTIES = (((3.0, 10.0), (12.0, 8.0), (60.0, 6.0)), ((4.0, 13.0), (16.0, 16.0), (80.0, 10.0)))
CATEGORY_PENALTIES = (1.0, 10.0)
WORD_DIMENSIONS = 24  # The solver's time grows with them.


class Members:
    """Learns from the captions `rows`. `targets` are the two kinds of place, and `categories` is one-hot."""

    def __init__(self, reading: Reading, rows: Indices, targets: list[Floats], categories: Floats) -> None:
        targets, categories = [target[rows] for target in targets], categories[rows]
        self._word_axes = np.linalg.eigh(targets[0].T @ targets[0])[1][:, -WORD_DIMENSIONS:]
        reduced = np.hstack([target @ self._word_axes for target in targets])
        self._words = Ridge(reading.words[rows], reduced, np.repeat(WORD_PENALTIES, self._word_axes.shape[1]))

        inputs = _dense(reading, rows)
        self._mean, self._shares = inputs.mean(axis=0), categories.mean(axis=0)
        inputs -= self._mean
        gram, widths = inputs.T @ inputs, [reading.sentence.shape[1], reading.known.shape[1]]
        self._weights = [
            solve(gram + np.diag(np.repeat(pair, widths)), products, assume_a="pos")
            for target, pairs in zip([*targets, categories], [*PENALTIES, [CATEGORY_PENALTIES]], strict=True)
            for products in [inputs.T @ target]
            for pair in pairs
        ]
        self.size = self._words.size + sum(weights.size for weights in self._weights)

    def __call__(self, reading: Reading, rows: Indices | slice = slice(None)) -> tuple[Floats, Floats]:
        """Captions x members x dimensions, and the chance that each caption is of each category."""
        from_words = np.hsplit(self._words(reading.words[rows]), len(WORD_PENALTIES))
        inputs = _dense(reading, rows) - self._mean
        *points, deviations = (inputs @ weights for weights in self._weights)
        points += [reduced @ self._word_axes.T for reduced in from_words]
        return np.stack(points, axis=1), (self._shares + deviations).clip(0, 1)


def _dense(reading: Reading, rows: Indices | slice) -> Floats:
    return np.hstack([reading.sentence[rows], reading.known[rows]])
