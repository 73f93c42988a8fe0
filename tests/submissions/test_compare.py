import csv
import json
from dataclasses import replace

import pytest
from msgspec.structs import replace as changed
from scipy import stats

from hbench._util.errors import HbenchError
from hbench.comparison import compare
from hbench.metrics.intervals import unit_values


def test_a_difference_is_scipys_paired_t_test(made):
    good, random = made("good"), made("eeg")
    test = stats.ttest_rel(*(unit_values(run.result("eeg", "sr").per_unit, "accuracy") for run in (good, random)))
    [alone] = compare(good, random, tracks=["sr"], metric="accuracy").differences
    assert (alone.p_value, alone.low, alone.high) == pytest.approx((test.pvalue, *test.confidence_interval()))


def test_among_several_models_each_has_holms_step_down_and_a_range_of_ranks(made):
    runs = [made(name) for name in ("good", "eeg", "bad")]
    scores = [unit_values(run.result("eeg", "ps").per_unit, "accuracy") for run in runs]

    def stepped(own, other):
        raw = {rival: stats.ttest_rel(scores[own], scores[rival]).pvalue for rival in {0, 1, 2} - {own}}
        return min(1, max(2 * min(raw.values()), raw[other]))

    compared = compare(*runs, tracks=["ps"], metric="accuracy")
    expected = [max(stepped(a, b), stepped(b, a)) for a, b in ((0, 1), (0, 2), (1, 2))]
    assert [difference.p_value for difference in compared.differences] == pytest.approx(expected)
    assert [(rank.model, rank.best, rank.worst) for rank in compared.ranks] == [
        ("Threshold", 1, 1),
        ("random", 2, 2),
        ("Threshold (flip=true)", 3, 3),
    ]


def test_a_run_cannot_be_told_from_its_own_submission(made, submitted, cli):
    output = json.loads(cli("compare", made("good").path, submitted("good").folder, "--json"))
    assert [(d["difference"], d["p_value"], d["better"]) for d in output["differences"]] == [(0, 1, None)] * 2


def test_runs_of_one_model_get_different_names_and_the_better_one_wins(made):
    [difference] = compare(made("bad"), made("good").path, tracks=["ps"]).differences
    assert (difference.first, difference.better) == ("Threshold (flip=true)", "Threshold")


def test_different_advantages_show_in_the_names(made, submitted):
    [difference] = compare(made("eeg"), submitted("good", trained_on=["eeg"]), tracks=["ps"]).differences
    assert difference.first == "random (trained)" and "trained on this data" in difference.second


def test_names_stay_text_in_each_format(made, submitted, cli):
    sources = (submitted("good", "=1+1 & a_b|c").folder, made("eeg").path)
    rows = list(csv.DictReader(cli("compare", *sources, "--format", "csv").splitlines()))
    assert [row["A"] for row in rows] == ["'=1+1 & a_b|c"] * 2 and float(rows[0]["A - B"]) > 0
    assert r"=1+1 \& a\_b\textbar{}c" in cli("compare", *sources, "--format", "latex")
    assert r"a_b\|c" in cli("compare", *sources, "--format", "markdown")


def test_only_equal_digests_are_compared(made):
    other = replace(made("bad"), results=[changed(result, digest="0") for result in made("bad").results])
    with pytest.raises(HbenchError, match="different versions or digests"):
        compare(made("good"), other)
    three = compare(made("good"), other, made("eeg"))
    assert len(three.differences) == 2 and "not compared" in three.notes[0]


@pytest.mark.parametrize(
    ("runs", "options", "message"),
    [
        (["good", "good"], {}, "2 different"),
        (["good", "touch"], {}, "in common"),
        (["good", "bad"], {"tracks": ["sp"]}, "no track"),
        (["good", "bad"], {"metric": "ndcg@10"}, "no metric"),
    ],
)
def test_nothing_to_compare_is_an_error(made, runs, options, message):
    with pytest.raises(HbenchError, match=message):
        compare(*map(made, runs), **options)
