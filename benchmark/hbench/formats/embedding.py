"""Plots, images and sound as data addresses, so that a page needs no other file."""

from base64 import b64encode
from io import BytesIO

import numpy as np
import soundfile
from numpy.typing import NDArray
from PIL.Image import Image

from hbench.formats.plots import Panel, Plot

THUMBNAIL = (192, 192)
PLAYBACK_RATE = 8000
"""The lowest that every browser plays. Skin feels little above 1 kHz."""


def panel_address(panel: Panel) -> str:
    return _address("image/svg+xml", Plot("", [panel]).render("svg"))


def thumbnail_address(image: Image) -> str:
    image.thumbnail(THUMBNAIL)
    buffer = BytesIO()
    image.save(buffer, "WEBP", quality=82, method=2)
    return _address("image/webp", buffer.getvalue())


def sound_address(samples: NDArray[np.float32]) -> str:
    """Of samples within -1 to 1, at PLAYBACK_RATE. As MP3, ten seconds take about 20 kB."""
    buffer = BytesIO()
    soundfile.write(buffer, samples, PLAYBACK_RATE, format="MP3", bitrate_mode="CONSTANT", compression_level=0.85)
    return _address("audio/mpeg", buffer.getvalue())


def _address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
