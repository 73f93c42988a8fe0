"""Trials as a network sees them: on its device, and standardised one batch at a time."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hbench_baselines.eeg.waveforms import channel_statistics


@dataclass(frozen=True)
class Scaling:
    """Columns with a row for each channel. `spread` is the standard deviation after scaling."""

    mean: Tensor
    gain: Tensor
    spread: Tensor

    @classmethod
    def of(cls, X: NDArray[Any], standardize: bool, device: torch.device) -> "Scaling":
        mean, deviation = channel_statistics(X)
        gain = np.ones_like(mean)
        if standardize:
            # A flat channel, such as the reference, is centred but not scaled.
            np.divide(1, deviation, out=gain, where=deviation > 1e-12 * np.abs(mean))
        columns = (mean * standardize, gain, deviation * gain)
        return cls(*(torch.tensor(column[:, None], dtype=torch.float32, device=device) for column in columns))


class Trials:
    def __init__(self, X: NDArray[Any], scaling: Scaling) -> None:
        """On the CPU this shares the memory of X, and never writes to it. A GPU gets one copy."""
        if min(X.strides) < 0:
            X = X.copy()  # torch has no reversed views.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The given NumPy array is not writable")
            self.waveforms = torch.from_numpy(X).to(scaling.mean.device)
        self.scaling = scaling

    def clean(self, rows: Tensor) -> Tensor:
        return self.waveforms.index_select(0, rows).float().sub_(self.scaling.mean).mul_(self.scaling.gain)

    def noisy(self, rows: Tensor, is_copy: Tensor, noise: float) -> Tensor:
        """With Gaussian noise, `noise` times each channel's deviation, on the rows that are copies."""
        batch, deviation = self.clean(rows), noise * self.scaling.spread
        if not batch.is_cpu:  # A CUDA graph needs the same shapes at every step.
            return batch.addcmul_(torch.randn_like(batch), is_copy[:, None, None] * deviation)
        for position in is_copy.nonzero().flatten().tolist():
            batch[position].addcmul_(torch.randn_like(batch[position]), deviation)
        return batch


def validation_trials(
    labels: NDArray[Any], groups: NDArray[Any] | None, fraction: float, seed: int
) -> NDArray[np.bool_]:
    """Mark whole subjects for validation, but never one whose loss would leave a class untrained."""
    held_out = np.zeros(len(labels), dtype=bool)
    if groups is None or fraction == 0:
        return held_out
    subjects = np.unique(groups)
    wanted = max(1, round(fraction * len(subjects)))
    classes = len(np.unique(labels))
    for subject in np.random.default_rng(seed).permutation(subjects):
        candidate = held_out | (groups == subject)
        if wanted and len(np.unique(labels[~candidate])) == classes:
            held_out, wanted = candidate, wanted - 1
    return held_out
