from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from hbench.core.results import UnitConfusions
from hbench.metrics.classification import MACRO_F1
from hbench.metrics.intervals import _without_each_unit, chance_level, estimate, jackknife, jackknife_of_mean
from hbench.metrics.paired import PairedTests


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


def test_a_class_with_one_unit_is_never_lost_and_is_taken_as_uncertain():
    # Were the class dropped with its unit, one replicate would jump from 2/3 to 1.
    units = pooled([0] * 30 + [1] * 30 + [2], [4] * 60 + [0], 4)
    assert not jackknife(units, "balanced_accuracy").levels[0].any()
    result = estimate(units, "balanced_accuracy")
    assert result.value == pytest.approx(2 / 3) and result.low < 1 / 3


@pytest.mark.parametrize(
    "sizes", [(1,) * 5, (1,) * 20, (2, 2), (2, 2, 2), (3, 3), (4, 4), (1, 40), (2, 40), (5, 40), (8, 8, 8)]
)
@pytest.mark.parametrize("lean", [0, 0.6])
def test_a_model_that_knows_nothing_is_seldom_above_chance_however_few_the_objects(sizes, lean):
    """Every frame of an object gets one answer. With `lean`, it favours the smallest class."""
    random, truth = np.random.default_rng(6), np.repeat(np.arange(len(sizes)), sizes)
    shares = lean * np.eye(len(sizes))[0] + (1 - lean) / len(sizes)
    names, classes = list(map(str, range(len(truth)))), list(map(str, range(len(sizes))))

    def guessed():
        answers = random.choice(len(sizes), len(truth), p=shares)
        counts = [(0, unit, true, answer, 8) for unit, (true, answer) in enumerate(zip(truth, answers, strict=True))]
        return jackknife(UnitConfusions(names=names, classes=classes, pooled=True, counts=counts), "balanced_accuracy")

    scores = [guessed() for _ in range(400)]
    assert np.mean([score.value - score.half_width() > 1 / len(sizes) for score in scores]) <= 0.05
    assert np.mean(PairedTests.of(scores).p_values < 0.05) <= 0.05


@pytest.mark.parametrize(("subjects", "features"), [(5, 4), (20, 1), (20, 18)])
def test_a_model_trained_on_noise_is_seldom_above_chance_though_folds_share_their_training(subjects, features):
    random, signs, found = np.random.default_rng(7), np.tile([-1, 1], 20), []
    for _ in range(1500):
        signed = random.normal(size=(subjects, 40, features)) * signs[:, None]
        others = signed.sum(axis=(0, 1)) - signed.sum(axis=1)
        score = jackknife_of_mean((np.einsum("stf,sf->st", signed, others) > 0).mean(axis=1))
        found.append([score.value - 0.5 > score.margin_over_chance(trained) for trained in (True, False)])
    allowing_for_it, plain = np.mean(found, axis=0)
    print(subjects, features, allowing_for_it, plain)
    assert allowing_for_it <= 0.05 and (plain > 0.05 or features < 18)


def test_more_frames_of_the_same_items_do_not_narrow_the_interval():
    classes, hits = [0, 0, 1, 1, 2, 2], np.array([1, 4, 2, 3, 4, 0])
    assert estimate(pooled(classes, hits, 4), "accuracy") == estimate(pooled(classes, hits * 100, 400), "accuracy")


def test_chance_is_the_best_constant_answer():
    units = pooled([0, 1, 1, 1], [0, 0, 0, 0], 5)
    assert (chance_level(units, "accuracy"), chance_level(units, "balanced_accuracy")) == (0.75, 0.5)


def test_too_few_units_or_groups_give_no_interval_and_no_test():
    values = [0.7, 0.8, 0.9, 0.8, 0.7, 0.9]
    for score in (jackknife_of_mean(values[:4]), jackknife_of_mean(values, list("aabbcc"))):
        assert (score.estimate(0.5).low, score.estimate(0.5).high) == (None, None)
        assert PairedTests.of([score, replace(score, value=0)]).rank_ranges() == [(1, 2), (1, 2)]


def test_perfect_units_still_leave_doubt():
    assert jackknife_of_mean(np.ones(6)).estimate(0.5).low == pytest.approx(0.05 ** (1 / 6))


def test_paired_tests_are_students_with_holms_step_down():
    scores = np.random.default_rng(3).normal([[0.5], [0.55], [0.6]], 0.05, (3, 14))
    tests = PairedTests.of([jackknife_of_mean(row) for row in scores])
    clear, close = (stats.ttest_rel(scores[other], scores[0]) for other in (2, 1))
    assert (tests.p_values * tests.corrections)[0, 1:] == pytest.approx([close.pvalue, 2 * clear.pvalue])
    assert tests.differences[2, 0] + tests.half_widths(2)[2, 0] == pytest.approx(clear.confidence_interval(0.975).high)


def test_ranks_are_ranges_and_pairing_sees_through_the_units_differences():
    random = np.random.default_rng(4)
    subjects = random.uniform(0.3, 0.8, 20)
    models = [subjects + gain + random.normal(0, 0.01, 20) for gain in (0.05, 0.0, 0.0, -0.05)]
    ranges = PairedTests.of([jackknife_of_mean(model) for model in [*models, models[3]]]).rank_ranges()
    assert ranges == [(1, 1), (2, 3), (2, 3), (4, 5), (4, 5)]


def test_a_crowd_of_far_worse_models_widens_no_range():
    random = np.random.default_rng(8)
    leaders = [jackknife_of_mean(random.normal(mean, 0.01, 12)) for mean in (0.62, 0.61, 0.6, 0.6)]
    crowd = [jackknife_of_mean(row) for row in random.normal(0.5, 0.01, (200, 12))]
    alone = PairedTests.of(leaders).rank_ranges()
    assert PairedTests.of(leaders + crowd).rank_ranges()[:4] == alone != [(1, 4)] * 4


@pytest.mark.parametrize("means", [[0.0] * 6, [0.0] * 30, [0.0, 0.1, 0.2, 0.5, 0.5, 1.0], [2.0] * 3 + [0.0] * 20])
def test_each_models_range_covers_its_true_ranks(means):
    """Equal models may take any of the ranks that they share, so a range must hold all of those."""
    random, means, covered = np.random.default_rng(5), np.array(means), []
    best, worst = 1 + (means > means[:, None]).sum(axis=1), (means >= means[:, None]).sum(axis=1)
    for _ in range(300):
        scores = random.normal(means[:, None], 1, (len(means), 15)) + random.normal(size=15)
        low, high = np.transpose(PairedTests.of([jackknife_of_mean(row) for row in scores]).rank_ranges())
        covered.append((low <= best) & (worst <= high))
    print(len(means), np.mean(covered))
    assert np.mean(covered) >= 0.94


def test_macro_f1_from_the_margins_leaves_each_unit_out_as_the_whole_counts_do():
    cells = np.random.default_rng(0).integers(0, (2, 12, 4, 5), (90, 4))
    counts = [(*cell, count) for cell, count in Counter(map(tuple, cells.tolist())).items()]
    units = UnitConfusions(names=list("abcdefghijkl"), classes=list("vwxyz"), pooled=True, counts=counts)
    quick, plain = (list(_without_each_unit(units, m)) for m in (MACRO_F1, replace(MACRO_F1, of_margins=None)))
    assert quick == pytest.approx(plain)
