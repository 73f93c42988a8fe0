import io
from base64 import b64decode, urlsafe_b64decode
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import soundfile
from PIL import Image

import hbench
from hbench._util.errors import UnavailableError
from hbench.formats.audio import encode_wav
from hbench.formats.predictions import write_predictions
from hbench.kinds import load_task_data
from hbench.kinds.retrieval import view as vibration
from hbench.kinds.retrieval.waveforms import waveforms
from hbench.kinds.touch import view as touch
from hbench.kinds.touch.images import read_image
from hbench.reports import finished, page
from hbench.runs.folder import RunFolder


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return hbench.evaluate("random", ["demo-retrieval", "demo-touch"], out=tmp_path_factory.mktemp("runs"))


@pytest.fixture(autouse=True)
def little_sound(monkeypatch):
    monkeypatch.setattr(vibration, "MOST_SECONDS", 8)


@pytest.fixture
def signals(run):
    return vibration.view(finished.finished_task(run, "demo-retrieval"))


def decoded(address):
    return io.BytesIO(b64decode(address.partition(",")[2]))


def drawn(files, rate=8000):
    class Media:
        def read(self, name):
            return encode_wav(files[name], rate)

        def batches(self, names, size):
            return [names.to_list()]

    return waveforms(Media(), list(files), 100)


def heights(waveform):
    return np.frombuffer(urlsafe_b64decode(waveform.outline), np.int8).reshape(2, -1)[0] / 127


def test_every_signal_and_caption_has_the_ranking_that_gives_its_score(run, signals):
    key = run.key("demo-retrieval").table
    assert signals.signals == key["id"].unique().sort().to_list()
    for track in signals.tracks:
        precisions = [np.mean(np.arange(1, len(one.ranks) + 1) / one.ranks) for one in track.rankings]
        assert np.mean(precisions) == pytest.approx(run.result("demo-retrieval", track.name).metrics["map"].value)
        for one in track.rankings:
            hits = {document: rank for document, rank in zip(one.true, one.ranks, strict=True) if rank <= 10}
            assert hits == {document: rank for rank, document in enumerate(one.top, 1) if document in one.true}
    assert [track.name for track in signals.tracks if track.texts_ask] == ["text-to-vibration"]
    for one in signals.tracks[0].rankings:
        assert {signals.captions[place] for place in one.true} == set(key.filter(id=signals.signals[one.query])["text"])


def test_sound_goes_to_the_worst_and_a_few_of_the_best_unless_all_is_asked_for(run, signals):
    rising = np.argsort(signals.tracks[0].scores, kind="stable")
    worst_caption = max(signals.tracks[-1].rankings, key=lambda one: (one.ranks[0], -one.true[0]))
    audible = {place for place, waveform in enumerate(signals.waveforms) if waveform.sound}
    assert audible >= {*rising[:3], rising[-1], worst_caption.true[0]} and len(audible) == 8
    assert "8 of the 120 signals have sound" in signals.left_out[0]
    whole = vibration.view(replace(finished.finished_task(run, "demo-retrieval"), all_media=True))
    assert all(waveform.sound for waveform in whole.waveforms) and not whole.left_out


@pytest.mark.parametrize(("track", "remark"), [("in-batch@sensory", "several batches"), ("text-to-vibration", "sound")])
def test_a_run_of_one_unusual_track(track, remark):
    run = hbench.evaluate("random", "demo-retrieval", tracks=track)
    view = vibration.view(finished.finished_task(run, "demo-retrieval"))
    assert len(view.signals) == 120 and {len(one.top) for one in view.tracks[0].rankings} == {10}
    assert remark in view.left_out[-1]


@pytest.mark.parametrize("rate", [800, 44_100])
def test_a_trace_plays_at_its_pitch_without_gravity(rate):
    tone = np.sin(2 * np.pi * 200 * np.arange(16 * rate) / rate)
    found = drawn({"strong": 9.8 + 3 * tone, "weak": 9.8 + tone[:rate], "blip": tone[:3], "still": 0 * tone[:9]}, rate)
    strong, heard_rate = soundfile.read(decoded(found["strong"].sound))
    assert len(strong) / heard_rate == pytest.approx(15, abs=0.3)
    assert found["strong"].caption.startswith(f"16 s at {rate:,} Hz, the first 15 s shown")
    assert np.abs(np.fft.rfft(strong)).argmax() * heard_rate / len(strong) == pytest.approx(200, abs=1)


