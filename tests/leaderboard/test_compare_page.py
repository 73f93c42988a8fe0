"""The page that compares two models, in headless Chromium."""

import re

import pytest
from scipy.special import stdtr, stdtrit

from hbench.comparison import compare

expect = pytest.importorskip("playwright.sync_api").expect


def numbers(page, selector):
    text = " ".join(page.locator(selector).all_text_contents()).replace("\N{MINUS SIGN}", "-")
    return [float(number) for number in re.findall(r"[-+]?\d+\.?\d*", text)]


def chosen(page):
    return [page.get_by_label(f"Model {side}").input_value() for side in "AB"]


@pytest.mark.parametrize(
    ("a", "b"), [("middle-2", "strong"), ("middle-10", "middle-2"), ("frozen", "middle-10"), ("strong", "shallow")]
)
def test_it_gives_the_figures_of_hbench_compare(visit, league, a, b):
    """middle 10 has two modes, and shallow has only ten ranks."""
    found = compare(league / "submissions" / a, league / "submissions" / b).differences
    expected = [d for d in found if d.first.partition(" (")[0] != d.second.partition(" (")[0]]
    page = visit(f"compare.html?a={a}&b={b}")
    expect(page.locator("tbody tr")).to_have_count(len(expected))
    shown = zip(*(numbers(page, f"tbody {part}") for part in (".main .score", ".outcome small")), strict=True)
    ends = numbers(page, "tbody .main .interval")
    outcomes = page.locator("tbody .outcome span").all_text_contents()
    verdicts = [
        {d.first: "A is better", d.second: "B is better"}.get(d.better, "Cannot be told apart") for d in expected
    ]
    assert sorted(zip(shown, ends[::2], ends[1::2], outcomes, strict=True)) == sorted(
        (
            (round(100 * d.difference, 1), max(0.001, float(f"{d.p_value:.2g}"))),
            *(round(100 * end, 1) for end in (d.low, d.high)),
            v,
        )
        for d, v in zip(expected, verdicts, strict=True)
    )


def test_its_t_distribution_is_scipys(visit):
    page = visit("compare.html")
    for freedom in (4, 9, 158, 5000):
        for t in (0.1, 2, 8):
            assert page.evaluate(f"tails({t}, {freedom})") == pytest.approx(2 * stdtr(freedom, -t), rel=5e-3, abs=0)
        assert page.evaluate(f"criticalT(0.025, {freedom})") == pytest.approx(stdtrit(freedom, 0.9875), rel=1e-5)


def test_it_says_when_no_test_is_possible(visit):
    page = visit("compare.html?a=middle-2&b=strong")
    page.get_by_role("button", name="Swap").click()
    assert page.evaluate("location.search") == "?a=strong&b=middle-2"
    for a, b, words in (
        ("strong", "veteran", "share no track"),
        ("strong", "edited", "no test is possible in 2"),
        ("strong", "strong", "two different"),
        ("sparse", "sparser", "no test is possible in 2"),
    ):
        page.get_by_label("Model A").select_option(a)
        page.get_by_label("Model B").select_option(b)
        expect(page.locator("#verdict")).to_contain_text(words)


def test_the_address_always_names_the_view(visit, site):
    page = visit("compare.html?a=gone&b=strong")
    expect(page.locator("#astray")).to_contain_text("no model “gone”")
    expect(page.locator("#differences")).to_be_hidden()
    assert chosen(page) == ["", "strong"]

    page.goto((site / "compare.html").as_uri())
    opening = chosen(page)
    assert page.evaluate("location.search") == "?a={}&b={}".format(*opening)
    page.get_by_role("link", name="Skip to the content").press("Enter")
    page.get_by_label("Model B").select_option("guess")
    page.go_back()
    expect(page.get_by_label("Model B")).to_have_value(opening[1])
    assert page.evaluate("location.search") == "?a={}&b={}".format(*opening)


def test_old_figures_go_while_new_ones_load(visit, served):
    page, held = visit("compare.html?a=strong&b=middle-2", base=served), []
    expect(page.locator("#differences")).to_be_visible()
    page.route("**/guess.js", lambda route: held.append(route))
    with page.expect_request("**/guess.js"):
        page.get_by_label("Model B").select_option("guess")
    expect(page.locator("#verdict")).to_have_text("Loading…")
    expect(page.locator("#differences")).to_be_hidden()
    held[0].continue_()
    expect(page.locator("#verdict")).to_contain_text("is better in 10")


def test_a_rankings_sentence_leads_to_its_row(visit):
    page = visit("tasks/physiclear.html?track=hardness")
    page.get_by_role("link", name="Compare the first two").click()
    expect(page.locator("tr.asked")).to_contain_text(["Hardness"])
    assert chosen(page)[0] == "strong"
