"""NumPy's .npy format, with the header checked before any memory is set aside. Nothing is unpickled."""

import math
import tokenize
import warnings
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hbench._util.errors import HbenchError

DAMAGED = (ValueError, TypeError, SyntaxError, EOFError, OverflowError, tokenize.TokenError)


class Header(NamedTuple):
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype[Any]
    length: int


def read_header(file: IO[bytes], name: str, size: int) -> Header:
    """`size` is the file's length in bytes."""
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first = np.lib.format.read_magic(file) == (1, 0)
            header = np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0
            shape, is_fortran, dtype = header(file)
    except DAMAGED:
        raise HbenchError(f"{name} is not a NumPy array, or is damaged. Save it again with NumPy.") from None
    if dtype.hasobject:
        raise HbenchError(
            f"{name} holds pickled Python objects, which are never loaded. Save it as numbers or text, as with "
            "`.astype(float)` or `.astype(str)`."
        )
    if min(shape, default=0) < 0 or math.prod(max(n, 1) for n in shape) * max(dtype.itemsize, 1) > size:
        raise HbenchError(f"{name} is empty or cut short: it lacks the data for its shape {shape}. Save it again.")
    return Header(shape, is_fortran, dtype, file.tell())


def read_array(file: IO[bytes], name: str, size: int) -> NDArray[Any]:
    read_header(file, name, size)
    file.seek(0)
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except DAMAGED as error:
        raise HbenchError(f"{name} is damaged ({error}). Save it again.") from None
