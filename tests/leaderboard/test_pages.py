"""What the pages say."""

import dataclasses
import re

import pytest
from msgspec.structs import replace

from hbench.core import registry
from hbench.kinds import find_kind
from hbench.metrics.catalog import declared_metrics
from hbench.metrics.classification import ACCURACY
from hbench.submissions.reading import read_submissions
from hbench.submissions.standings import Division, standings
from hbench_leaderboard.marks import marks_of
from leaderboard.invented import JAPANESE, build_site, invent
from leaderboard.reading import Page


def page_of(folder, task="eeg-laser", **changes):
    manifest = replace(registry.tasks()[task].manifest, **changes)
    build_site(folder / "site", folder / "submissions", manifests=[manifest])
    return folder / f"site/tasks/{task}.html"


@pytest.mark.parametrize(
    ("skills", "words", "badges"),
    [
        ((0.6, 0.2), r"m0 is first \(balanced accuracy 8\d\.\d%\), and its lead over m1 \(.*?\) is real", 2),
        ((0.3, 0.3, 0), r"is first \(.*?\), but its lead may be luck: paired tests cannot tell it from 1 other\.", 4),
        ((0.3,), "m0 is the only entry, and is above chance", 2),
        ((0, 0), "No ranked entry is above chance on this track", 0),
    ],
)
def test_a_ranking_says_who_leads_and_chance_has_no_badge(tmp_path, skills, words, badges):
    for number, skill in enumerate(skills):
        invent(tmp_path / "submissions", f"m{number}", skill, ["eeg-laser"])
    page = page_of(tmp_path)
    assert re.search(words, Page(page).text)
    assert page.read_text(encoding="utf-8").count('class="rank first"') == badges


def test_with_too_few_units_nothing_is_claimed(site):
    text = Page(site / "tasks/eeg-laser-graded.html").text
    assert "too few subjects to test any lead" in text and "too few units" in text
    assert "≈ chance" not in text


def test_each_metric_has_its_own_chance(site):
    text = Page(site / "models/strong.html").text
    assert re.search(r"Material Among .*?chance 11\.1[\d. ]+to [\d.]+ ?chance 20\.0", text)
    assert "Balanced accuracy chance 11.1%" in (text := Page(site / "tasks/physiclear.html").text)
    assert "Accuracy chance 20.0%" in text


def test_ten_ranks_keep_their_scores_and_say_why_they_have_no_rank(site, league):
    [shallow] = [one for one in read_submissions(league / "submissions") if one.id == "shallow"]
    scores = [f"{100 * score.value:.1f}" for score in shallow.entries[0].results[0].metrics.values()]
    row = re.search("Not ranked . shallow (.*?) s ", Page(site / "tasks/hapticcap-core.html").text)[1]
    assert "only the first ten ranks" in row and "no mAP" in row
    assert len(scores) == 4 and all(score in row for score in scores)


@pytest.mark.parametrize("page", ["models.html", "tasks/hapticcap-core.html", f"models/{JAPANESE}.html"])
def test_a_design_with_the_test_items_in_view_is_marked(site, page):
    assert "chosen with the task's test items in view" in Page(site / page).text


def test_a_refused_entry_is_said_to_have_failed(site):
    text = Page(site / "models/edited.html").text
    assert "failed hbench verify" in text and "recomputed" not in text


def test_tasks_without_a_ranking_say_why_or_lead_to_one(site):
    assert ("a", "hapticcap-core.html") in Page(site / "tasks/hapticcap.html").addresses
    text = Page(site / "tasks/hapticgen-dev.html").text
    assert "never ranked" in text and "dev task" in text and "is first" not in text
    assert "Dev tasks" in Page(site / "index.html").text


def test_a_track_states_what_it_can_detect(tmp_path):
    invent(tmp_path / "submissions", "one", 0.3, ["eeg-laser"])
    text = Page(page_of(tmp_path, resolution={"sr": 0.0432})).text
    assert re.findall(r"can detect is about ([\d.]+) points", text) == ["4.3"]


def test_a_metric_with_another_range_and_direction(tmp_path, monkeypatch):
    loss = dataclasses.replace(
        ACCURACY,
        name="loss",
        label="Loss",
        score=lambda counts: 40 * (1 - ACCURACY.score(counts)),
        chance=lambda counts: 20,
        bounds=(0, float("inf")),
        higher_is_better=False,
    )
    monkeypatch.setitem(declared_metrics(), "loss", loss)
    monkeypatch.setattr(type(find_kind("eeg")), "metrics", (loss, ACCURACY))
    for name, skill in (("poor", 0.2), ("good", 0.8), ("wrong", -0.5)):
        invent(tmp_path / "submissions", name, skill, ["eeg-laser"])
    text = Page(page_of(tmp_path)).text
    assert re.search(r"good is first \(loss [34]\.\d{3}\), and its lead over poor", text)
    assert re.search(r"1 good .* 2 poor .* 3 wrong .*worse than chance", text)


def test_a_guess_is_not_worse_than_a_chance_level_that_lies_above_guessing(site):
    text = Page(site / "tasks/hapticcap-core.html").text
    assert "guess 3.0 2.0 to 3.9≈ chance" in text and "chance 4.0%" in text


def test_a_transfer_has_its_own_group_mark_and_colour(site):
    page = site / "tasks/eeg-laser.html"
    assert "Transfer from eeg-laser-large: traveller is the only entry" in Page(page).text
    assert 'class="strip ranked transfer"' in page.read_text(encoding="utf-8")
    assert "transfer from eeg-laser-largeThe model was fitted once" in Page(site / "models/traveller.html").text


def test_an_unknown_mode_has_a_mark_of_its_own(tmp_path):
    invent(tmp_path, "one", 0.3, ["eeg-laser"])
    manifest = registry.tasks()["eeg-laser"].manifest
    standing = standings(read_submissions(tmp_path), [manifest])[0].standings[0]
    [mark] = marks_of(standing, Division("few-shot", False, False), manifest, None)
    assert (mark.key, mark.label, mark.warns) == ("few-shot", "few-shot", False)
