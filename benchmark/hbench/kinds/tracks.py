"""A task's tracks: those in its manifest, and those that its kind derives and runs on request."""

from collections.abc import Sequence

from msgspec.structs import replace

from hbench._util.errors import unknown_name
from hbench.core.manifest import Manifest, Track

IN_BATCH = "in-batch"
BATCH_PAIRS = 128
CALIBRATED = "sr-calibrated"
CALIBRATION_SIZES = (0, 10, 20)


def all_tracks(manifest: Manifest) -> dict[str, Track]:
    tracks = {track.name: track for track in manifest.tracks}
    derived: list[Track] = []
    if manifest.kind == "retrieval":
        caveat = f"Scored within batches of {BATCH_PAIRS} pairs, only to compare with the paper. Never ranked."
        derived = [replace(track, name=f"{IN_BATCH}@{track.name}", caveat=caveat) for track in manifest.tracks]
    if manifest.kind == "eeg" and "sr" in tracks and tracks["sr"].classes == tracks["ps"].classes:
        caveat = manifest.choices.get("order", "")
        derived = [replace(tracks["sr"], name=f"{CALIBRATED}@{size}", caveat=caveat) for size in CALIBRATION_SIZES]
    return tracks | {track.name: track for track in derived}


def names_track(request: str, name: str) -> bool:
    """A family's name, such as `sr-calibrated`, stands for all of its tracks."""
    return request in (name, name.partition("@")[0])


def choose_tracks(manifest: Manifest, requests: Sequence[str]) -> list[Track]:
    """With no request, the manifest's tracks."""
    if not requests:
        return manifest.tracks
    known = all_tracks(manifest)
    chosen = [track for name, track in known.items() if any(names_track(request, name) for request in requests)]
    if not chosen:
        raise unknown_name(f"{manifest.name} track", requests[0], known)
    return chosen


def is_ranked(track: str) -> bool:
    return not names_track(IN_BATCH, track)
