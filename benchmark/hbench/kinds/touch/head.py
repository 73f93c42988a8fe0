"""The standard head on `encode_touch`: a logistic regression for each track."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL.Image import Image
from xxhash import xxh3_128_hexdigest

from hbench.kinds.encoding import Vectors
from hbench.kinds.frozen import Head
from hbench.kinds.heads import Standardiser, inner_folds
from hbench.kinds.logistic import fitted_logistic
from hbench.kinds.touch.images import IMAGE_BATCH, StoredImage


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
            self._classifiers[track] = fitted_logistic(points[rows], classes, folds)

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
