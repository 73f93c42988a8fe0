"""The key from the real lists, and the images from generated videos: the real ones have never been at hand."""

import dataclasses
import json
import shutil

import av
import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace
from PIL import Image

import hbench
from hbench._util.errors import HbenchError, UnavailableError
from hbench.data.store import load_key
from hbench.formats.images import decode_image
from hbench.kinds import load_task_data
from hbench.own.loading import find_task
from hbench_tasks.touch_and_go import lists

FIRST, SECOND = "20220101_100000", "20220102_100000"
FRAMES = 12
LISTS = {
    "test.txt": [(SECOND, 11, 13), (FIRST, 0, 0), (FIRST, 1, 0), (FIRST, 7, 11), (SECOND, 3, 19)],
    "test_rough.txt": [(FIRST, 2, 0), (FIRST, 1, 0), (FIRST, 4, 1), (SECOND, 5, 1), (SECOND, 6, 1), (SECOND, 9, 0)],
}


def picture(video, frame):
    """Its red tells the frame, and its blue the video."""
    return Image.new("RGB", (32, 32), (20 * frame + 10, 128, 200 if video == SECOND else 50))


def write_video(folder, frames=FRAMES):
    folder.mkdir(parents=True, exist_ok=True)
    with av.open(folder / "gelsight.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=25, width=32, height=32, bit_rate=10**6)
        for frame in range(frames):
            container.mux(stream.encode(av.VideoFrame.from_image(picture(folder.name, frame))))
        container.mux(stream.encode(None))
    (folder / "video.mp4").write_text("the camera's video, which is never read")


def write_frames(folder):
    for name in ("gelsight_frame", "video_frame"):
        (folder / name).mkdir(parents=True)
    for frame in range(FRAMES):
        picture(folder.name, frame).save(folder / "gelsight_frame" / f"{frame:010}.jpg")
        Image.new("RGB", (32, 32)).save(folder / "video_frame" / f"{frame:010}.jpg")


@pytest.fixture
def task(tmp_path, monkeypatch, no_mirror):
    """The task with short generated lists."""
    for name, lines in LISTS.items():
        (tmp_path / name).write_text("\n".join(f"{video}/{frame:010}.jpg,{label}" for video, frame, label in lines))
    monkeypatch.setattr(lists, "fetch", lambda files: [tmp_path / files[0].path.rpartition("/")[2]])
    real = find_task("touch-and-go")
    return dataclasses.replace(real, manifest=replace(real.manifest, key_digest=None))


@pytest.fixture
def dataset(tmp_path):
    write_video(tmp_path / "download" / "dataset" / FIRST)
    write_frames(tmp_path / "download" / "dataset" / SECOND)
    return tmp_path / "download" / "dataset"


def assert_right_frames(frozen):
    media = frozen.open_media()
    assert sorted(media.index["id"]) == sorted(frozen.key.table["id"])
    for name in media.index["id"]:
        video, frame = name.split("-")
        found, wanted = decode_image(media.read(name), name), picture(video, int(frame))
        assert np.abs(np.asarray(found, int) - np.asarray(wanted)).max() < 8


def test_the_key_needs_no_images(task):
    key = load_key(task).table.sort("id")
    assert key.filter(video=FIRST).select("material", "hardness", "roughness").rows() == [
        ("concrete", "hard", None),
        ("concrete", "hard", "smooth"),
        (None, None, "smooth"),
        (None, None, "rough"),
        ("paper", "soft", None),
    ]
    assert key.drop_nulls("touch").group_by("touch").len().sort("touch")["len"].to_list() == [2, 1, 2, 1]


def test_videos_and_extracted_frames_give_the_listed_frames(task, dataset):
    assert_right_frames(load_task_data(task, dataset.parent))
    roughness = hbench.evaluate("random", task).results[-1]
    assert (roughness.unit, roughness.units) == ("touch", 4)
    assert list(roughness.details["accuracy_by"]["video"]) == [FIRST, SECOND]
    assert "those recordings alone" in roughness.notes[0]


def test_an_unfinished_extraction_gives_way_to_the_video(task, dataset, tmp_path, monkeypatch):
    (dataset / SECOND / "gelsight_frame" / "0000000011.jpg").unlink()
    write_video(dataset / "elsewhere" / SECOND)
    shutil.move(dataset, tmp_path / "mirror" / "fredfyyang" / "Touch-and-Go" / "dataset")
    monkeypatch.setenv("HBENCH_MIRROR", str(tmp_path / "mirror"))
    assert_right_frames(load_task_data(task))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda d: shutil.rmtree(d / FIRST), f"1 of the 2 recordings: {FIRST}"),
        (lambda d: (d / SECOND / "gelsight_frame/0000000005.jpg").unlink(), f"{SECOND}/gelsight_frame/0000000005.jpg"),
        (lambda d: (d / SECOND / "gelsight_frame/0000000005.jpg").write_text("x"), "0000000005.jpg is not an image"),
        (lambda d: write_video(d / FIRST, frames=6), "has no frame 7"),
        (lambda d: (d / FIRST / "gelsight.mp4").write_text("x"), "gelsight.mp4 cannot be read"),
        (lambda d: write_video(d / "again" / FIRST, frames=9), f"different files could be the video of {FIRST}"),
    ],
)
def test_what_is_missing_ambiguous_or_damaged_is_named(task, dataset, fault, message):
    fault(dataset)
    with pytest.raises(HbenchError, match=message):
        load_task_data(task, dataset)


def test_without_images_the_error_says_what_to_do(task):
    with pytest.raises(UnavailableError) as raised:
        load_task_data(task)
    for part in ("gelsight.mp4", "prepare touch-and-go --from", "--suite demo"):
        assert part in str(raised.value)


def test_the_real_lists_have_their_known_sizes(mirror):
    key = load_key(find_task("touch-and-go")).table
    sizes = {
        track: key.drop_nulls(track).select(pl.len(), pl.col("video").n_unique()).row(0)
        for track in ("material", "hardness", "roughness")
    }
    assert sizes == {"material": (29_879, 106), "hardness": (29_879, 106), "roughness": (8_085, 4)}
    assert key["touch"].drop_nulls().n_unique() == 385


def test_the_audit_runs_on_the_real_lists_alone(mirror, cli):
    findings = json.loads(cli("data", "audit", "touch-and-go", "--json"))["findings"]
    text = " ".join(finding["text"] for finding in findings)
    for figure in ("24.04%", "67.97%", "56.33%", "100 of the 106", "53.5%", "3,289", "72.6%"):
        assert figure in text
