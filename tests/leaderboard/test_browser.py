"""The built site in headless Chromium: its tables, charts and layout."""

import csv

import pytest

from hbench.core import registry
from hbench.submissions.layout import folder_name
from leaderboard.invented import FORMULA, HTML, JAPANESE, build_site, invent

expect = pytest.importorskip("playwright.sync_api").expect

ROWS = ".track:visible table.sortable >> nth=0 >> tr[data-search]:visible"
PAGES = [
    *("index.html", "models.html", "compare.html?a=middle-10&b=middle-2", "submit.html", "about.html"),
    *(f"tasks/{name}.html" for name in ("hapticcap-core", "physiclear", "eeg-laser", "touch-and-go")),
    *(f"models/{folder_name(name)}.html" for name in ("strong", "W" * 80, HTML)),
]
LAYOUT_FAULTS = """async () => {
  await document.fonts.ready;
  const faults = document.documentElement.scrollWidth > innerWidth ? ["The page scrolls sideways"] : [];
  for (const sheet of document.querySelectorAll(".sheet, .scrolls:has(.matrix)"))
    if (sheet.scrollWidth > sheet.clientWidth + 1) faults.push(`Cut: ${sheet.innerText.slice(0, 60)}`);
  const range = new Range();
  for (const name of document.querySelectorAll("table .name"))
    for (const word of name.textContent.matchAll(/(?<!\\S)\\w{2,16}(?!\\S)/g)) {
      range.setStart(name.firstChild, word.index);
      range.setEnd(name.firstChild, word.index + word[0].length);
      if (range.getClientRects().length > 1) faults.push(`Broken: ${word[0]}`);
    }
  return faults;
}"""


def address(page):
    """Asked of the page itself, because Playwright hears of a replaced address only later."""
    return page.evaluate("location.href")


def names(page):
    return page.locator(f"{ROWS} >> .name").all_text_contents()


def row_of(page, name):
    return page.locator("table.sortable tr:visible", has=page.get_by_role("link", name=name, exact=True))


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    return list(csv.DictReader(download.value.path().read_text(encoding="utf-8").splitlines()))


def test_at_no_width_is_a_table_cut_or_a_name_broken(visit, site):
    page = visit(PAGES[0])
    for path in PAGES:
        page.goto(f"{site.as_uri()}/{path}")
        for width in (360, 600, 700, 874, 940, 1010, 1150, 1400):
            page.set_viewport_size({"width": width, "height": 400})
            assert page.evaluate(LAYOUT_FAULTS) == [], (path, width)


def test_a_phone_shows_metrics_and_intervals_and_opens_a_caveat_on_a_tap(visit, site):
    page = visit("index.html", viewport={"width": 390, "height": 800}, has_touch=True)
    for path in ("models.html", "models/middle-10.html", "compare.html?a=middle-10&b=strong", "tasks/eeg-laser.html"):
        page.goto(f"{site.as_uri()}/{path}")
        expect(page.get_by_text("Balanced accuracy").locator("visible=true").first).to_be_visible()
        assert page.locator(".interval:visible").count() == page.locator(".interval:not([hidden] *)").count() > 5
        mark = page.locator(".mark", has_text="made outside the evaluator").first
        expect(mark.locator("p")).to_be_hidden()
        mark.locator("summary").tap()
        expect(mark.get_by_text("came as a file")).to_be_visible()


def test_the_csv_and_the_chart_hold_the_rows_shown(visit, site):
    page = visit("tasks/physiclear.html")
    page.get_by_role("link", name="Hardness").click()
    page.get_by_role("button", name="Time").click()
    page.get_by_role("button", name="Time").click()
    page.get_by_label("Search the models").fill("middle")
    rows = downloaded(page)
    assert [(row["model"], row["track"]) for row in rows] == [("middle 10", "hardness"), ("middle 2", "hardness")]
    scores = page.locator(f"{ROWS} >> .score").all_text_contents()
    assert [f"{100 * float(row['balanced_accuracy']):.1f}" for row in rows] == scores
    button, table = (page.locator(f"{part}:visible").bounding_box() for part in ("#export", "table.sortable"))
    assert 0 < table["y"] - button["y"] < 80
    assert sorted(page.locator(".lettered .name:visible").all_text_contents()) == ["middle 10", "middle 2"]
    expect(page.locator(".chart g:visible")).to_have_count(2)
    expect(page.locator(".frontier:visible")).to_have_count(0)

    page.goto(f"{site.as_uri()}/models.html?q=cell")
    assert [(row["model"], row["track"]) for row in downloaded(page)] == [(f"'{FORMULA}", "ps"), (f"'{FORMULA}", "sr")]


