import numpy as np
import pytest
from scipy import stats

from hbench.core.results import UnitConfusions
from hbench.metrics.intervals import chance_level, estimate, jackknife_of_mean
from hbench.metrics.paired import compare_all


def coverage(intervals, truth):
    return np.mean([interval.low <= truth <= interval.high for interval in intervals])


def test_without_groups_the_interval_is_students():
    values = np.random.default_rng(0).uniform(0.4, 0.7, 12)
    ours = jackknife_of_mean(values).estimate(0.5)
    assert (ours.low, ours.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


@pytest.mark.parametrize("group_spread", [0.0, 0.3, 0.5])
def test_retrieval_intervals_cover_the_truth_with_clustered_signals(group_spread):
    """Ten groups of sixteen signals with precision near 0.06, as in hapticcap-core."""
    random, groups = np.random.default_rng(1), np.repeat(np.arange(10), 16)

    def precisions():
        shared = 1 + group_spread * random.uniform(-np.sqrt(3), np.sqrt(3), 10)[groups]
        return random.binomial(10, np.minimum(1, 0.06 * shared * random.gamma(2, 0.5, 160))) / 10

    samples = [precisions() for _ in range(1500)]
    covered = coverage([jackknife_of_mean(sample, groups.astype(str)).estimate(0) for sample in samples], 0.06)
    print(group_spread, covered)
    assert 0.935 <= covered <= 0.985
    if group_spread == 0.5:
        assert coverage([jackknife_of_mean(sample).estimate(0) for sample in samples], 0.06) < 0.85


def pooled(classes, hits, frames):
    counts = [
        (0, unit, true, predicted, count)
        for unit, (true, hit) in enumerate(zip(classes, hits, strict=True))
        for predicted, count in ((true, hit), ((true + 1) % 3, frames - hit))
        if count
    ]
    return UnitConfusions(names=list(map(str, range(len(classes)))), classes=list("abc"), pooled=True, counts=counts)


@pytest.mark.parametrize("metric", ["balanced_accuracy", "accuracy"])
def test_pooled_intervals_cover_the_truth_with_frames_clustered_in_items(metric):
    random, classes = np.random.default_rng(2), [0] * 9 + [1] * 25 + [2] * 25
    samples = (pooled(classes, random.binomial(6, random.beta(1.1, 0.9, 59)), 6) for _ in range(1000))
    covered = coverage([estimate(sample, metric) for sample in samples], 0.55)
    print(metric, covered)
    assert 0.93 <= covered <= 0.975


def test_a_class_with_one_unit_is_never_lost():
    # Were the class dropped with its unit, one replicate would jump from 2/3 to 1.
    result = estimate(pooled([0, 0, 1, 1, 2], [4, 4, 4, 4, 0], 4), "balanced_accuracy")
    assert (result.low, result.value, result.high) == pytest.approx([2 / 3] * 3)


def test_more_frames_of_the_same_items_do_not_narrow_the_interval():
    classes, hits = [0, 0, 1, 1, 2, 2], np.array([1, 4, 2, 3, 4, 0])
    assert estimate(pooled(classes, hits, 4), "accuracy") == estimate(pooled(classes, hits * 100, 400), "accuracy")


def test_chance_is_the_best_constant_answer():
    units = pooled([0, 1, 1, 1], [0, 0, 0, 0], 5)
    assert (chance_level(units, "accuracy"), chance_level(units, "balanced_accuracy")) == (0.75, 0.5)


def test_one_unit_gives_an_interval_that_says_nothing():
    result = jackknife_of_mean([0.7]).estimate(0.5)
    assert (result.low, result.high) == (0, 1)


def test_paired_tests_are_students_with_bonferronis_correction():
    scores = np.random.default_rng(3).normal([[0.5], [0.55], [0.6]], 0.05, (3, 14))
    compared = compare_all([jackknife_of_mean(row) for row in scores])
    reference = stats.ttest_rel(scores[2], scores[0])
    assert compared.p_values[2, 0] == pytest.approx(3 * reference.pvalue)
    high = compared.differences[2, 0] + compared.half_widths[2, 0]
    assert high == pytest.approx(reference.confidence_interval(1 - 0.05 / 3).high)


def test_ranks_are_ranges_and_pairing_sees_through_the_units_differences():
    random = np.random.default_rng(4)
    subjects = random.uniform(0.3, 0.8, 20)
    models = [subjects + gain + random.normal(0, 0.01, 20) for gain in (0.05, 0.0, 0.0, -0.05)]
    ranges = compare_all([jackknife_of_mean(model) for model in [*models, models[3]]]).rank_ranges()
    assert ranges == [(1, 1), (2, 3), (2, 3), (4, 5), (4, 5)]


def test_equal_models_are_told_apart_in_under_one_family_of_twenty():
    random = np.random.default_rng(5)
    families = (compare_all([jackknife_of_mean(row) for row in random.random((6, 15))]) for _ in range(600))
    assert 0.01 < np.mean([set(family.rank_ranges()) != {(1, 6)} for family in families]) < 0.06
