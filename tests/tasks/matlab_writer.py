"""Writes cell arrays as MATLAB's `save -v7.3` lays them out."""

import h5py
import numpy as np

HEADER = b"MATLAB 7.3 MAT-file, Platform: GLNXA64, HDF5 schema 1.00 .".ljust(116) + bytes(8) + b"\x00\x02IM"


def cell(rows):
    """A two-dimensional cell array, from a list of rows."""
    cells = np.empty((len(rows), len(rows[0])), object)
    for row, column in np.ndindex(cells.shape):
        cells[row, column] = rows[row][column]
    return cells


def save_v73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        references = file.create_group("#refs#")
        for name, value in variables.items():
            _write(file, name, value, references)
    with path.open("r+b") as file:
        file.write(HEADER)


def _write(group, name, value, references):
    value = np.atleast_2d(value)
    while value.ndim > 2 and value.shape[-1] == 1:
        value = value[..., 0]
    if value.dtype == object:
        stored = group.create_dataset(name, value.T.shape, h5py.ref_dtype)
        for index, entry in np.ndenumerate(value.T):
            stored[index] = _write(references, f"r{len(references)}", entry, references).ref
    elif value.size:
        stored = group.create_dataset(name, data=value.T, compression="gzip")
    else:
        stored = group.create_dataset(name, data=np.array(value.shape, np.uint64))
        stored.attrs["MATLAB_empty"] = np.uint8(1)
    kind = {"object": "cell", "float64": "double", "float32": "single"}.get(value.dtype.name, value.dtype.name)
    stored.attrs["MATLAB_class"] = np.bytes_(kind)
    return stored
