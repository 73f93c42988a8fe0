"""A new reference and rebuilt bad channels. Both are sums of a recording's channels, so they are one matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench.kinds.eeg.own.epochs import reading
from hbench.kinds.eeg.own.raws import Header
from hbench.kinds.eeg.own.spec import EegSpec, as_list
from hbench.kinds.reading.names import listed

FEWEST_GOOD = 4


def mixing_of(spec: EegSpec, header: Header, channels: list[str]) -> tuple[list[str], NDArray[Any] | None]:
    """The channels to read, and the matrix that makes `channels` of them, unless they are those."""
    reference = _reference(spec, header, channels)
    needed = list(dict.fromkeys(channels + reference))
    bad = [name for name in needed if name in header.bad] if spec.interpolate else []
    if not (reference or bad):
        return channels, None
    matrix = _rebuilding(header, needed, bad, spec.interpolate or "") if bad else np.eye(len(needed))
    if reference:
        matrix = matrix - matrix[np.isin(needed, reference)].mean(axis=0)
    return [name for name in needed if name not in bad], matrix[: len(channels), ~np.isin(needed, bad)]


def _reference(spec: EegSpec, header: Header, channels: list[str]) -> list[str]:
    if spec.reference in ("average", ["average"]):
        return channels
    reference = listed(as_list(spec.reference), list(header.channel_types), f"channel of {header.name} called")
    if not spec.interpolate and (bad := [name for name in reference if name in header.bad]):
        raise HbenchError(f"The reference {some_of(bad)} is marked bad in {header.name}. Choose another, or skip it.")
    return reference


def _rebuilding(header: Header, names: list[str], bad: list[str], montage: str) -> NDArray[Any]:
    """MNE's spherical splines, as the weights that they give each channel."""
    if len(names) - len(bad) < FEWEST_GOOD:
        raise HbenchError(f"{header.name} has under {FEWEST_GOOD} good channels to go by. Name it in `skip`.")
    with reading(header.name, f"a recording in the montage {montage}", "Check `interpolate`.") as mne:
        if montage not in (known := mne.channels.get_builtin_montages()):
            raise unknown_name("montage", montage, known)
        places = mne.channels.make_standard_montage(montage)
        if lost := [name for name in names if name.lower() not in map(str.lower, places.ch_names)]:
            raise HbenchError(f"The montage {montage} has no {some_of(lost)}. Choose another, or other `channels`.")
        unit = mne.io.RawArray(np.eye(len(names)), mne.create_info(names, 1, "eeg"))
        unit.set_montage(places, match_case=False).info["bads"] = bad
        return np.asarray(unit.interpolate_bads(origin=(0, 0, 0.04)).get_data())