def test_signals_of_like_strength_share_a_scale():
    tone = np.sin(np.arange(8000) / 5)
    found = drawn({"strong": 3 * tone, "weak": tone})
    assert [heights(one).max() for one in found.values()] == pytest.approx([1, 1 / 3], abs=0.01)
    strong, weak = (soundfile.read(decoded(one.sound))[0].std() for one in found.values())
    assert strong / weak == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize(
    ("samples", "spiked", "words"),
    [(1, "a", "cut off"), (1, "abc", "cut off"), (200, "a", "cut off"), (8000, "a", "reduced")],
)
def test_a_spike_or_a_loud_signal_flattens_no_signal(samples, spiked, words):
    files = {name: 0.01 * np.sin(np.arange(8000) / 5 + 1) for name in "abc"} | {"faint": 1e-5 * np.sin(np.arange(8000))}
    for name in spiked:
        files[name][:samples] *= 5000
    found = drawn(files)
    assert all(np.quantile(heights(one), 0.75) > 0.5 for one in found.values())
    assert all(soundfile.read(decoded(one.sound))[0].std() > 0.01 for one in found.values())
    assert words in found["a"].caption and "magnified" in found["faint"].caption


def test_each_cell_has_its_count_and_its_own_images(run):
    view = touch.view(finished.finished_task(run, "demo-touch"))
    material, result = view.tracks[0], run.result("demo-touch", "material")
    counts = {(truth, answer): count for truth, answer, count in material.counts}
    assert counts == {cell: n for cell, n in np.ndenumerate(result.details["confusion_matrix"]) if n}
    answers = run.predictions("demo-touch").filter(track="material").join(run.key("demo-touch").table, on="id")
    wrong = answers.filter(pl.col("prediction") != pl.col("material"))
    shown = [(view.names[e.image], material.classes[e.truth], material.classes[e.answer]) for e in material.examples]
    assert {row for row in shown if row[1] != row[2]} == set(wrong.select("id", "material", "prediction").rows())
    first = material.worst[0]
    assert first.margin == pytest.approx(wrong["margin"].max(), rel=0.01)
    original = read_image(load_task_data(run.task("demo-touch")).open_media(), view.names[first.image])
    assert np.abs(np.asarray(Image.open(decoded(view.pictures[first.image])), float) - np.asarray(original)).mean() < 6
    recalls = result.details["per_class_accuracy"]
    assert {row[0]: row[-2] for row in material.by_class.rows} == {c: f"{100 * r:.1f}" for c, r in recalls.items()}


def test_a_limit_leaves_images_in_every_cell_and_an_answer_may_name_no_class(run, monkeypatch):
    task = finished.finished_task(run, "demo-touch")
    vague = pl.when(pl.int_range(pl.len()) % 9 == 0).then(pl.lit(touch.NO_CLASS)).otherwise("prediction")
    monkeypatch.setattr(touch, "MOST_IMAGES", 70)
    view = touch.view(
        replace(
            task, results=task.results[:1], predictions=task.predictions.with_columns(prediction=vague, answer="id")
        )
    )
    [track] = view.tracks
    assert len(view.pictures) == 70 and "--all-media" in view.left_out[0]
    assert set(Counter((e.truth, e.answer) for e in track.examples)) == {cell[:2] for cell in track.counts}
    assert all(example.words == view.names[example.image] for example in track.examples)
    assert touch.NO_CLASS in {track.classes[answer] for _, answer, _ in track.counts}


def test_predictions_made_elsewhere_have_no_margin_and_perhaps_no_media(monkeypatch):
    run = hbench.evaluate("random", "demo-touch", tracks="hardness")
    write_predictions(RunFolder(run.path).predictions("demo-touch"), run.predictions("demo-touch").drop("margin"))

    def out_of_reach(task):
        raise UnavailableError("Cannot download them.")

    monkeypatch.setattr(finished, "load_task_data", out_of_reach)
    html = page.render(run)
    assert "fixed random draw" in html and "media are not at hand" in html and "Cannot download" not in html
    assert "Most confidently" not in html and "image/webp" not in html


def test_the_command_writes_a_page_and_nothing_else(cli):
    run = hbench.evaluate("random", "demo-touch", tracks="hardness")
    assert cli("inspect", run.path).strip().endswith("report.html")
    assert run.plan.tasks[0].digest in (run.path / "report.html").read_text()
    with pytest.raises(hbench.HbenchError, match=r"ends in \.html"):
        cli("inspect", run.path, "--out", run.path / "results.json")
    assert hbench.load_run(run.path).results == run.results
