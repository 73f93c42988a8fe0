"""Images, as a person sees them in a viewer."""

import struct
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from hbench._util.errors import HbenchError

MAX_PIXELS = 50_000_000
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "PPM")
DAMAGED = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, ArithmeticError, struct.error)
"""What Pillow's decoders raise."""
SUBFILE_TYPE, BITS, PHOTOMETRIC, MP_ENTRIES = 254, 258, 262, 0xB002
PREVIEW_OR_MASK = 0b101


def read_image(path: str | PathLike[str]) -> Image.Image:
    """An image file, as a model gets it."""
    return decode_image(Path(path).read_bytes(), str(path))


def decode_image(data: bytes, name: str) -> Image.Image:
    """8-bit RGB, turned upright, with transparency laid on white."""
    try:
        image: Image.Image = Image.open(BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if _has_more_pictures(image, data):
            raise HbenchError(f"The image {name} has several pages or frames. Save each one as a file of its own.")
        tags = dict(getattr(image, "tag_v2", {}))
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            image = _eight_bit(image, tags, name)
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


def _has_more_pictures(image: Any, data: bytes) -> bool:
    """The preview that a camera or a scanner adds is no further picture."""
    if image.format == "MPO":
        return any("Multi-Frame" in entry["Attribute"]["MPType"] for entry in image.mpinfo[MP_ENTRIES])
    if image.format == "PPM":
        return data.count(data[: image.tile[0].offset]) > 1
    if image.format == "TIFF" and image.is_animated:
        pages = ImageSequence.Iterator(Image.open(BytesIO(data), formats=["TIFF"]))
        return any(page.tell() and not page.getexif().get(SUBFILE_TYPE, 0) & PREVIEW_OR_MASK for page in pages)
    return bool(getattr(image, "is_animated", False))


def _eight_bit(image: Image.Image, tags: dict[int, Any], name: str) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit image white. `tags` are a TIFF's."""
    pixels = np.asarray(image)
    white = 1.0 if image.mode == "F" else 2.0 ** min(16, *tags.get(BITS, [16])) - 1
    if not (pixels.min() >= 0 and pixels.max() <= white):
        raise HbenchError(f"The image {name} has values outside 0 to {white:g}. Save it with 8 or 16 bits.")
    grey = np.rint(pixels * (255 / white)).astype(np.uint8)
    if tags.get(PHOTOMETRIC) == 0:  # Zero is white.
        grey = 255 - grey
    if "transparency" in image.info:
        grey[pixels == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def encode_png(image: Image.Image) -> bytes:
    """The image as the bytes of a PNG file."""
    buffer = BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()
