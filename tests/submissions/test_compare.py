import csv
import json
from dataclasses import replace

import pytest
from msgspec.structs import replace as changed
from scipy import stats

from hbench._util.errors import HbenchError
from hbench.comparison import compare
from hbench.metrics.intervals import unit_values


def test_a_difference_is_scipys_paired_t_test_corrected_for_the_comparisons_shown(made):
    good, random = made("good"), made("eeg")
    test = stats.ttest_rel(*(unit_values(run.result("eeg", "sr").per_unit, "accuracy") for run in (good, random)))
    [alone] = compare(good, random, tracks=["sr"], metric="accuracy").differences
    assert (alone.p_value, alone.low, alone.high) == pytest.approx((test.pvalue, *test.confidence_interval()))
    six = compare(good, random, made("bad"), metric="accuracy").differences
    [among] = [d for d in six if (d.track, d.difference) == ("sr", alone.difference)]
    assert len(six) == 6 and among.p_value == pytest.approx(min(1, 6 * test.pvalue))
    assert among.low == pytest.approx(test.confidence_interval(1 - 0.05 / 6).low)


def test_a_run_cannot_be_told_from_its_own_submission(made, submitted, cli):
    output = json.loads(cli("compare", made("good").path, submitted("good").folder, "--json"))
    assert [(d["difference"], d["p_value"], d["better"]) for d in output["differences"]] == [(0, 1, None)] * 2


def test_runs_of_one_model_get_different_names_and_the_better_one_wins(made):
    [difference] = compare(made("bad"), made("good").path, tracks=["ps"]).differences
    assert difference.better == made("good").path.name != difference.first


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
        (["good", "good"], {}, "two different"),
        (["good", "touch"], {}, "in common"),
        (["good", "bad"], {"tracks": ["sp"]}, "no track"),
        (["good", "bad"], {"metric": "ndcg@10"}, "no metric"),
    ],
)
def test_nothing_to_compare_is_an_error(made, runs, options, message):
    with pytest.raises(HbenchError, match=message):
        compare(*map(made, runs), **options)
