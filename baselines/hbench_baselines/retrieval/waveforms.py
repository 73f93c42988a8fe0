"""Reading and resampling signals."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

from hbench import Signal


def read_once(signal: Signal) -> NDArray[np.float32]:
    """The samples, without leaving them on the signal: HapticCap's 2,736 signals would hold 4.8 GB."""
    samples = signal.samples
    vars(signal).pop("samples", None)  # Another thread may have let them go.
    return samples


def resample(samples: NDArray[np.float32], rate: float, target: float) -> NDArray[np.float32]:
    # The filter grows with the terms of the ratio. Rounding it changes the pitch by less than 0.1%.
    ratio = Fraction(min(target, rate) / max(target, rate)).limit_denominator(1000) or Fraction(1, 1000)
    up, down = (ratio if target <= rate else 1 / ratio).as_integer_ratio()
    return np.asarray(resample_poly(samples, up, down), dtype=np.float32)
