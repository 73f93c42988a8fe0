"""Images that are one picture: equal, rescaled or re-encoded.

All frames of one sensor look alike, so likeness alone proves nothing. A copy is far nearer to its original than
the images of other groups are, and shares its fine detail once the sensor's common background is taken away.
Two takes of one press do that too, but each has its own camera noise.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import uniform_filter
from scipy.signal import detrend

from hbench._util.progress import with_progress
from hbench.kinds.neighbours import SCORES_AT_ONCE, Copy, Likeness

Thumbnails = NDArray[np.uint8]

SIDE = 64
SCREEN_DIMENSIONS = 96
BACKGROUND_IMAGES = 500
TOLERANCE = 20.0
"""The most that a copy's thumbnail differs: the root mean square, in levels of 255."""
RIVALS = 4
NEARER = 0.5
"""A copy lies within this share of the distance to the `RIVALS`-th nearest image of any third group."""
SAME_DETAIL = 0.85
"""Presses of different objects in PhysiCLeAR, nearly blank ones included, stay below this."""
SAME_SHADING = 2.5
"""The most that a copy's coarse shading differs, in levels of 255, apart from brightness and contrast."""
FAINT_CONTACT, CLEAR_CONTACT = 1.5, 4.0
"""In levels of 255. Blank frames are alike whatever touched the sensor, so a copy is proven only from the first on,
or from the second if the two are neither equal nor of different sizes."""
PATCH = 48
NOISY = 3
"""The median size of the finest detail from which it is more than rounding."""
SAME_NOISE = 0.25


def find_copies(images: Iterable[tuple[str, Image.Image]], groups: Mapping[str, str]) -> list[Copy]:
    """Pairs of RGB images in different `groups`, sorted, with the correlation of their detail: 1 if equal."""
    names: list[str] = []
    patches: list[tuple[tuple[int, int], Thumbnails]] = []
    thumbnails = np.empty((len(groups), SIDE, SIDE), np.uint8)
    # A random projection keeps distances, here scaled to a root mean square over the pixels.
    directions = np.random.RandomState(0).randn(3 * (SIDE // 2) ** 2, SCREEN_DIMENSIONS)
    directions = (directions / np.sqrt(directions.size)).astype(np.float32)
    points = np.empty((len(groups), SCREEN_DIMENSIONS), np.float32)
    equals: dict[tuple[tuple[int, int], bytes], dict[str, str]] = {}
    for name, image in with_progress(images, "Reading images", len(groups)):
        same = equals.setdefault((image.size, hashlib.sha256(image.tobytes()).digest()), {})
        if groups[name] not in same:
            same[groups[name]] = name
            small = image.resize((SIDE, SIDE), Image.Resampling.BICUBIC)
            thumbnails[len(names)] = np.asarray(small.convert("L"))
            points[len(names)] = np.asarray(small.reduce(2), np.float32).ravel() @ directions
            left, top = (max(0, side - PATCH) // 2 for side in image.size)
            middle = image.crop((left, top, min(left + PATCH, image.width), min(top + PATCH, image.height)))
            patches.append((image.size, np.asarray(middle.convert("L"))))
            names.append(name)
    codes = np.unique([groups[name] for name in names], return_inverse=True)[1]
    background = np.median(thumbnails[: len(names) : -(-len(names) // BACKGROUND_IMAGES)], axis=0).astype(np.float32)
    found = {}
    for one, other, correlation in _near_copies(thumbnails[: len(names)], background, points[: len(names)], codes):
        is_rescaled = patches[one][0] != patches[other][0]
        if is_rescaled or not _have_own_noise(patches[one][1], patches[other][1]):
            is_proof = _contact(thumbnails[one], background) > (FAINT_CONTACT if is_rescaled else CLEAR_CONTACT)
            likeness = Likeness(correlation, f"their fine detail correlates at {correlation:.3f}", is_proof)
            found[min(names[one], names[other]), max(names[one], names[other])] = likeness
    places = {name: place for place, name in enumerate(names)}
    for first, *others in (sorted(same.values()) for same in equals.values() if len(same) > 1):
        is_proof = _contact(thumbnails[places[first]], background) > FAINT_CONTACT
        found |= {(first, other): Likeness(1.0, "equal pixels", is_proof) for other in others}
    return sorted((*pair, likeness) for pair, likeness in found.items())


def _near_copies(
    thumbnails: Thumbnails, background: NDArray[np.float32], points: NDArray[np.float32], groups: NDArray[np.intp]
) -> Iterator[tuple[int, int, float]]:
    for one, other in _candidates(points - points.mean(axis=0), groups):
        grey = thumbnails[[one, other]] - background
        detail = (grey - uniform_filter(grey, (1, 5, 5))).reshape(2, -1)
        scale = np.linalg.norm(detail, axis=1).prod()
        # Both would also share the background's own detail, reversed, if neither had any of its own.
        if np.ptp(thumbnails[[one, other]], axis=(1, 2)).all() and scale > 0:
            correlation = float(detail[0] @ detail[1] / scale)
            if correlation >= SAME_DETAIL and _shading_apart(thumbnails[[one, other]]) <= SAME_SHADING:
                yield one, other, min(correlation, 1.0)


def _contact(thumbnail: Thumbnails, background: NDArray[np.float32]) -> float:
    """How far a frame is from blank, as a standard deviation. Another light is a plane, and no contact."""
    return float(min(detrend(detrend(grey, axis=0)).std() for grey in (thumbnail - background, thumbnail * 1.0)))


def _shading_apart(pair: Thumbnails) -> float:
    """Rescaling and encoding keep the mean of each region. Another force or place of a press does not."""
    means = pair.reshape(2, 8, SIDE // 8, 8, SIDE // 8).mean(axis=(2, 4)).reshape(2, -1)
    one, other = means - means.mean(axis=1, keepdims=True)
    return float((other - one * (one @ other) / (one @ one or 1)).std())


def _have_own_noise(one: Thumbnails, other: Thumbnails) -> bool:
    """Both are as noisy, and not in the same way. Encoding either keeps the noise or smooths it away."""
    if min(one.shape) < PATCH // 2:
        return False
    fine = np.diff(np.diff(np.array([one, other], np.float32), 2, axis=1), 2, axis=2).reshape(2, -1)
    least, most = np.sort(np.median(np.abs(fine), axis=1))
    quiet = fine[:, (np.abs(fine) <= 4 * most).all(axis=0)]  # Edges are the same in both.
    shared = quiet[0] @ quiet[1] / (np.linalg.norm(quiet, axis=1).prod() or 1)
    return bool(least >= max(NOISY, most / 1.5) and shared < SAME_NOISE)


def _candidates(points: NDArray[np.float32], groups: NDArray[np.intp]) -> Iterator[tuple[int, int]]:
    squares = np.square(points).sum(axis=1)
    step = max(1, SCORES_AT_ONCE // len(points))
    for start in with_progress(range(0, len(points), step), "Comparing images"):
        block = points[start : start + step] @ (-2 * points.T)
        block += squares
        for one, squared in enumerate(block, start):
            squared[groups == groups[one]] = np.inf
            other = int(squared.argmin())
            if (nearest := squared[other] + squares[one]) > TOLERANCE**2:
                continue
            rivals = squared[(groups != groups[other]) & (groups != groups[one])]
            place = min(RIVALS, len(rivals)) - 1
            if place < 0 or nearest <= NEARER**2 * (np.partition(rivals, place)[place] + squares[one]):
                yield one, other
