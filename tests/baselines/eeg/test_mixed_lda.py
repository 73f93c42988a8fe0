"""The mixed-effects discriminant and its aligned form, on synthetic features."""

import json
import subprocess
import sys

import numpy as np
import pytest

from hbench import HbenchError
from hbench_baselines.eeg.aligned_lda import AlignedLda
from hbench_baselines.eeg.classic import ShrinkageLda
from hbench_baselines.eeg.mixed_lda import MixedLda

pytestmark = pytest.mark.filterwarnings("error")


def study(subjects=10, trials=24, classes=2, effect=1.0, seed=0):
    """X, y and groups. The class moves the first of three features."""
    groups, y = np.repeat(np.arange(subjects) * 7, trials), np.arange(subjects * trials) % classes
    X = np.random.default_rng(seed).standard_normal((len(y), 3))
    X[:, 0] += effect * y
    return X, y, groups


def accuracy(model, X, y):
    return (model.predict(X) == y).mean()


def test_a_trait_that_goes_with_high_reports_is_not_taken_for_the_response():
    rng = np.random.default_rng(0)
    X, _, groups = study(subjects=20, trials=60, effect=0)
    trait = np.where(groups % 2, 1, -1)
    y = (rng.random(len(X)) < 0.5 + 0.4 * trait).astype(int)
    X[:, 0] += 1.5 * y
    X[:, 1] += 3 * trait
    new, truth, new_groups = study(trials=100, effect=1.5, seed=1)
    new[:, 1] += np.where(new_groups % 2, 3, -3)
    assert accuracy(MixedLda().fit(X, y, groups), new, truth) > 0.73  # The best possible is 0.77.
    assert accuracy(ShrinkageLda().fit(X, y), new, truth) < 0.65


def test_a_feature_without_the_effect_cancels_a_new_subjects_offset():
    def with_offsets(seed):
        X, y, groups = study(subjects=40, effect=4, seed=seed)
        X[:, :2] += 4 * np.random.default_rng(seed + 10).standard_normal(groups.max() + 1)[groups, None]
        return X, y, groups

    assert accuracy(MixedLda().fit(*with_offsets(0)), *with_offsets(1)[:2]) > 0.85  # Alone, the first gives 0.69.


def test_a_curved_boundary():
    (X, _, groups), (new, _, _) = study(trials=60), study(seed=1)
    model = MixedLda().fit(X, X[:, 1] * X[:, 2] > 0, groups)
    assert accuracy(model, new, new[:, 1] * new[:, 2] > 0) > 0.85


def test_a_rare_class_counts_as_much_as_a_common_one():
    X, _, groups = study(trials=200, effect=0)
    y = (np.arange(len(X)) % 20 == 0).astype(int)
    X[:, 0] += 2 * y
    assert MixedLda().fit(X, y, groups).predict([[0.6, 0, 0], [1.4, 0, 0]]).tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(3))
def test_answers_depend_on_no_order_unit_or_other_test_trial(seed):
    X, y, groups = study(classes=3, seed=seed)
    expected = MixedLda().fit(X, y, groups).predict_proba(X)
    order, rescaled = np.random.default_rng(seed).permutation(len(y)), (X + 5) * [1e-12, 1, 1e6]
    model = MixedLda().fit(rescaled[order], y[order], groups[order])
    alone = np.concatenate([model.predict_proba(trial[None]) for trial in rescaled[:20]])
    np.testing.assert_allclose(alone, expected[:20], atol=1e-4)


def test_gaps_constants_and_outliers():
    X, y, groups = study(effect=10)
    X = np.column_stack([X, np.full(len(X), np.nan), np.ones(len(X))]).astype(np.float32)
    X[::3, 1], X[::7, 2], X[[1, 201], 0] = np.nan, -np.inf, 1e30
    assert accuracy(MixedLda().fit(X[:120], y[:120], groups[:120]), X[120:], y[120:]) > 0.98


@pytest.mark.parametrize(
    "grouped",
    [
        pytest.param(lambda y: None, id="no subjects"),
        pytest.param(np.zeros_like, id="one subject"),
        pytest.param(lambda y: np.arange(len(y)) < 30, id="two subjects"),
        pytest.param(lambda y: np.arange(len(y)), id="one trial each"),
        pytest.param(lambda y: np.arange(len(y)) % 12, id="one class each"),
        pytest.param(lambda y: y, id="one subject for each class"),
    ],
)
def test_any_design_of_study(grouped):
    X, y, _ = study(subjects=5, classes=3, effect=10)
    new, truth, _ = study(classes=3, effect=10, seed=1)
    names = np.array(["warm", "cold", "hot"])
    assert accuracy(MixedLda().fit(X, names[y], grouped(y)), new, names[truth]) > 0.9


def test_one_trial_of_each_class():
    assert MixedLda().fit(np.eye(2), [3, 5]).predict(np.eye(2)).tolist() == [3, 5]


def test_aligning_undoes_a_subjects_own_offset_and_gain():
    def by_subject(model, seed):
        X, y, groups = study(subjects=30, trials=40, effect=3, seed=seed)
        offsets, gains = np.random.default_rng(seed + 10).standard_normal((2, groups.max() + 1, 3))[:, groups]
        X = X * np.exp(0.3 * gains) + 2 * offsets
        model.fit(X[:800], y[:800], groups[:800])
        return np.mean([accuracy(model, X[groups == one], y[groups == one]) for one in np.unique(groups[800:])])

    assert all(by_subject(AlignedLda(), seed) > 0.9 > 0.85 > by_subject(MixedLda(), seed) for seed in range(3))


def test_an_aligned_model_answers_for_one_trial_and_for_gaps():
    X, y, groups = study(effect=10)
    X[::3, 1] = np.nan
    model = AlignedLda().fit(np.c_[X, np.ones(len(X))], y, groups)
    assert [model.predict([[value, np.nan, 0, 1]]).item() for value in (0, 10)] == [0, 1]


@pytest.mark.parametrize(("model", "transductive"), [("mixed-lda", False), ("aligned-lda", True)])
def test_only_the_aligned_model_is_ranked_as_transductive(cli, tmp_path, model, transductive):
    X, y, groups = study(subjects=5)
    rows = (f"s{group},{'ab'[label]},{','.join(map(str, row))}" for row, label, group in zip(X, y, groups, strict=True))
    (tmp_path / "trials.csv").write_text("\n".join(["subject,ps,u,v,w", *rows]))
    task = tmp_path / "task.toml"
    task.write_text('name = "trials"\nkind = "eeg"\ntable = "trials.csv"\nfeatures = ["u", "v", "w"]\n')
    [result] = json.loads(cli("evaluate", model, "--task", str(task), "--json"))["results"]
    assert result["transductive"] is transductive


def test_waveforms_are_refused(recordings):
    with pytest.raises(HbenchError, match="needs features"):
        MixedLda().fit(*recordings())


def test_torch_is_not_imported():
    code = "import sys, hbench_baselines.eeg.mixed_lda; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
