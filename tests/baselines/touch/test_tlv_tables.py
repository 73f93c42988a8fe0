"""Tables, checkpoints and the `hbench tlv` commands."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from hbench._util.errors import HbenchError
from hbench_baselines.touch.open_clip_model import ClipName
from hbench_baselines.touch.tlv_link import tlv_link
from hbench_baselines.touch.tlv_link.checkpoint import KEY
from hbench_baselines.touch.tlv_link.cli import app
from hbench_baselines.touch.tlv_link.table import Table
from hbench_baselines.touch.tlv_link.training import Training

SETTINGS = {"backbone": "tiny-random", "epochs": 2, "batch_size": 6, "learning_rate": 0.01, "recompute": False}


def tlv(*arguments):
    app([str(argument) for argument in arguments], standalone_mode=False)


def train(table, out, **changes):
    tlv("train", table, "--out", out, *(f"--set={name}={value}" for name, value in (SETTINGS | changes).items()))


@pytest.fixture
def epochs_run(monkeypatch):
    """The epochs that ran. Training is interrupted, once, before the epoch `stop_before`."""

    class Log(list):
        stop_before = None

    log, run_epoch = Log(), Training.run_epoch

    def logged(training, epoch):
        if epoch == log.stop_before:
            log.stop_before = None
            raise InterruptedError
        log.append(epoch)
        return run_epoch(training, epoch)

    monkeypatch.setattr(Training, "run_epoch", logged)
    return log


@pytest.mark.parametrize("changes", [{}, {"blocks": 1}], ids=["lora", "lora-and-head"])
def test_a_resumed_training_equals_an_unbroken_one(table, epochs_run, changes):
    epochs_run.stop_before = 1
    with pytest.raises(InterruptedError):
        train(table, "broken.safetensors", **changes)
    partial = tlv_link(checkpoint="broken.safetensors")
    partial.encode_text(["soft"])
    assert "only 1 of 2 epochs" in partial.note
    train(table, "broken.safetensors", **changes)
    assert epochs_run == [0, 1]
    train(table, "whole.safetensors", **changes)
    torch.testing.assert_close(load_file("broken.safetensors"), load_file("whole.safetensors"), atol=0, rtol=0)


def test_a_table_is_trained_on_once_for_its_content(table, epochs_run, empty_home, make_pairs):
    images = [pair.image for pair in make_pairs(2)]
    model = tlv_link(table=table, **SETTINGS)
    first = model.encode_touch(images)
    assert not hasattr(model, "fit")
    assert "pairs.csv (12 pairs" in model.note
    moved = shutil.copytree(table.parent, Path("moved")) / table.name
    moved.write_text(moved.read_text().replace(",", ";").replace("touch", "Touch"), encoding="utf-8-sig")
    assert torch.equal(tlv_link(table=moved, **SETTINGS).encode_touch(images), first)
    assert len(epochs_run) == 2
    images[1].save(moved.with_name("t0.png"))
    assert not torch.equal(tlv_link(table=moved, **SETTINGS).encode_touch(images), first)


def test_fit_a_table_and_a_checkpoint_are_one_training(table, make_pairs):
    images = [pair.image for pair in make_pairs(2)]
    fitted = tlv_link(**SETTINGS)
    fitted.fit(Table(table).pairs, [])
    train(table, "a.safetensors")
    assert torch.equal(tlv_link(checkpoint="a.safetensors").encode_touch(images), fitted.encode_touch(images))


def test_a_checkpoint_is_never_overwritten_or_put_on_other_weights(table):
    train(table, "a.safetensors", epochs=0)
    saved = Path("a.safetensors").read_bytes()
    with pytest.raises(HbenchError, match="other settings"):
        train(table, "a.safetensors", epochs=1)
    assert Path("a.safetensors").read_bytes() == saved
    with pytest.raises(HbenchError, match="not a TLV-Link checkpoint"):
        train(table, table)
    save_file(ClipName.parse("tiny/random").load(torch.device("cpu"), seed=1).module.state_dict(), "other.safetensors")
    with pytest.raises(HbenchError, match="trained on other weights"):
        tlv_link(checkpoint="a.safetensors", backbone="tiny/other.safetensors").encode_text(["soft"])


@pytest.mark.parametrize(
    ("metadata", "message"), [(None, "not a TLV-Link"), ({KEY: '{"format_version": 9}'}, "format 9")]
)
def test_a_foreign_file_is_refused(metadata, message):
    save_file({"weight": torch.ones(1)}, "a.safetensors", metadata)
    with pytest.raises(HbenchError, match=message):
        tlv_link(checkpoint="a.safetensors")


@pytest.mark.parametrize(
    ("row", "message"), [("gone.png,,soft", "Row 14 .* gone.png"), ("t0.png,,", "Row 14 .* no text")]
)
def test_a_bad_row_is_named(table, row, message):
    table.write_text(f"{table.read_text()}\n{row}")
    with pytest.raises(HbenchError, match=message):
        Table(table)


def test_a_corrupt_image_is_named(table):
    table.with_name("v3.png").write_bytes(b"broken")
    with pytest.raises(HbenchError, match=r"v3\.png"):
        train(table, "a.safetensors")


@pytest.fixture
def videos(write_video):
    """In both videos, frame `i` has the grey level 60 + i, but for one bright frame."""
    for name, touch_peak, vision_peak in [("cup", 44, 46), ("rug", 42, 47)]:
        for file, peak in [("gelsight.mp4", touch_peak), ("video.mp4", vision_peak)]:
            write_video(Path("videos", name, file), [220 if index == peak else 60 + index for index in range(50)])
    Path("captions.csv").write_text('Recording,Text\ncup,"A hard, smooth cup."\nrug,\n')
    return Path("videos")


def build(*options):
    tlv("build-table", "videos", "--captions", "captions.csv", "--out", "out", *options)
    return [json.loads(line) for line in Path("out/table.jsonl").read_text().splitlines()]


def test_the_builder_follows_section_3(videos):
    assert [(row["item"], row["frame"], row["text"]) for row in build()] == [
        ("cup", 44, "A hard, smooth cup."),
        ("cup", 39, "No object is being touched."),
        ("rug", 39, "No object is being touched."),
    ]
    contact, idle, _ = Table(Path("out/table.jsonl")).pairs
    greys = [np.asarray(image).mean() for image in (contact.image, contact.vision, idle.image, idle.vision)]
    assert greys == pytest.approx([220, 104, 99, 99], abs=4)


def test_the_builders_options(videos):
    assert build("--peak-from-vision")[0]["frame"] == 46
    assert "vision" not in build("--touch-only")[0]
    assert [(row["item"], row["frame"]) for row in build("--idle-frame", 44)] == [("cup", 44), ("rug", 44)]


def test_without_captions_the_builder_gives_the_frames_to_describe(videos):
    tlv("build-table", videos, "--out", "out")
    assert Path("out/vision/rug-contact.png").is_file()
    assert not Path("out/table.jsonl").exists()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda _: Path("videos/rug/video.mp4").unlink(), "missing"),
        (lambda write: write(Path("videos/rug/video.mp4"), [0] * 50, rate=10), "not the same moment"),
        (lambda write: write(Path("videos/rug/gelsight.mp4"), [0, 99]), "no frame 39"),
        (lambda _: Path("captions.csv").write_text("recording,text\nmug,hard"), "Row 2 .* 'mug'"),
        (lambda _: Path("captions.csv").write_text("recording,text\ncup,hard\ncup,soft"), "second caption"),
    ],
)
def test_the_builder_refuses_what_would_give_a_wrong_table(videos, write_video, spoil, message):
    spoil(write_video)
    with pytest.raises(HbenchError, match=message):
        build()
    assert not Path("out/table.jsonl").exists()
