"""Everything that a retrieval or touch model is given. No id, file name or test label is among it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from PIL.Image import Image


class Signal:
    """A vibration: mono float32 `samples` at `rate` hertz, decoded when first asked for.

    `digest` identifies the content, so it serves as the key of a feature cache without any decoding.
    """

    def __init__(self, load: Callable[[], NDArray[np.float32]], rate: int, digest: str) -> None:
        self._load = load
        self.rate = rate
        self.digest = digest

    @classmethod
    def of(cls, samples: ArrayLike, rate: int) -> Signal:
        """A signal from samples that are already in memory."""
        array = np.array(samples, dtype=np.float32)
        return cls(array.view, rate, hashlib.sha256(b"%d:" % rate + array.tobytes()).hexdigest())

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Signal:
        """An audio file, as a model gets it."""
        from hbench.formats.audio import decode_audio

        return cls.of(*decode_audio(Path(path).read_bytes(), str(path)))

    @cached_property
    def samples(self) -> NDArray[np.float32]:
        """The waveform, as mono float32."""
        return self._load()

    def __reduce__(self) -> tuple[object, ...]:
        # A copy, as sent to a data loader's worker, must not drag the open data files along.
        return Signal, (self.samples.view, self.rate, self.digest)


@dataclass(frozen=True)
class VibrationPair:
    """One caption of one signal. Augmented copies share an `item`; signals that share raters, a `group`."""

    signal: Signal
    text: str
    category: str
    item: str
    group: str


@dataclass(frozen=True)
class TouchPair:
    """A tactile image and its description. Images of one physical object share an `item`.

    Images are decoded at each access, so that a training set of any size fits in memory.
    """

    load_image: Callable[[], Image] = field(repr=False)
    text: str
    item: str
    load_vision: Callable[[], Image] | None = field(default=None, repr=False)

    @property
    def image(self) -> Image:
        """The tactile image, in 8-bit RGB."""
        return self.load_image()

    @property
    def vision(self) -> Image | None:
        """The camera's view of the same touch, where the task has one."""
        return self.load_vision() if self.load_vision else None
