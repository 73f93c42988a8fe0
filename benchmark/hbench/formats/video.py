"""Frames of videos, numbered from 0. A video that was cut short gives the frames that it has."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from PIL.Image import Image, fromarray

from hbench._util.errors import HbenchError


def frames(path: Path) -> Iterator[Image]:
    return map(_image, _decode(path))


def frames_at(path: Path, indices: Iterable[int]) -> list[Image]:
    """The frames with these numbers, in the order asked for. Decoding stops at the last of them."""
    indices = list(indices)
    found = dict(numbered_frames(path, indices))
    return [found[index] for index in indices]


def numbered_frames(path: Path, indices: Iterable[int]) -> Iterator[tuple[int, Image]]:
    """Like `frames_at`, for more frames than fit in memory: each once, with its number, in playing order."""
    wanted = set(indices)
    if not wanted:
        return
    for index, frame in enumerate(_decode(path)):
        if index in wanted:
            wanted.remove(index)
            yield index, _image(frame)
            if not wanted:
                return
    raise HbenchError(
        f"The video {path} has no frame {min(wanted)}: its frames are 0 to {index}. "
        "If it was cut short, copy or download it again."
    )


def frame_rate(path: Path) -> float:
    """Frames per second."""
    with _open(path) as container:
        stream = container.streams.video[0]
        if not (rate := stream.average_rate or stream.guessed_rate):
            raise _unreadable(path, "it states no frame rate")
        return float(rate)


def peak_frame(path: Path) -> int:
    """The moment of firmest contact, by the TLV paper's rule: the frame that differs most from the first.

    The difference is the sum of absolute RGB differences. The earliest of equal frames wins.
    """
    pixels = (frame.to_ndarray(format="rgb24") for frame in _decode(path))
    first = next(pixels).astype(np.int16)
    return int(np.argmax([0, *(np.abs(later - first).sum() for later in pixels)]))


def _decode(path: Path) -> Iterator[av.VideoFrame]:
    """At least one frame, all of one size."""
    count = 0
    with _open(path) as container:
        stream = container.streams.video[0]
        width, height = stream.codec_context.width, stream.codec_context.height
        try:
            for frame in container.decode(stream):
                count += 1
                yield frame.reformat(width, height)
        except av.InvalidDataError:
            # The last packet of a cut file is incomplete, and the decoder may still hold whole frames.
            for frame in stream.decode(None):
                count += 1
                yield frame.reformat(width, height)
    if not count:
        raise _unreadable(path, "it has no whole frame")


@contextmanager
def _open(path: Path) -> Iterator[InputContainer]:
    try:
        # FFmpeg would take a name with a colon for an address, so it gets the open file.
        with Path(path).open("rb") as file, av.open(file, "r") as container:
            if not container.streams.video:
                raise _unreadable(path, "it has no picture")
            yield container
    except (av.FFmpegError, OSError) as error:
        raise _unreadable(path, error.strerror or str(error)) from error


def _image(frame: av.VideoFrame) -> Image:
    return fromarray(frame.to_ndarray(format="rgb24"))


def _unreadable(path: Path, reason: str) -> HbenchError:
    return HbenchError(f"The video {path} cannot be read: {reason}. Check the path, or copy or download it again.")
