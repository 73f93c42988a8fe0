"""A MATLAB cell array with one entry for each subject. In a v7.3 file, an array is read only when it is asked for.

Such a file is HDF5: a cell array is a data set of references, and every array has its axes in reverse order.
Arrays keep that order here, in older files too.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.io import loadmat, matlab, whosmat

from hbench import HbenchError
from hbench.sdk import some_of

Array = Any
"""An h5py data set or a NumPy array."""

DAMAGE = (OSError, ValueError, KeyError, IndexError, RuntimeError, TypeError, zlib.error, matlab.MatReadError)


@contextmanager
def subjects_in(path: Path, variable: str) -> Iterator[list[list[Array]]]:
    """Each subject's arrays: from a matrix of cells with a row for each subject, or from a vector of any cells."""
    try:
        with _opened(path, variable) as content:
            if not _is_cell(content):
                raise HbenchError(f"`{variable}` in {path} is not a cell array of subjects. Use the authors' file.")
            cells = _entries(content)
            rows = cells.reshape(-1, 1) if 1 in cells.shape else cells
            yield [[array for entry in row for array in _arrays(entry, path)] for row in rows]
    except DAMAGE as error:
        raise HbenchError(f"{path} cannot be read as a MATLAB file ({error}). Download it again.") from error


@contextmanager
def _opened(path: Path, variable: str) -> Iterator[Array]:
    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            _require(variable, [name for name in file if not name.startswith("#")], path)
            yield file[variable]
    else:
        _require(variable, [name for name, _, _ in whosmat(path)], path)
        yield loadmat(path, variable_names=[variable])[variable].T


def _require(variable: str, found: list[str], path: Path) -> None:
    if variable not in found:
        raise HbenchError(f"{path} has no variable `{variable}`, only: {some_of(found)}. Use the authors' file.")


def _is_cell(content: Array) -> bool:
    return hasattr(content, "dtype") and bool(content.dtype == object)


def _entries(cell: Array) -> Array:
    """In MATLAB's own orientation."""
    entries = np.empty(cell.shape, object)
    for index, entry in np.ndenumerate(cell[()]):
        entries[index] = cell.file[entry] if isinstance(entry, h5py.Reference) else entry.T
    return entries.T


def _arrays(entry: Array, path: Path) -> Iterator[Array]:
    if _is_cell(entry):
        for inner in _entries(entry).flat:
            yield from _arrays(inner, path)
    elif "MATLAB_empty" in getattr(entry, "attrs", ()):
        yield np.empty((0, 0))  # The data set holds the empty array's dimensions, which are no data.
    elif hasattr(entry, "dtype") and entry.dtype.kind in "fiub":
        yield entry
    else:
        raise HbenchError(f"A cell in {path} holds something other than real numbers. Use the authors' file.")
