"""Scales on which a vibration can be put into words, measured from its descriptors."""

from collections.abc import Callable, Mapping

import numpy as np

from hbench_baselines.retrieval.descriptors import NAMES, Floats

# Each is 0 in the middle, and about -1 and 1 where the words at its ends fit.
SCALES: dict[str, Callable[[Mapping[str, Floats]], Floats]] = {
    "weak to strong": lambda d: (d["strength.while_on"] - 0.42) / 0.2,  # A sine at full scale has 0.84.
    # Only what repeats has a pace.
    "slow to fast": lambda d: (d["rhythm.rate_10"] - np.log(3)) * (d["rhythm.periodicity"] / 0.6).clip(0, 1) ** 2,
    "separate to continuous": lambda d: 2 * (d["strength.above_0.05"] + d["strength.above_0.3"] - 1),
    "irregular to regular": lambda d: (d["rhythm.periodicity"] - 0.5) / 0.6,
    "deep to high": lambda d: (d["pitch.centre"] - np.log2(1.5)) / 2,  # Octaves from 150 Hz.
    "abrupt to swelling": lambda d: (np.minimum(d["shape.rising"], d["shape.falling"]) - 0.12) / 0.2,
    "smooth to rough": lambda d: (np.hypot(d["modulation.16Hz"], d["modulation.32Hz"]) - 0.3) / 0.5,
}


def levels(descriptors: Floats) -> Floats:
    """Each signal's place on the scales, from -1 to 1."""
    named = dict(zip(NAMES, descriptors.T, strict=True))
    return np.tanh(np.column_stack([measure(named) for measure in SCALES.values()]))
