"""The importer of the full set, on generated waveforms: the Hub's have never been at hand."""

import dataclasses
import json
import shutil

import numpy as np
import polars as pl
import pytest
from hypothesis import given, strategies as st
from msgspec.structs import replace

from hbench._util.errors import HbenchError, UnavailableError
from hbench.authoring.audit import audit_task
from hbench.core.manifest import Fold
from hbench.data.folds import fold_names, with_folds
from hbench.formats.audio import decode_audio, encode_wav
from hbench.kinds import load_task_data
from hbench.own.loading import find_task
from hbench_tasks.hapticcap import importer
from hbench_tasks.hapticcap.captions import pinned_captions, read_captions
from hbench_tasks.hapticcap.copies import without_copies_across_folds

RATE = 1000
SIGNALS = [f"F{number}" for number in range(1, 9)]
GROUPS = ["G1", "G3", "G5", "G7"]
FOLDS = [Fold(test=[group], validation=[GROUPS[index - 1]]) for index, group in enumerate(GROUPS)]


def waveform(signal):
    return np.random.default_rng(int(signal[1:])).normal(0, 0.2, RATE).astype(np.float32)


def write_tree(root, signals):
    """In both spellings, at two depths. The n-th augmented copy is the original at n + 2 tenths of its level."""
    (root / "a" / "augmented").mkdir(parents=True)
    for signal in signals:
        stem = f"{signal}_loop" if int(signal[1:]) % 2 else signal
        (root / f"{stem}.wav").write_bytes(encode_wav(waveform(signal), RATE))
        for copy in range(8):
            path = root / "a" / "augmented" / f"{stem}_aug{copy}.wav"
            path.write_bytes(encode_wav(waveform(signal) * (copy + 2) / 10, RATE))
    return root


@pytest.fixture
def task(tmp_path, monkeypatch, no_mirror):
    """The task with generated captions: four groups of two signals and two raters."""
    answers = {
        signal[1:]: {"vibviz": "None"}
        | {
            f"{index // 2}{rater}": {f"free_text_{c}": f"{c} {signal} {rater}" for c in ("sensory", "emotional")}
            for rater in "ab"
        }
        for index, signal in enumerate(SIGNALS)
    }
    (tmp_path / "captions.json").write_text(json.dumps(answers))
    monkeypatch.setattr(importer, "pinned_captions", lambda source: read_captions(tmp_path / "captions.json"))
    full = find_task("hapticcap")
    return dataclasses.replace(full, manifest=replace(full.manifest, folds=FOLDS))


@pytest.fixture
def tree(tmp_path):
    return write_tree(tmp_path / "download", SIGNALS)


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    constants = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    assert constants.is_offline_mode()
    return tmp_path / "hub"


def test_augmented_copies_follow_their_original(task, tree):
    frozen = load_task_data(task, tree)
    key, media = frozen.key.table, frozen.open_media()
    assert key["id"].n_unique() == len(media.index) == 72
    assert key.drop("id").group_by(pl.all()).len()["len"].to_list() == [9] * 32
    assert key.filter(id="F1_aug3")["signal"].unique().to_list() == ["F1"]
    np.testing.assert_allclose(decode_audio(media.read("F1_aug3"), "")[0], waveform("F1") / 2, rtol=1e-6)


def test_a_copy_in_another_group_is_never_trained_on_while_its_twin_is_held_out(task, tree):
    (tree / "F6.wav").write_bytes(encode_wav(-0.5 * waveform("F1")[::-1], RATE))
    key = load_task_data(task, tree).key.table
    sides = {row[0]: row[1:] for row in key.select("signal", *fold_names(key)).unique().iter_rows()}
    assert sides["F1"] == ("test", "validation", "unused", "unused")
    assert sides["F6"] == ("unused", "unused", "test", "validation")
    assert sides["F2"] == ("test", "validation", "train", "train")
    assert audit_task(task).leaks == 0


