"""The listed tactile frames: as the authors' script extracts them, or else from the videos."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import polars as pl

from hbench.sdk import Media, MediaFile, decode_image, digest_of_files, numbered_frames, some_of, walk
from hbench_tasks.folders import files_by_name, given_folder, only_one, unavailable

PLACE_IN_MIRROR = "fredfyyang/Touch-and-Go/dataset"
VIDEO, EXTRACTED = "gelsight.mp4", "gelsight_frame"
JPEG_QUALITY = 95
"""OpenCV's default, so that a frame from a video is like one that was extracted."""
NEEDED = (
    "the authors' download, linked from https://github.com/fredfyyang/Touch-and-Go, unpacked. Each recording is a "
    f"folder such as 20220516_190814, with {VIDEO} or with frames such as {EXTRACTED}/0000013313.jpg"
)


@dataclass(frozen=True)
class Recording:
    ids: Mapping[int, str]
    """By frame number."""
    extracted: Mapping[int, Path]
    video: Path | None
    """Set only if some of the frames were not extracted."""

    def paths(self) -> list[Path]:
        return [self.video] if self.video else list(self.extracted.values())

    def files(self) -> Iterator[MediaFile]:
        frames = _from_video(self.video, self.ids) if self.video else _from_images(self.extracted)
        return (MediaFile(self.ids[number], content, ".jpg") for number, content in frames)


def tactile_frames(task: str, listed: pl.DataFrame, source: Path | None) -> Media:
    """`listed` has `video`, `frame` and `id`. What is missing is named before anything is decoded."""
    folder = given_folder(source, PLACE_IN_MIRROR)
    if folder is None:
        raise unavailable(task, f"The images of {task} cannot be downloaded by a program.", NEEDED, PLACE_IN_MIRROR)
    wanted = {
        str(name): dict(rows.select("frame", "id").iter_rows())
        for (name,), rows in listed.sort("video", "frame").group_by("video", maintain_order=True)
    }
    contents = _contents(folder, wanted)
    recordings = {name: _recording(name, ids, contents[name]) for name, ids in wanted.items()}
    missing = [
        f"{name}/{EXTRACTED}/{_file_name(min(absent))}" if recording.extracted else name
        for name, recording in recordings.items()
        if not recording.video and (absent := recording.ids.keys() - recording.extracted.keys())
    ]
    if missing:
        reason = f"{folder} lacks all or part of {len(missing)} of the {len(wanted)} recordings: {some_of(missing)}."
        raise unavailable(task, reason, NEEDED, PLACE_IN_MIRROR)
    return Media(
        digest_of_files(path for recording in recordings.values() for path in recording.paths()),
        (file for recording in recordings.values() for file in recording.files()),
    )


def _contents(folder: Path, names: Collection[str]) -> dict[str, list[Path]]:
    """What the folders of each recording hold. The camera's frames, which are millions, are never listed."""
    contents: dict[str, list[Path]] = defaultdict(list)
    for parent, folders, files in walk(folder):
        if parent.name in names:
            contents[parent.name] += [parent / name for name in (*folders, *files)]
            folders.clear()
    return contents


def _recording(name: str, ids: Mapping[int, str], contents: list[Path]) -> Recording:
    images = [files_by_name(path) for path in contents if path.name.lower() == EXTRACTED]
    extracted = {
        number: only_one(paths, f"frame {number} of {name}")
        for number in ids
        if (paths := [path for named in images for path in named.get(_file_name(number), ())])
    }
    videos = [path for path in contents if path.name.lower() == VIDEO]
    video = only_one(videos, f"the video of {name}") if videos and len(extracted) < len(ids) else None
    return Recording(ids, extracted, video)


def _file_name(number: int) -> str:
    return f"{number:010}.jpg"


def _from_images(paths: Mapping[int, Path]) -> Iterator[tuple[int, bytes]]:
    for number, path in paths.items():
        content = path.read_bytes()
        decode_image(content, str(path))  # A damaged file is named now, by its path, and not in mid-evaluation.
        yield number, content


def _from_video(path: Path, numbers: Collection[int]) -> Iterator[tuple[int, bytes]]:
    for number, image in numbered_frames(path, numbers):
        buffer = BytesIO()
        image.save(buffer, "JPEG", quality=JPEG_QUALITY)
        yield number, buffer.getvalue()
