from pathlib import Path

import av
import numpy as np
import pytest

from hbench._util.errors import HbenchError
from hbench.formats.video import frame_rate, frames, frames_at, peak_frame

RAMP = list(range(20, 220, 10))


def levels(images):
    return [np.asarray(image).mean() for image in images]


@pytest.mark.parametrize("codec", ["mpeg4", "libx264"])
def test_frames_are_numbered_from_zero_in_playing_order(write_video, codec):
    video = write_video(Path("a.mp4"), RAMP, rate=10, codec=codec)
    assert levels(frames(video)) == pytest.approx(RAMP, abs=4)
    assert levels(frames_at(video, [7, 0, 7])) == pytest.approx([90, 20, 90], abs=4)
    assert frames_at(video, []) == []
    assert frame_rate(video) == 10


@pytest.mark.parametrize(("greys", "peak"), [([100, 130, 20, 160], 2), ([100, 90, 200, 60], 2), ([100], 0)])
def test_the_peak_differs_most_from_the_first_frame_in_either_direction(write_video, greys, peak):
    assert peak_frame(write_video(Path("a.mp4"), greys)) == peak


@pytest.mark.parametrize("codec", ["mpeg4", "libx264"])
def test_a_cut_video_gives_the_frames_that_it_has(write_video, codec):
    video = write_video(Path("a.mp4"), RAMP, codec=codec)
    with av.open(str(video)) as container:
        packet = list(container.demux(video=0))[13]
    video.write_bytes(video.read_bytes()[: packet.pos + packet.size // 2])
    found = levels(frames(video))
    assert len(found) in (13, 14)
    assert found[:10] == pytest.approx(RAMP[:10], abs=4)
    with pytest.raises(HbenchError, match="no frame 19"):
        frames_at(video, [2, 19])


@pytest.mark.parametrize("content", [None, b"", b"not a video" * 100])
@pytest.mark.parametrize("read", [peak_frame, frame_rate, lambda path: list(frames(path))])
def test_an_unreadable_video_is_named(content, read):
    if content is not None:
        Path("bad.mov").write_bytes(content)
    with pytest.raises(HbenchError, match=r"bad\.mov cannot be read"):
        read(Path("bad.mov"))


def test_the_real_cut_video(mirror):
    assert len(list(frames(mirror / "clear-nus/octopi/dataset/hairbrush_bristles_side_4.mov"))) == 3
