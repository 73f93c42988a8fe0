"""Eight copies of each training signal, stretched, amplified and with noise (section 3.1).

The paper names the three operations but not their ranges, so these are ours.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hbench import Signal, VibrationPair
from hbench_baselines.feature_cache import digest_of
from hbench_baselines.retrieval.waveforms import read_once, resample

# Duration and amplitude as factors; noise as a share of the signal's root mean square.
COPIES = (
    (0.9, 1.0, 0.0),
    (1.1, 1.0, 0.0),
    (1.0, 0.85, 0.0),
    (1.0, 1.0, 0.03),
    (0.95, 1.15, 0.0),
    (1.05, 1.0, 0.03),
    (1.0, 1.15, 0.03),
    (1.1, 0.85, 0.03),
)


def augmented(pairs: Sequence[VibrationPair]) -> list[VibrationPair]:
    """The pairs, and each again with every copy of its signal, unless the task has copies of that one."""
    signals: dict[str, dict[str, Signal]] = defaultdict(dict)
    for pair in pairs:
        signals[pair.item][pair.signal.digest] = pair.signal
    code = digest_of(Path(__file__))
    copies = {
        item: [_copy(signal, recipe, code) for signal in known.values() for recipe in COPIES]
        for item, known in signals.items()
        if len(known) == 1
    }
    return [*pairs, *(replace(pair, signal=copy) for pair in pairs for copy in copies.get(pair.item, ()))]


def _copy(signal: Signal, recipe: tuple[float, float, float], code: str) -> Signal:
    # The noise follows from the signal and not from the run's seed, so all runs share the frozen outputs.
    digest = digest_of(signal.digest, str(recipe), code)
    return Signal(partial(_samples, signal, *recipe, int(digest, 16)), signal.rate, digest)


def _samples(signal: Signal, stretch: float, gain: float, noise: float, seed: int) -> NDArray[np.float32]:
    samples = resample(read_once(signal), 1, stretch) * np.float32(gain)
    level = noise * np.sqrt(np.mean(np.square(samples)))
    return np.asarray(samples + level * np.random.default_rng(seed).standard_normal(len(samples)), np.float32)
