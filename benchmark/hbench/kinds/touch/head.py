"""The standard head on `encode_touch`: for each track, a logistic regression in which all classes weigh the same."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from xxhash import xxh3_128_hexdigest

from hbench.kinds.encoding import Vectors
from hbench.kinds.frozen import Head
from hbench.kinds.heads import Rows, Standardiser, inner_folds
from hbench.kinds.touch.images import IMAGE_BATCH, StoredImage

PENALTIES = np.logspace(2, -3, 11)
MOST_STEPS = 200


class TouchHead(Head):
    def fit_labels(
        self, images: Sequence[Image | StoredImage], labels: Mapping[str, Sequence[str | None]], items: Sequence[str]
    ) -> None:
        features = self._features(images)
        self._standard = Standardiser(features)
        points, self._classifiers = self._standard(features), {}
        for track, names in labels.items():
            rows = [row for row, name in enumerate(names) if name is not None]
            classes, folds = np.array([names[row] for row in rows]), inner_folds([items[row] for row in rows])
            with warnings.catch_warnings():
                # The limit on the steps is part of the standard.
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                self._classifiers[track] = _fitted(points[rows], classes, folds)

    def classify(self, images: Sequence[Image | StoredImage]) -> dict[str, list[str]]:
        points = self._standard(self._features(images))
        return {track: classifier.predict(points).tolist() for track, classifier in self._classifiers.items()}

    def _features(self, images: Sequence[Image | StoredImage]) -> Vectors:
        def pixels(place: int) -> Image:
            return image.load() if isinstance(image := images[place], StoredImage) else image.convert("RGB")

        return self.features(list(map(_content, images)), pixels, IMAGE_BATCH)


def _content(image: Image | StoredImage) -> object:
    if isinstance(image, StoredImage):
        return image.digest
    return image.size, xxh3_128_hexdigest(image.convert("RGB").tobytes())


def _fitted(points: Vectors, classes: NDArray[Any], folds: list[tuple[Rows, Rows]]) -> Any:
    if len(set(classes)) < 2:
        return DummyClassifier().fit(points, classes)
    return _logistic().set_params(C=1 / _penalty(points, classes, folds)).fit(points, classes)


def _penalty(points: Vectors, classes: NDArray[Any], folds: list[tuple[Rows, Rows]]) -> float:
    """It is lowered for as long as the loss on held-out items falls. A class that a fold never saw tells nothing."""
    _, numbers, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    seen = ((known, held[np.isin(numbers[held], numbers[known])]) for known, held in folds)
    trials = [(_logistic(), known, held) for known, held in seen if len(held) and np.ptp(numbers[known])]
    best, least = 1.0, np.inf
    for penalty in PENALTIES if trials else ():
        loss = 0.0
        for model, known, held in trials:
            shares = model.set_params(C=1 / penalty).fit(points[known], numbers[known]).predict_proba(points[held])
            right = shares[np.arange(len(held)), model.classes_.searchsorted(numbers[held])]
            loss -= np.log(np.maximum(right, 1e-12)) @ (1 / sizes[numbers[held]])
        if loss >= least:
            break
        best, least = float(penalty), loss
    return best


def _logistic() -> Any:
    return LogisticRegression(class_weight="balanced", max_iter=MOST_STEPS, warm_start=True)
