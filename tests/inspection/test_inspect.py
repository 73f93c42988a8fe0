import io
import re
import shutil
from base64 import b64decode
from dataclasses import replace
from pathlib import Path

import msgspec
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
from hbench.kinds.retrieval import view as vibration, waveforms
from hbench.kinds.touch import view as touch
from hbench.kinds.touch.images import read_image
from hbench.reports import finished, page
from hbench.runs.folder import RunFolder

MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return hbench.evaluate("random", suite="demo", out=tmp_path_factory.mktemp("runs"))


@pytest.fixture
def few_signals(monkeypatch):
    monkeypatch.setattr(vibration, "MOST_SIGNALS", 5)


def decoded(address):
    return io.BytesIO(b64decode(address.partition(",")[2]))


def test_signals_span_the_ranks_and_their_ticks_give_the_score(run, few_signals):
    view, result = vibration.view(finished.finished_task(run, "demo-retrieval")), run.result("demo-retrieval", "all")
    scores, key = result.per_unit.scores, run.key("demo-retrieval").table
    shown = [card.rankings[0].score for card in view.signals]
    assert shown == sorted(shown, reverse=True)
    assert (shown[0], shown[-1]) == (max(scores["map"]), min(scores["map"]))
    assert "Of 120 signals, 5 are shown" in view.left_out[0]
    for card in view.signals:
        ticks = sum(hit for _, hit in card.rankings[0].captions)
        assert ticks / 10 == scores["precision@10"][result.per_unit.names.index(card.name)]
        assert sorted(text for _, text in card.true_captions) == sorted(key.filter(id=card.name)["text"])


def test_a_run_scored_only_within_batches(few_signals):
    run = hbench.evaluate("random", "demo-retrieval", tracks="in-batch@sensory")
    view = vibration.view(finished.finished_task(run, "demo-retrieval"))
    assert [len(card.rankings[0].captions) for card in view.signals] == [10] * 5
    assert "several batches" in view.left_out[-1]


@pytest.mark.parametrize("rate", [800, 44_100])
def test_a_trace_plays_at_its_pitch_and_strength_without_gravity(rate):
    tone = np.sin(2 * np.pi * 200 * np.arange(16 * rate) / rate)
    files = {"strong": 9.8 + 4 * tone, "weak": 9.8 + tone[:rate], "blip": tone[:3]}

    class Media:
        def read(self, name):
            return encode_wav(files[name], rate)

    drawn = waveforms.waveforms(Media(), list(files))
    (strong, heard_rate), (weak, _) = (soundfile.read(decoded(drawn[name].sound)) for name in ("strong", "weak"))
    assert len(strong) / heard_rate == pytest.approx(15, abs=0.3)
    assert drawn["strong"].caption.startswith("the first 15 s of 16 s")
    assert np.abs(np.fft.rfft(strong)).argmax() * heard_rate / len(strong) == pytest.approx(200, abs=1)
    assert strong.std() / weak.std() == pytest.approx(4, rel=0.15)


def test_mistakes_are_the_most_confident_and_show_their_own_image(run):
    [material, *_] = touch.view(finished.finished_task(run, "demo-touch")).tracks
    answers = run.predictions("demo-touch").filter(track="material").join(run.key("demo-touch").table, on="id")
    wrong = answers.filter(pl.col("prediction") != pl.col("material"))
    margins = [mistake.margin for mistake in material.mistakes]
    assert margins == sorted(margins, reverse=True) and margins[0] == wrong["margin"].max()
    shown = wrong.filter(pl.col("id").is_in([mistake.name for mistake in material.mistakes]))
    assert len(shown) == 24 and shown.group_by("item").len()["len"].max() <= 2
    first = material.mistakes[0]
    original = read_image(load_task_data(run.task("demo-touch")).open_media(), first.name)
    assert np.abs(np.asarray(Image.open(decoded(first.image)), float) - np.asarray(original)).mean() < 6
    recalls = run.result("demo-touch", "material").details["per_class_accuracy"]
    assert {row[0]: row[3] for row in material.classes.rows} == {c: f"{100 * r:.1f}" for c, r in recalls.items()}


def test_predictions_made_elsewhere_have_no_margin_and_perhaps_no_media(monkeypatch):
    run = hbench.evaluate("random", "demo-touch", tracks="hardness")
    write_predictions(RunFolder(run.path).predictions("demo-touch"), run.predictions("demo-touch").drop("margin"))

    def out_of_reach(task):
        raise UnavailableError("Cannot download them.")

    monkeypatch.setattr(finished, "load_task_data", out_of_reach)
    html = page.render(run)
    assert "fixed random draw" in html and "Cannot download them." in html and "taken for <b" in html
    assert "Most confidently" not in html and "image/jpeg" not in html


def test_a_long_table_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(page, "MOST_ROWS", 1)
    html = page.render(hbench.evaluate("random", "demo-touch", tracks="hardness"))
    assert "Cut to the first 1 rows" in html and "<td>accuracy</td>" not in html


def test_the_command_writes_a_page_and_nothing_else(cli):
    run = hbench.evaluate("random", "demo-touch", tracks="hardness")
    assert cli("inspect", run.path).strip().endswith("report.html")
    assert run.plan.tasks[0].digest in (run.path / "report.html").read_text()
    with pytest.raises(hbench.HbenchError, match=r"ends in \.html"):
        cli("inspect", run.path, "--out", run.path / "results.json")
    assert hbench.load_run(run.path).results == run.results


def test_in_a_browser_it_loads_nothing_plays_and_keeps_text_as_text(run, few_signals, monkeypatch):
    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser_path:
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    monkeypatch.setattr(vibration, "texts_of", lambda key, documents: pl.Series("text", [MARKUP] * len(documents)))
    named = replace(run, plan=msgspec.structs.replace(run.plan, model=MARKUP))
    path = page.write_report(named, Path("my report é.html"))
    assert not re.search(r"<script|(src|href)=\"(?!data:|#)", path.read_text())
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=browser_path).new_page(viewport={"width": 380, "height": 800})
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(path.as_uri())
        assert tab.inner_text("h1") == MARKUP and tab.locator("ol li").first.inner_text().startswith(MARKUP)
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert tab.locator("img.plot").count() == 3 + 6
        play = "async audio => { audio.muted = true; await audio.play(); return audio.duration }"
        assert tab.locator("audio").first.evaluate(play) == pytest.approx(1, abs=0.3)
        assert tab.evaluate("document.documentElement.scrollWidth") == 380
        colours = set()
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            colours.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(colours) == 2
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
