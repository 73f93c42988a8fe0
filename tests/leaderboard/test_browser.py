"""The built site in headless Chromium. Every test also fails on a console error or a request that leaves the site."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hbench.comparison import compare
from hbench.submissions.layout import folder_name
from leaderboard.invented import FORMULA, HTML

expect = pytest.importorskip("playwright.sync_api").expect

ROWS = ".track:visible table.sortable >> nth=0 >> tr[data-search]:visible"
PAGES = [
    *("index.html", "models.html", "compare.html", "submit.html", "about.html"),
    *(f"tasks/{name}.html" for name in ("hapticcap-core", "physiclear", "eeg-laser", "touch-and-go", "demo-eeg")),
    *(f"models/{folder_name(name)}.html" for name in ("strong", "W" * 80, HTML)),
]


@pytest.fixture
def visit(browser, site):
    contexts, faults, folder = [], [], f"{site.as_uri()}/"

    def open_page(path, base=folder, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(base) or faults.append(request.url))
        page.goto(base + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def address(page):
    """Asked of the page itself, because Playwright hears of a replaced address only later."""
    return page.evaluate("location.href")


def names(page):
    return page.locator(f"{ROWS} >> .name").all_text_contents()


def row_of(page, name):
    return page.locator("table.sortable tr:visible", has=page.get_by_role("link", name=name, exact=True))


def test_no_page_scrolls_sideways_on_a_phone(visit, site):
    page = visit(PAGES[0], viewport={"width": 390, "height": 800})
    for path in PAGES:
        page.goto((site / path).as_uri())
        assert page.evaluate("document.fonts.ready.then(() => document.documentElement.scrollWidth)") <= 390, path


def test_sorting_stays_within_groups_and_survives_a_reload(visit):
    page = visit("tasks/physiclear.html")
    by_rank, others = names(page), ["frozen", "memoriser", "probe"]
    assert (by_rank[0], by_rank[3:]) == ("strong", ["guess", *others])
    page.get_by_role("button", name="Model").click()
    assert names(page) == ["guess", "middle 2", "middle 10", "strong", *others]
    page.get_by_role("button", name="Time").click()
    page.get_by_role("button", name="Time").click()
    assert address(page).endswith("physiclear.html?sort=-time")
    page.goto(address(page))
    assert names(page) == ["strong", "middle 10", "middle 2", "guess", *others]
    expect(page.locator("th[aria-sort=descending]:visible")).to_have_text("Time")
    page.get_by_role("button", name="Balanced accuracy").click()
    assert names(page) == by_rank


def test_filters_and_the_track_live_in_the_address(visit):
    page = visit("tasks/physiclear.html?track=nonsense&only=nonsense&sort=nonsense")
    assert len(names(page)) == 7
    page.get_by_role("link", name="Hardness").click()
    page.get_by_label("Above chance only").check()
    assert "guess" not in names(page)
    page.get_by_label("Kind of entry").select_option("zero-shot")
    assert names(page) == ["frozen"]
    page.get_by_label("Kind of entry").select_option("trained")
    page.get_by_label("Search the models").fill("Stand-in MIDDLE")
    page.goto(address(page))
    assert names(page) == ["middle 2"]
    expect(page.locator(".track:visible")).to_have_attribute("data-track", "hardness")
    expect(page.locator("output")).to_have_text("1 of 7 shown")
    page.get_by_label("Search the models").fill("absent")
    expect(page.locator("output")).to_have_text("Nothing matches these filters")


def test_the_table_of_models_sorts_with_missing_scores_last(visit):
    page = visit("models.html?sort=hapticcap-core.all")
    listed = page.locator("tbody .name").all_text_contents()
    assert (listed[:2], listed[4], len(listed)) == (["guess", "frozen"], "strong", 15)


def test_entries_are_told_apart(visit, site):
    page = visit("tasks/eeg-laser.html")
    for name, rank, mark in [
        ("peeker", "1", "transductive"),
        ("unchecked", "\N{EN DASH}", "not verified"),
        ("edited", "\N{EN DASH}", "failed verification"),
        ("veteran", "\N{EN DASH}", "older version"),
        ("middle 10", "3\N{EN DASH}4", "made outside the evaluator"),
    ]:
        expect(row_of(page, name).locator(".rank")).to_have_text(rank)
        expect(row_of(page, name).locator(".tag.warns")).to_have_text(mark)
    assert "veteran" not in names(page)

    page.goto(f"{site.as_uri()}/tasks/physiclear.html?track=hardness")
    groups = ["Trained", "Zero-shot", "Trained on this data", "Reference, not ranked"]
    expect(page.locator("table.sortable .group:visible")).to_have_text(groups)
    expect(page.locator(".at-chance:visible")).to_have_count(1)
    expect(row_of(page, "guess")).to_contain_text("≈ chance")
    reference = row_of(page, "strong").locator("line.reference").last.get_attribute("x1")
    assert reference == row_of(page, "probe").locator(".strip svg").get_attribute("x")

    page.goto((site / "tasks/demo-eeg.html").as_uri())
    expect(page.locator("table.sortable .group:visible")).to_have_text(["Not ranked"])


def test_a_point_stands_where_the_axis_says(visit):
    page = visit("tasks/physiclear.html")

    def centre(locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2

    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        ruler = page.locator("table.sortable .ruler:visible")
        twenty, sixty = (centre(ruler.get_by_text(tick, exact=True)) for tick in ("20", "60"))
        drawn = 20 + 40 * (centre(row_of(page, "strong").locator(".point")) - twenty) / (sixty - twenty)
        assert drawn == pytest.approx(float(row_of(page, "strong").locator(".score").inner_text()), abs=0.5)


def test_html_and_formulas_stay_text(visit, site):
    page = visit("tasks/eeg-laser.html")
    assert {HTML, FORMULA} <= set(names(page))
    slug = folder_name(HTML)
    for path in ("tasks/eeg-laser.html", "index.html", "models.html", f"compare.html?a={slug}", f"models/{slug}.html"):
        page.goto(f"{site.as_uri()}/{path}")
        expect(page.locator(".note, .notice").filter(has_text=HTML).first).to_be_visible()
        expect(page.locator("main img, [onerror], [onclick]")).to_have_count(0)
    assert page.title() == f"{HTML} · hbench"
    expect(page.locator("h1")).to_have_text(HTML)


def test_the_comparison_gives_the_intervals_of_hbench_compare(visit, league):
    page = visit("compare.html?a=middle-2&b=strong")
    for other, outcome in (("strong", "B is higher"), ("middle-10", "Cannot be told apart")):
        page.get_by_label("Model B").select_option(other)
        expect(page.locator("tbody .outcome")).to_have_text([outcome] * 10)
        expected = compare(league / "submissions/middle-2", league / "submissions" / other).differences
        shown = page.locator("tbody .interval").all_text_contents()
        ends = [float(end.replace("\N{MINUS SIGN}", "-")) for text in shown for end in text.split(" to ")]
        assert ends == pytest.approx([100 * end for d in expected for end in (d.low, d.high)], abs=0.0501)
    page.get_by_role("button", name="Swap").click()
    assert address(page).endswith("?a=middle-10&b=middle-2")
    for other, words in (
        ("veteran", "share no track"),
        ("edited", "no test is possible in 2"),
        ("middle-10", "two different"),
    ):
        page.get_by_label("Model B").select_option(other)
        expect(page.locator("#verdict")).to_contain_text(words)


def test_tables_read_without_javascript(visit):
    page = visit("tasks/physiclear.html", java_script_enabled=False)
    assert page.locator(".track > h3:visible").all_text_contents() == ["Material", "Hardness", "Roughness"]
    assert page.locator("tr[data-search]:visible .score").count() == 21
    assert page.locator("button:visible, input:visible, select:visible").count() == 0


def test_the_keyboard_reaches_tracks_sorting_and_the_theme(visit):
    page = visit("tasks/eeg-laser.html", color_scheme="dark")

    def press_enter_on(label):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent") == label:
                return page.keyboard.press("Enter")
        return pytest.fail(f"Tab never reaches {label}")

    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 20, 22)")
    for label in ("Dark theme", "Self-report (SR)", "Model"):
        press_enter_on(label)
    assert address(page).endswith("?track=sr&sort=model")
    page.goto(address(page))
    expect(page.locator("body")).to_have_css("background-color", "rgb(250, 249, 246)")


def test_links_work_under_a_sub_path(visit, league):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=league)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page = visit("", base=f"http://127.0.0.1:{server.server_port}/lab/site/")
            for link in ("Laser heat EEG", "strong", "Compare with another"):
                page.get_by_role("link", name=link, exact=True).first.click()
            expect(page.locator("#verdict")).to_contain_text("strong is higher in 10")
            with page.expect_download() as download:
                page.get_by_role("link", name="CSV").click()
            assert download.value.path().read_text(encoding="utf-8").startswith("model,id,task,")
        finally:
            server.shutdown()
