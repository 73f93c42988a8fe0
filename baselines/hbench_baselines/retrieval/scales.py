"""Scales on which a vibration can be put into words. A language model wrote the phrases; no caption is among them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from hbench_baselines.retrieval.descriptors import NAMES, Floats


class Scale(NamedTuple):
    """The phrases of each end, parted by semicolons."""

    low: str
    high: str
    measure: Callable[[Mapping[str, Floats]], Floats]
    """From the descriptors: 0 in the middle, and about -1 and 1 where the ends' phrases fit."""

    @property
    def ends(self) -> list[list[str]]:
        return [self.low.split("; "), self.high.split("; ")]


SCALES = (
    Scale(
        "a weak, faint vibration; soft, gentle and subtle; light, barely noticeable; calm and relaxed",
        "a strong, intense vibration; heavy, powerful and violent; hard, loud and aggressive; alarmed and angry",
        lambda d: (d["strength.while_on"] - 0.42) / 0.2,  # A sine at full scale has 0.84.
    ),
    Scale(
        "slow pulses; a slow, leisurely beat; sleepy and bored; slow footsteps",
        "fast, rapid pulses; a quick, hurried beat; urgent and excited; rapid fire",
        # Only what repeats has a pace.
        lambda d: (d["rhythm.rate_10"] - np.log(3)) * (d["rhythm.periodicity"] / 0.6).clip(0, 1) ** 2,
    ),
    Scale(
        "short separate taps with pauses; a single brief hit; knocking, ticking or clicking; on and off",
        "a long, continuous vibration; constant and never stopping; an engine or a machine running; a steady hum",
        lambda d: 2 * (d["strength.above_0.05"] + d["strength.above_0.3"] - 1),
    ),
    Scale(
        "an irregular, random vibration; chaotic and unpredictable; confused; changing all the time",
        "a regular, repeating rhythm; a steady, even beat; like a heartbeat or a clock; the same pattern again",
        lambda d: (d["rhythm.periodicity"] - 0.5) / 0.6,
    ),
    Scale(
        "a deep, low rumble; low-pitched thumping; dull and heavy bass",
        "a high-pitched buzz; tingling and electric; a sharp, thin whine, like an insect",
        lambda d: (d["pitch.centre"] - np.log2(1.5)) / 2,  # Octaves from 150 Hz.
    ),
    Scale(
        "sharp, abrupt hits; sudden jolts; choppy and jerky",
        "smooth waves that swell and fade; gradually rising and falling; flowing, like breathing",
        lambda d: (np.minimum(d["shape.rising"], d["shape.falling"]) - 0.12) / 0.2,
    ),
    Scale(
        "a smooth, clean vibration; even and silky",
        "a rough, gritty vibration; rattling, scratching and bumpy",
        lambda d: (np.hypot(d["modulation.16Hz"], d["modulation.32Hz"]) - 0.3) / 0.5,
    ),
)


def levels(descriptors: Floats) -> Floats:
    """Each signal's place on the scales, from -1 to 1."""
    named = dict(zip(NAMES, descriptors.T, strict=True))
    return np.tanh(np.column_stack([scale.measure(named) for scale in SCALES]))