def test_a_point_without_a_letter_gets_one_from_a_filter(visit, tmp_path):
    for number in range(12):
        invent(tmp_path / "all", f"m{number:02}", number / 20, ["eeg-laser"], seconds=100 - number)
    build_site(tmp_path / "site", tmp_path / "all", manifests=[registry.tasks()["eeg-laser"].manifest])
    page = visit("tasks/eeg-laser.html", base=f"{(tmp_path / 'site').as_uri()}/")
    assert "m00" not in page.locator(".lettered .name:visible").all_text_contents()
    page.get_by_label("Search the models").fill("m00")
    expect(page.locator(".lettered .name:visible")).to_have_text(["m00"])
    expect(page.locator(".lettering:visible, .lettered b:visible")).to_have_text(["a", "a"])


def test_a_search_ignores_case_accents_and_punctuation(visit):
    page = visit("tasks/hapticcap-core.html")
    for words, found in {
        "zero-shot": ["middle 10", "frozen"],
        "Zero shot": ["middle 10", "frozen"],
        "stand\N{EN DASH}in": ["middle 2"],
        **dict.fromkeys(
            ("jose", "JOSÉ soren", "o'model", "o\N{RIGHT SINGLE QUOTATION MARK}model", "触覚"), (JAPANESE,)
        ),
    }.items():
        page.get_by_label("Search the models").fill(words)
        assert names(page) == list(found), words


def test_back_restores_the_view_that_its_address_names(visit):
    page = visit("tasks/physiclear.html")
    page.get_by_role("link", name="Skip to the content").press("Enter")
    page.get_by_role("link", name="Hardness").click()
    page.get_by_label("Search the models").fill("guess")
    page.go_back()
    expect(page.locator(".track:visible")).to_have_attribute("data-track", "material")
    assert address(page).endswith("physiclear.html") and len(names(page)) == 7


def test_a_refused_entry_is_off_the_plot_and_last_in_any_order(visit, site):
    page = visit("tasks/eeg-laser.html?sort=-balanced_accuracy")
    assert set(names(page)[-2:]) == {"edited", "unchecked"}
    expect(row_of(page, "edited").locator("svg")).to_have_count(0)
    expect(page.locator(".chart", has_text="edited")).to_have_count(0)
    page.goto(f"{site.as_uri()}/models.html?sort=-eeg-laser.ps")
    listed = page.locator(".listing", has_text="Laser").locator(".name").all_text_contents()
    assert listed[0] == "peeker" and listed.index("edited") > listed.index("guess")
    expect(row_of(page, "edited")).to_contain_text("failed verification")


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
    assert len(names(page)) == 7 and address(page).endswith("physiclear.html")
    expect(page.get_by_role("status").first).to_contain_text("no track “nonsense”")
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
    expect(page.locator("output")).to_have_text("1 of 7 rows")
    page.get_by_label("Search the models").fill("absent")
    expect(page.locator("output")).to_have_text("Nothing matches these filters")


def test_the_table_of_models_sorts_with_missing_scores_last(visit):
    page = visit("models.html?sort=hapticcap-core.all")
    listed = page.locator("table").first.locator("tbody .name").all_text_contents()
    assert (listed[:3], listed[-2:]) == (["guess", JAPANESE, "frozen"], ["strong", "shallow"])


def test_entries_are_told_apart(visit, site):
    page = visit("tasks/eeg-laser.html")
    for name, rank, mark in [
        ("peeker", "1", "transductive"),
        ("unchecked", "\N{EN DASH}", "not verified"),
        ("edited", "\N{EN DASH}", "failed verification"),
        ("veteran", "\N{EN DASH}", "older version"),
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
        expect(page.locator(".mark p, .notice").filter(has_text=HTML).first).to_be_attached()
        expect(page.locator("main img, [onerror], [onclick]")).to_have_count(0)
    assert page.title() == f"{HTML} · hbench"
    expect(page.locator("h1")).to_have_text(HTML)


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


def test_links_work_under_a_sub_path_and_for_a_name_in_another_script(visit, served):
    page = visit("", base=served)
    for link in ("HapticCap (core)", JAPANESE, "Compare with another"):
        page.get_by_role("link", name=link, exact=True).first.click()
    expect(page.locator("#verdict")).to_contain_text("is better in 5")
    expect(page.get_by_label("Model A")).to_have_value(JAPANESE)
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.path().read_text(encoding="utf-8").startswith("model,id,task,")
