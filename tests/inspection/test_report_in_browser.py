"""One report of three awkward tasks, in Chromium."""

import re
import shutil
from base64 import b64decode
from dataclasses import replace

import msgspec
import numpy as np
import pytest

import hbench
from hbench.metrics.intervals import unit_values
from hbench.reports.page import write_report
from inspection import awkward

WIDTHS = (360, 390, 600, 874, 1400)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("some one")
    tasks = [awkward.touch(folder / "لمس"), awkward.vibrations(folder / "振動", 45), awkward.eeg(folder / "脳波")]
    return hbench.evaluate("random", tasks, out=folder / "runs")


@pytest.fixture(scope="module")
def opened(run):
    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser_path:
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    named = replace(run, plan=msgspec.structs.replace(run.plan, model=awkward.MARKUP))
    path = write_report(named, run.path / "my report é.html")
    with sync_playwright() as playwright:
        tab, troubles = playwright.chromium.launch(executable_path=browser_path).new_page(), []
        tab.on("request", lambda request: request.url.startswith(("data:", path.as_uri())) or troubles.append(request))
        tab.on("pageerror", lambda error: troubles.append(error))
        tab.on("console", lambda message: troubles.append(message.text))
        tab.goto(path.as_uri())
        yield tab, troubles, path


@pytest.fixture(params=[360, 1400])
def tab(opened, request):
    tab, troubles, _ = opened
    resize(tab, request.param)
    tab.reload()
    yield tab
    assert not troubles


def resize(tab, width):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }")


def plain(text):
    return re.sub("[\u2067\u2069]", "", text)


def column(place, number):
    return [plain(text) for text in place.locator(f"tbody td:nth-child({number})").all_text_contents()]


def test_it_keeps_text_as_text_and_holds_no_path(opened, run):
    tab, troubles, path = opened
    assert tab.inner_text("h1") == awkward.MARKUP and tab.title().startswith(awkward.MARKUP)
    assert awkward.MARKUP in tab.locator(".matrix th").all_text_contents()
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert [plain(title) for title in tab.locator("h2").all_text_contents()][:3] == ["لمس", "振動", "脳波"]
    assert run.path.parent.parent.name not in path.read_text()
    colours = set()
    for scheme in ("dark", "light"):
        tab.emulate_media(color_scheme=scheme)
        colours.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2 and not troubles


@pytest.mark.parametrize("width", WIDTHS)
def test_no_result_is_hidden_without_a_cue_and_no_plot_is_too_small(opened, width):
    tab = opened[0]
    resize(tab, width)
    assert tab.evaluate("document.documentElement.scrollWidth") == width
    cut = """frames => frames.filter(frame => frame.scrollWidth > frame.clientWidth + 1)
        .map(frame => [frame.firstElementChild.className, frame.nextElementSibling.checkVisibility()])"""
    assert tab.locator(".scroll").evaluate_all(cut) in ([], [["matrix", True]])
    plots = tab.locator("img.plot").evaluate_all(
        "plots => plots.map(plot => [plot.src, plot.width / plot.naturalWidth])"
    )
    assert len(plots) == 9
    for address, scale in plots:
        sizes = re.findall(r"font(?:-size)?: ([\d.]+)px", b64decode(address.partition(",")[2]).decode())
        assert min(map(float, sizes)) * 4 / 3 * scale >= 11


def test_a_cell_of_the_matrix_leads_to_its_images(tab, run):
    truth, answer = awkward.CLASSES[:2]
    answers = run.predictions("لمس").join(run.key("لمس").table, on="id")
    expected = answers.filter(material=truth, prediction=answer)["id"].to_list()
    cell = tab.locator(f'.matrix [aria-label^="{truth} taken for {answer}"]')
    assert expected and cell.locator("b").inner_text() == str(len(expected))
    cell.click()
    assert sorted(tab.locator("dialog figcaption span:first-child").all_inner_texts()) == sorted(expected)
    tab.wait_for_function("() => [...document.querySelectorAll('dialog img')].every(image => image.naturalWidth)")
    assert tab.locator("dialog img").count() == len(expected)


def test_all_signals_are_in_an_index_that_sorts_and_finds(tab, run):
    place, units = tab.locator(".signals"), run.result("振動", "all").per_unit
    rising = sorted(100 * score for score in units.scores["map"])
    place.get_by_text("Show more").click()
    assert sorted(column(place, 1)) == units.names
    assert list(map(float, column(place, 2))) == pytest.approx(rising, abs=0.06)
    place.get_by_role("button", name="all: map").click()
    assert list(map(float, column(place, 2))) == pytest.approx(rising[::-1], abs=0.06)
    place.locator(".link").first.click()
    hits = [text.removesuffix(" ✓") for text in tab.locator("dialog .found .hit").all_text_contents()]
    true = [re.sub(r"^rank \d+ ", "", text) for text in tab.locator("dialog .true .hit").all_text_contents()]
    assert hits == true and hits
    assert tab.evaluate("document.querySelector('dialog').scrollWidth <= document.querySelector('dialog').clientWidth")
    tab.keyboard.press("Escape")
    place.locator("input").fill("JOSE'S 17.WAV")
    assert column(place, 1) == ["17.wav"]


def test_a_caption_leads_to_the_signals_it_found_and_one_plays_at_a_time(tab):
    ranks = list(map(int, column(tab.locator(".queries"), 2)))
    assert ranks == sorted(ranks, reverse=True)
    tab.locator(".queries .link").first.click()
    playing = "sounds => sounds.filter(sound => !sound.paused).length"
    for sound in tab.locator("dialog audio").all()[:2]:
        play = "async audio => { audio.muted = audio.loop = true; await audio.play(); return audio.duration }"
        assert sound.evaluate(play) == pytest.approx(0.5, abs=0.3)
    assert tab.locator("audio").evaluate_all(playing) == 1
    tab.get_by_role("button", name="Close").click()
    tab.wait_for_function("() => [...document.querySelectorAll('audio')].every(sound => sound.paused)")


def test_subjects_sort_by_which_labels_they_favour(tab, run):
    ps, sr = (run.result("脳波", track).per_unit for track in ("ps", "sr"))
    gaps = dict(zip(ps.names, unit_values(ps, "balanced_accuracy") - unit_values(sr, "balanced_accuracy"), strict=True))
    place = tab.locator(".table", has_text="Balanced accuracy by subject")
    place.get_by_role("button", name="PS less SR").click()
    assert sorted(column(place, 1)) == ps.names
    assert [gaps[name] for name in column(place, 1)] == pytest.approx(np.sort(list(gaps.values())), abs=1e-3)


def test_arabic_that_begins_with_a_latin_word_reads_from_the_right(opened):
    tab = opened[0]
    resize(tab, 1400)
    lefts = """(root, words) => {
        const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), found = [];
        while (texts.nextNode()) {
            const node = texts.currentNode;
            if (node.parentElement.closest("script, .matrix, figure, th") || !node.data.includes(words[0])) continue;
            found.push(words.map(word => {
                const range = new Range(), start = node.data.indexOf(word);
                range.setStart(node, start), range.setEnd(node, start + word.length);
                const box = range.getBoundingClientRect();
                return [box.left, box.top];
            }));
        }
        return found;
    }"""
    found = tab.locator("main").evaluate(lefts, awkward.ARABIC.split()[:2])
    on_one_line = [(first[0], second[0]) for first, second in found if abs(first[1] - second[1]) < 8]
    assert len(on_one_line) > 10 and all(first > second for first, second in on_one_line)
