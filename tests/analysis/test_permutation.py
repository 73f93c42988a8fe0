from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.metrics import balanced_accuracy_score

from hbench.kinds.eeg.analysis.permutation import Design, combined

SUBJECTS, TRIALS, FEATURES = 10, 40, 20
SUBJECT = np.repeat(np.arange(SUBJECTS), TRIALS)


def leave_one_out(features, truth, subject):
    """The answers of a nearest-mean classifier that is trained on the other subjects."""
    own = (features * (2 * truth - 1)[:, None]).reshape(subject.max() + 1, -1, features.shape[1]).sum(axis=1)
    direction = own.sum(axis=0) - own
    return np.eye(2)[((features * direction[subject]).sum(axis=1) > 0).astype(int)]


def nearest_neighbour(features, truth, subject):
    distances = np.where(subject[:, None] == subject, np.inf, cdist(features, features))
    return np.eye(2)[truth[distances.argmin(axis=1)]]


def p_values(random, effect, subjects=SUBJECTS, trials=TRIALS, width=FEATURES, model=leave_one_out, refits=19):
    subject = np.repeat(np.arange(subjects), trials)
    truth = random.permuted(np.tile(np.arange(trials) % 2, (subjects, 1)), axis=1).ravel()
    features = random.normal(size=(len(truth), width)) + effect * (2 * truth - 1)[:, None]
    design, answers = Design(subject, subject, truth), model(features, truth, subject)
    of_mean, of_subjects = design.p_values(answers, 999, random)
    return {
        "t-test over folds": stats.ttest_1samp(design.scores(answers), 0.5, alternative="greater").pvalue,
        "mean": of_mean,
        "any subject": combined(of_subjects).min(),
        "refits": design.refitted_p_value(answers, lambda labels: model(features, labels, subject), [random] * refits),
    }


def rejection_rates(simulations, effect, **study):
    random = np.random.default_rng(0)
    found = [p_values(random, effect, **study) for _ in range(simulations)]
    return {test: float(np.mean([p[test] <= 0.05 for p in found])) for test in found[0]}


def test_on_noise_our_tests_keep_their_level_and_a_t_test_does_not():
    simulations = 300
    rates = rejection_rates(simulations, effect=0)
    limit = stats.binom.ppf(0.975, simulations, 0.05) / simulations
    assert rates["mean"] + rates["any subject"] <= 0.05
    assert 0.02 <= rates["refits"] <= limit < rates["t-test over folds"]


@pytest.mark.parametrize("study", [{"width": 1}, {"model": nearest_neighbour}])
def test_the_level_holds_for_other_models_on_few_subjects(study):
    assert rejection_rates(150, effect=0, subjects=5, trials=20, refits=0, **study)["mean"] <= 0.05


def test_all_find_a_strong_effect():
    assert set(rejection_rates(10, effect=0.2).values()) == {1}


@pytest.mark.parametrize(("subjects", "effect"), [(220, 0.06), (220, 0.03), (2900, 0.01)])
def test_an_effect_too_weak_for_any_one_subject_is_found_among_many(subjects, effect):
    found = p_values(np.random.default_rng(0), effect, subjects, trials=20, refits=0)
    assert found["mean"] <= 0.01 and found["any subject"] > 0.05


def test_a_subjects_p_value_is_that_of_all_its_permutations():
    truth, said = np.array([0, 0, 0, 1, 1, 2, 2]), np.array([0, 0, 1, 1, 0, 2, 1])
    zeros = np.zeros(len(truth), int)
    scores = [sum((said[list(order)] == truth) / np.bincount(truth)[truth]) for order in permutations(range(7))]
    exact = np.mean(np.array(scores) >= scores[0] - 1e-9)
    _, [p] = Design(zeros, zeros, truth).p_values(np.eye(3)[said], 20_000, np.random.default_rng(0))
    assert p == pytest.approx(exact, abs=0.01)


def test_a_model_that_only_knows_the_stimulus_is_at_chance_within_it():
    random = np.random.default_rng(0)
    level = random.integers(2, size=len(SUBJECT))
    report = np.where(random.random(len(level)) < 0.8, level, 1 - level)
    overall, within = Design(SUBJECT, SUBJECT, report), Design(SUBJECT, 2 * SUBJECT + level, report)
    answers = np.eye(2)[level]
    assert overall.p_values(answers, 999, random)[0] < 0.05
    assert within.scores(answers) == pytest.approx(0.5)
    of_mean, of_subjects = within.p_values(answers, 999, random)
    assert of_mean == of_subjects.min() == 1


def test_refits_permute_only_within_cells():
    random = np.random.default_rng(0)
    cell, truth = random.integers(6, size=90), random.integers(3, size=90)
    seen = []

    def refit(labels):
        seen.append(labels)
        return np.eye(3)[labels]

    assert Design(cell // 2, cell, truth).refitted_p_value(np.eye(3)[truth], refit, [random] * 3) == 1
    for labels in seen:
        assert (labels != truth).any()
        assert sorted(zip(cell, labels, strict=True)) == sorted(zip(cell, truth, strict=True))


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=30))
def test_a_score_is_balanced_accuracy_unless_there_is_one_class(trials):
    truth, said = np.array(trials).T
    zeros = np.zeros(len(truth), int)
    [score] = Design(zeros, zeros, truth).scores(np.eye(3)[said])
    assert np.isnan(score) if len(set(truth)) == 1 else score == pytest.approx(balanced_accuracy_score(truth, said))
