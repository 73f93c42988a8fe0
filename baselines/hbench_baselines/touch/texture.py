"""Statistics of a tactile image's relief, scale by scale."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling
from scipy.ndimage import gaussian_filter

from hbench_baselines.feature_cache import cached_features, digest_of, image_digest

SIDE = 192
OCTAVES = 5
DIRECTIONS = 8
PERCENTILES = (25, 50, 75, 90, 99)
FLOOR = 0.01
"""Grey levels added before a logarithm, for an image without any relief."""

Pixels = NDArray[np.float32]


def bands(image: Image) -> list[Pixels]:
    """A Laplacian pyramid, finest first, each 3 x rows x columns. The sensor's uneven lighting is coarser than all."""
    resized = image.convert("RGB").resize((SIDE, SIDE), Resampling.BICUBIC)
    level = np.ascontiguousarray(np.asarray(resized, dtype=np.float32).transpose(2, 0, 1))
    pyramid = []
    for _ in range(OCTAVES):
        blurred = gaussian_filter(level, (0, 1, 1), truncate=2.0, mode="nearest")
        pyramid.append((level - blurred)[:, 1:-1, 1:-1])
        level = blurred[:, ::2, ::2]
    return pyramid


def describe_all(images: Sequence[Image]) -> NDArray[np.float64]:
    """One row an image, from the feature cache where it is there."""
    digests = [image_digest(image) for image in images]
    rows = cached_features(digest_of(Path(__file__)), images, digests, lambda missing: map(texture_features, missing))
    return np.stack(rows)


def texture_features(image: Image) -> NDArray[np.float64]:
    """For each octave: how strong the relief is, how evenly it is spread, and which way it runs."""
    return np.concatenate([part for band in bands(image) for part in (_strength(band), _directions(band))])


def log_strength(band: Pixels) -> float:
    return float(np.log(np.sqrt(np.mean(band**2)) + FLOOR))


def _strength(band: Pixels) -> NDArray[np.float64]:
    # A GelSight shows slope as colour, so relief that is absent from the grey image counts too.
    grey = band.mean(0)
    features = []
    for magnitude in (np.abs(grey), np.sqrt(np.mean((band - grey) ** 2, axis=0))):
        levels = np.log(np.percentile(magnitude, PERCENTILES) + FLOOR)
        features += [levels, np.diff(levels), [log_strength(magnitude)]]
    return np.concatenate(features)


def _directions(band: Pixels) -> NDArray[np.float64]:
    down, across = np.gradient(band, axis=(1, 2))
    # The structure tensor, summed over the colours, in its double-angle form.
    cosine, sine = (across**2 - down**2).sum(0), 2 * (across * down).sum(0)
    bins = np.rint(np.arctan2(sine, cosine) * DIRECTIONS / (2 * np.pi)).astype(int) % DIRECTIONS
    energy = np.bincount(bins.ravel(), np.hypot(cosine, sine).ravel(), DIRECTIONS) + FLOOR
    shares = energy / energy.sum()
    return np.append(shares, shares.max())
