"""Chance, as a model. Each answer follows from the seed and the input alone, and so never from the batch."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hbench import Signal

if TYPE_CHECKING:
    from PIL.Image import Image

DIMENSIONS = 32


def _noise(seed: int, contents: Iterable[bytes]) -> NDArray[np.uint8]:
    digests = b"".join(hashlib.sha256(b"%d:" % seed + content).digest() for content in contents)
    return np.frombuffer(digests, np.uint8).reshape(-1, DIMENSIONS)


class RandomEncoder:
    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def encode_vibration(self, signals: Sequence[Signal]) -> NDArray[np.float32]:
        return self._vectors(signal.digest.encode() for signal in signals)

    def encode_touch(self, images: Sequence["Image"]) -> NDArray[np.float32]:
        return self._vectors(image.tobytes() for image in images)

    def encode_text(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._vectors(text.encode() for text in texts)

    def _vectors(self, contents: Iterable[bytes]) -> NDArray[np.float32]:
        return _noise(self.seed, contents).astype(np.float32) - np.float32(127.5)


class RandomClassifier:
    takes_missing = True

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(self, X: NDArray[Any], y: NDArray[np.int64]) -> None:
        self.count = int(y.max()) + 1

    def predict(self, X: NDArray[Any]) -> NDArray[np.int64]:
        draws = _noise(self.seed, (trial.tobytes() for trial in X)).view("<u8")[:, 0]
        return np.asarray(draws % self.count, np.int64)
