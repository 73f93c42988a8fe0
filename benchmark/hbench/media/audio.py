"""Audio files as mono float32 samples."""

from io import BytesIO

import numpy as np
import soundfile
from numpy.typing import ArrayLike, NDArray

from hbench.errors import HbenchError

MAX_SAMPLES = 100_000_000


def decode_audio(data: bytes, name: str) -> tuple[NDArray[np.float32], int]:
    """The samples, with channels averaged, and their rate."""
    try:
        with soundfile.SoundFile(BytesIO(data)) as file:
            if file.frames * file.channels > MAX_SAMPLES:
                raise HbenchError(
                    f"{name} has more than {MAX_SAMPLES:,} samples. Cut it into shorter signals."
                )
            channels, rate = file.read(dtype="float32", always_2d=True), file.samplerate
    except soundfile.LibsndfileError as error:
        raise HbenchError(
            f"{name} cannot be read as audio: {error.error_string} Save it as WAV or FLAC."
        ) from None
    samples: NDArray[np.float32] = channels[:, 0] if channels.shape[1] == 1 else channels.mean(axis=1)
    if not len(samples) or not np.isfinite(samples).all():
        raise HbenchError(f"{name} is empty, or has samples that are not finite. Replace it.")
    return samples, rate


def encode_wav(samples: ArrayLike, rate: int) -> bytes:
    """Float samples, unclipped. SciPy writes them, because libsndfile adds a time stamp to the bytes."""
    from scipy.io import wavfile

    buffer = BytesIO()
    wavfile.write(buffer, rate, np.asarray(samples, dtype=np.float32))
    return buffer.getvalue()
