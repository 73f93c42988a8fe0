"""Audio files as mono float32 samples."""

import re
from io import BytesIO

import numpy as np
import soundfile
from numpy.typing import ArrayLike, NDArray

from hbench._util.errors import HbenchError

MAX_SAMPLES = 100_000_000
MAX_RATE = 1_000_000
MAX_SECONDS = 3600
STREAMED_BYTES = 2_000_000_000
"""A recorder that cannot know the length in advance declares at least this much."""
UNKNOWN_LENGTH = 2**63 - 1
BLOCK = 65_536
CANCELLED = 0.4
"""The power of the channels' sum, as a share of the sum of their powers. Unrelated channels have 1."""


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """soundfile seeks after each read, which fails at the end of a file that does not state its length."""
        return self.frames != UNKNOWN_LENGTH and bool(super().seekable())


def decode_audio(data: bytes, name: str) -> tuple[NDArray[np.float32], int]:
    """The samples, with channels averaged, and their rate."""
    try:
        with _Stream(BytesIO(data)) as file:
            # libsndfile reads what there is of a WAV file that was cut short, and says so only in its log.
            sizes = re.search(r"^data\s*: (\d+) \(should be (\d+)\)", file.extra_info, re.MULTILINE)
            if sizes and int(sizes[2]) + 1 < int(sizes[1]) < STREAMED_BYTES:
                raise HbenchError(f"{name} is cut short: it has {sizes[2]} of {sizes[1]} bytes. Copy it again.")
            channels, rate = _channels(file, name), file.samplerate
    except soundfile.LibsndfileError as error:
        raise HbenchError(f"{name} cannot be read as audio: {error.error_string} Save it as WAV or FLAC.") from None
    if not len(channels) or not np.isfinite(channels).all():
        raise HbenchError(f"{name} is empty, or has samples that are not finite. Replace it.")
    if channels.shape[1] == 1:
        return channels[:, 0], rate
    samples: NDArray[np.float32] = channels.mean(axis=1, dtype=np.float64).astype(np.float32)
    powers = sum(channel.var(dtype=np.float64) for channel in channels.T)
    if samples.var(dtype=np.float64) * channels.shape[1] ** 2 < CANCELLED * powers:
        raise HbenchError(
            f"The channels of {name} cancel out when they are averaged, as when one lead is reversed. Save one of "
            "them alone."
        )
    return samples, rate


def _channels(file: _Stream, name: str) -> NDArray[np.float32]:
    """An encoder that writes to a pipe cannot state the length, so such a file is measured as it is read."""
    if file.frames != UNKNOWN_LENGTH:
        check_length(file.frames, file.channels, file.samplerate, name)
        return np.asarray(file.read(dtype="float32", always_2d=True))
    blocks: list[NDArray[np.float32]] = []
    while not blocks or len(blocks[-1]) == BLOCK:
        blocks.append(file.read(BLOCK, dtype="float32", always_2d=True))
        check_length(BLOCK * (len(blocks) - 1) + len(blocks[-1]), file.channels, file.samplerate, name)
    return np.concatenate(blocks)


def check_length(frames: int, channels: int, rate: int, name: str) -> None:
    if rate > MAX_RATE:
        raise HbenchError(f"{name} has a rate of {rate:,} Hz, and the limit is {MAX_RATE:,}. Resample it.")
    if frames * channels > MAX_SAMPLES or frames > MAX_SECONDS * rate:
        raise HbenchError(
            f"{name} has more than {MAX_SAMPLES:,} samples or lasts over {MAX_SECONDS:,} s. Cut it into shorter "
            "signals."
        )


def encode_wav(samples: ArrayLike, rate: int) -> bytes:
    """A WAV file of float samples, unclipped. SciPy writes it, because libsndfile adds a time stamp to the bytes."""
    from scipy.io import wavfile

    buffer = BytesIO()
    wavfile.write(buffer, rate, np.asarray(samples, dtype=np.float32))
    return buffer.getvalue()
