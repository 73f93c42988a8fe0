"""A training table from paired videos, as in section 3 of the TLV paper."""

import math
from dataclasses import dataclass
from pathlib import Path

import msgspec

from hbench import HbenchError
from hbench.sdk import (
    ROW,
    encode_png,
    frame_rate,
    frames_at,
    peak_frame,
    read_table,
    some_of,
    with_progress,
    write_atomically,
)

NO_CONTACT = "No object is being touched."
TABLE = "table.jsonl"


@dataclass(frozen=True)
class Layout:
    """The names of the videos in each recording's folder, and how frames are chosen from them."""

    touch: str
    vision: str | None
    peak_from_vision: bool
    idle_frame: int


@dataclass(frozen=True)
class Built:
    rows: int
    uncaptioned: list[str]
    never_idle: list[str]
    """Recordings whose frame of contact is the idle frame, which so gives no row."""


def build_table(videos: Path, out: Path, captions: Path | None, layout: Layout) -> Built:
    """Writes each recording's frames under `out` and, if there are captions, the table.

    As in the paper, a recording without a caption gives only its no-contact row.
    """
    if layout.peak_from_vision and layout.vision is None:
        raise HbenchError("The frame of contact cannot come from a camera video that is left out.")
    recordings = _recordings(videos, layout)
    texts = _read_captions(captions, videos, recordings) if captions else {}
    rows, never_idle = [], []
    for name, views in with_progress(recordings.items(), "Extracting frames"):
        _check_synchronised(views)
        peak = peak_frame(views["vision" if layout.peak_from_vision else "touch"])
        moments = {"contact": (peak, texts.get(name)), "idle": (layout.idle_frame, NO_CONTACT)}
        if peak == layout.idle_frame:
            never_idle.append(name)
            del moments["idle"]
        for view, video in views.items():
            images = frames_at(video, [frame for frame, _ in moments.values()])
            for moment, image in zip(moments, images, strict=True):
                write_atomically(out / _file(view, name, moment), encode_png(image))
        rows += [
            {**{view: _file(view, name, moment) for view in views}, "text": text, "item": name, "frame": frame}
            for moment, (frame, text) in moments.items()
            if text
        ]
    if captions:
        write_atomically(out / TABLE, msgspec.json.Encoder().encode_lines(rows))
    return Built(len(rows), [name for name in recordings if name not in texts], never_idle)


def _file(view: str, recording: str, moment: str) -> str:
    return f"{view}/{recording}-{moment}.png"


def _recordings(videos: Path, layout: Layout) -> dict[str, dict[str, Path]]:
    if not videos.is_dir():
        raise HbenchError(f"The folder {videos} does not exist. Check the path.")
    names = {"touch": layout.touch} | ({"vision": layout.vision} if layout.vision else {})
    folders = [folder for folder in sorted(videos.iterdir()) if any((folder / n).is_file() for n in names.values())]
    if not folders:
        raise HbenchError(
            f"No folder in {videos} holds {layout.touch}. Give each recording a folder, and name its videos "
            "with --touch-video and --vision-video."
        )
    recordings = {folder.name: {view: folder / name for view, name in names.items()} for folder in folders}
    if missing := [video for views in recordings.values() for video in views.values() if not video.is_file()]:
        raise HbenchError(
            f"These videos are missing: {some_of(missing)}. Add them, or use --touch-only if there is no camera."
        )
    return recordings


def _read_captions(path: Path, videos: Path, recordings: dict[str, dict[str, Path]]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for number, name, text in read_table(path, required=["recording", "text"])[ROW, "recording", "text"].rows():
        if name not in recordings:
            raise HbenchError(
                f"Row {number} of {path} names the recording {name!r}, which is not in {videos}. "
                f"Use a folder's name, such as {next(iter(recordings))}."
            )
        if text and texts.setdefault(name, text) != text:
            raise HbenchError(f"Row {number} of {path} gives {name} a second caption. Keep one.")
    if not texts:
        raise HbenchError(f"{path} has no captions. Fill in its `text` column.")
    return texts


def _check_synchronised(views: dict[str, Path]) -> None:
    rates = [frame_rate(video) for video in views.values()]
    if not math.isclose(min(rates), max(rates), rel_tol=0.002):
        raise HbenchError(
            f"{views['touch']} has {rates[0]:g} frames a second and {views['vision']} has {rates[1]:g}, so equal "
            "frame numbers are not the same moment. Convert them to one rate."
        )
