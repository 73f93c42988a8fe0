"""Images, as a person sees them in a viewer."""

import struct
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from hbench.errors import HbenchError

MAX_PIXELS = 50_000_000
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "PPM")
DAMAGED = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, ArithmeticError, struct.error)
"""What Pillow's decoders raise."""


def decode_image(data: bytes, name: str) -> Image.Image:
    """8-bit RGB, turned upright, with transparency laid on white."""
    try:
        image: Image.Image = Image.open(BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            image = _eight_bit(image, name)
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        plain = image.convert("RGB")
    except Image.DecompressionBombError:
        raise HbenchError(f"The image {name} has more than {MAX_PIXELS:,} pixels. Scale it down.") from None
    except UnidentifiedImageError:
        raise HbenchError(f"{name} is not an image of a known format ({', '.join(FORMATS)}). Replace it.") from None
    except DAMAGED as error:
        raise HbenchError(f"The image {name} is damaged ({error}). Replace it.") from None
    # Metadata could carry a file name or a label to the model.
    plain.info.clear()
    return plain


def _eight_bit(image: Image.Image, name: str) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit image white."""
    pixels = np.asarray(image)
    white = 1.0 if image.mode == "F" else 65535.0
    if not (pixels.min() >= 0 and pixels.max() <= white):
        raise HbenchError(f"The image {name} has values outside 0 to {white:g}. Save it with 8 or 16 bits.")
    return Image.fromarray(np.rint(pixels * (255 / white)).astype(np.uint8))


def encode_png(image: Image.Image) -> bytes:
    buffer = BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()