@given(st.lists(st.tuples(st.sampled_from(SIGNALS), st.sampled_from(SIGNALS)), max_size=6))
def test_copies_never_cross_sides_and_never_change_what_is_tested(copies):
    before = with_folds(pl.DataFrame({"signal": SIGNALS, "group": sorted(GROUPS * 2)}), FOLDS)
    after = without_copies_across_folds(before, copies)
    for fold in fold_names(before):
        assert (before[fold] == "test").equals(after[fold] == "test")
        sides = dict(zip(SIGNALS, after[fold], strict=True))
        assert all(len({sides[one], sides[other]} - {"unused"}) <= 1 for one, other in copies)
        assert all(any(signal in pair for pair in copies) for signal in SIGNALS if sides[signal] == "unused")


def test_letter_case_twins_links_and_litter_change_nothing(task, tree):
    clean = load_task_data(task, tree)
    (tree / "F2.wav").rename(tree / "a" / "f2_LOOP.WAV")
    shutil.copy(tree / "F4.wav", tree / "a" / "F4_loop.wav")
    (tree / "a" / "round").symlink_to(tree)
    (tree / ".cache").mkdir()
    for litter in (".cache/F4.wav", "._F4.wav", "F999.wav"):
        (tree / litter).write_text("not audio")
    untidy = load_task_data(task, tree)
    assert (untidy.key.digest, untidy.media_digest) == (clean.key.digest, clean.media_digest)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda tree: (tree / "F4.wav").unlink(), r"lacks 1 of the 72 waveforms: F4\.wav"),
        (lambda tree: shutil.rmtree(tree / "a"), r"lacks 64 of the 72 waveforms: F1_aug0\.wav"),
        (lambda tree: shutil.copy(tree / "F2.wav", tree / "F3.wav"), r"waveform F3: .*F3_loop\.wav and .*F3\.wav"),
        (lambda tree: (tree / "a/augmented/F2_aug7.wav").write_text("x"), r"F2_aug7\.wav cannot be read as audio"),
    ],
)
def test_missing_ambiguous_and_damaged_files_are_named(task, tree, fault, message):
    fault(tree)
    with pytest.raises(HbenchError, match=message):
        load_task_data(task, tree)


def test_the_mirror_is_used(task, tmp_path, monkeypatch, hub_cache):
    write_tree(tmp_path / "mirror" / "GuiminHu" / "HapticCap", SIGNALS)
    monkeypatch.setenv("HBENCH_MIRROR", str(tmp_path / "mirror"))
    assert len(load_task_data(task).open_media().index) == 72


def test_the_hub_data_set_is_used(task, hub_cache):
    repository, commit = hub_cache / "datasets--GuiminHu--HapticCap", "0" * 40
    write_tree(repository / "snapshots" / commit, SIGNALS)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    assert len(load_task_data(task).open_media().index) == 72


def test_without_the_hub_the_error_says_what_to_do(task, hub_cache):
    with pytest.raises(UnavailableError) as raised:
        load_task_data(task)
    for part in ("Cannot download GuiminHu/HapticCap", "F1_loop_aug0.wav", "prepare hapticcap --from", "--suite demo"):
        assert part in str(raised.value)


def test_the_real_captions_with_generated_waveforms(mirror, empty_home, tmp_path, cli):
    tree = write_tree(tmp_path / "download", pinned_captions()["signal"].unique())
    (tree / "F430.wav").write_bytes(encode_wav(waveform("F1")[::-1], RATE))
    cli("data", "prepare", "hapticcap", "--from", tree)
    assert "unused" in load_task_data(find_task("hapticcap")).key.table.filter(signal="F430").row(0)
    [result] = json.loads(cli("evaluate", "random", "--task", "hapticcap", "--track", "all", "--json"))["results"]
    precision = result["metrics"]["precision@10"]
    assert result["units"] == 303
    assert precision["low"] < 0.0168 < precision["high"] < precision["chance"]  # Common captions beat a random ranking.
    # The planted copy sits a fold out, which changes how common its captions are in training.
    assert precision["chance"] == pytest.approx(find_task("hapticcap").manifest.chance["all"]["precision@10"], abs=1e-3)
