"""Several views of a signal, side by side in one space."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from hbench import Signal
from hbench_baselines.retrieval.descriptors import Floats, describe_all
from hbench_baselines.retrieval.scales import levels
from hbench_baselines.retrieval.signal_space import OUTLIER, SignalSpace
from hbench_baselines.retrieval.texture import courses_and_textures

DIMENSIONS = (4, 12, 32)  # Of the course, the texture and the likeness to training signals.
SHRINKAGE = 0.05  # Added to each variance before whitening, as a share of their sum.
LANDMARKS = 300
# Ranks from 0 to 1 lie a sixth apart in the square, so two unrelated signals have a likeness of exp(-1.5).
SHARPNESS = 1.5 * 6


class Measures(NamedTuple):
    descriptors: Floats
    course: Floats
    texture: Floats

    @classmethod
    def of(cls, signals: Sequence[Signal]) -> Self:
        return cls(describe_all(signals), *courses_and_textures(signals))


class SignalViews:
    """Each row of `metrics` is one way to weigh the dimensions. The last dimensions are the levels on the scales."""

    def __init__(self, measures: Measures, seed: int) -> None:
        everything = np.hstack(measures)
        count, width = everything.shape
        self._classic = SignalSpace(measures.descriptors)
        self._likeness = make_pipeline(
            QuantileTransformer(n_quantiles=min(count, 100), subsample=None),
            Nystroem(gamma=SHARPNESS / width, n_components=min(count, LANDMARKS), random_state=seed),
        ).fit(everything)
        self._mean, self._spread = everything.mean(axis=0), everything.std(axis=0) + 0.01
        self._axes, variances = [], []
        for view, dimensions in zip(self._views(measures), DIMENSIONS, strict=True):
            _, lengths, directions = np.linalg.svd(view - view.mean(axis=0), full_matrices=False)
            self._axes.append(directions[:dimensions].T)
            variances.append(lengths[:dimensions] ** 2 / count)
        variances.append(levels(measures.descriptors).var(axis=0))
        metrics = [1 / (each + SHRINKAGE * each.sum() + 1e-6) for each in variances]
        joined = block_diag(self._classic.metrics, *metrics)
        # On these scales the views count alike, so their leading directions are not one view's.
        self._gains = np.sqrt(joined.max(axis=0))
        self.metrics: Floats = joined / self._gains**2
        self._centre: Floats | float = 0.0
        self._centre = self(measures).mean(axis=0)

    def __call__(self, measures: Measures) -> Floats:
        reduced = [view @ axes for view, axes in zip(self._views(measures), self._axes, strict=True)]
        points = np.hstack([self._classic(measures.descriptors), *reduced, levels(measures.descriptors)])
        return np.asarray(points * self._gains - self._centre)

    def _views(self, measures: Measures) -> list[Floats]:
        everything = np.hstack(measures)
        standard = ((everything - self._mean) / self._spread).clip(-OUTLIER, OUTLIER)
        _, course, texture = np.hsplit(standard, np.cumsum([part.shape[1] for part in measures[:-1]]))
        return [course, texture, self._likeness.transform(everything)]
