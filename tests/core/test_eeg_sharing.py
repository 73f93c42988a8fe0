"""A pipeline's first steps are computed once only where that changes nothing."""

import re

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.signal import butter, sosfiltfilt
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.utils.validation import check_array

import hbench
from hbench.kinds.eeg import sharing
from hbench.kinds.eeg.steps import Step as Named

SUBJECTS, TRIALS, ARTEFACT = 4, 26, 77


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    """One trial has a flat channel."""
    folder, random = tmp_path_factory.mktemp("sharing"), np.random.default_rng(1)
    ps = random.permutation(SUBJECTS * TRIALS) % 2
    X = random.normal(size=(len(ps), 4, 32)) + 0.2 * ps[:, None, None]
    X[ARTEFACT, 1] = 0
    labels = {"ps": ps, "sr": ps ^ (random.random(len(ps)) < 0.2)}
    np.savez(folder / "trials.npz", X=X.astype(np.float32), subject=np.arange(len(ps)) // TRIALS, **labels)
    (folder / "task.toml").write_text('name = "lab"\nkind = "eeg"\ntable = "trials.npz"\norder = "rows"\n')
    return folder / "task.toml"


@pytest.fixture
def shared(task, capfd, monkeypatch):
    """The steps that a run shares. Its predictions must be those of a run that shares none."""

    def run(model, **options):
        options = {"tracks": "ps"} | options
        with monkeypatch.context() as patch:
            patch.setattr(sharing, "leading_steps", lambda model: [])
            expected = hbench.evaluate(model, task, **options)
        capfd.readouterr()
        found = hbench.evaluate(model, task, **options)
        assert_frame_equal(found.predictions("lab"), expected.predictions("lab"), abs_tol=1e-5)
        for ours, theirs in zip(found.results, expected.results, strict=True):
            assert (ours.metrics, ours.transductive) == (theirs.metrics, theirs.transductive)
        return "".join(re.findall(r"Computed once for all folds: (.*)\.", capfd.readouterr().err))

    return run


def means(X):
    return X.mean(axis=2)


def rectified(X, power=1):
    return np.abs(X + 1) ** power


def lda():
    return LinearDiscriminantAnalysis()


def pipeline(*steps):
    return make_pipeline(*(step if hasattr(step, "fit") else FunctionTransformer(step) for step in steps))


class Step(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X


class LowPass(Step):
    def fit(self, X, y=None):
        self.sections_, self.channels_ = butter(2, 0.3, output="sos"), X.shape[1]
        return self

    def transform(self, X):
        return sosfiltfilt(self.sections_, X)


class Validating(Step):
    def fit(self, X, y=None):
        self.n_features_in_, self.is_fitted_ = check_array(X, allow_nd=True).shape[1], True
        return self


class Plain:
    def fit(self, X, y):
        return self

    def transform(self, X):
        return X.reshape(len(X), -1) @ np.random.default_rng(0).normal(size=(X[0].size, 5))


def riemann():
    from pyriemann.estimation import Covariances
    from pyriemann.tangentspace import TangentSpace

    return pipeline(Covariances("oas"), TangentSpace(metric="logeuclid"), lda())


def searched(estimator, **grid):
    return GridSearchCV(estimator, grid, cv=GroupKFold(2), error_score="raise")


SHAREABLE = {
    "rectified, means": lambda: pipeline(rectified, means, StandardScaler(), np.tanh, lda()),
    "LowPass, Validating, Plain": lambda: pipeline(LowPass(), Validating(), Plain(), lda()),
    "Covariances": riemann,
    "Normalizer": lambda: pipeline(Normalizer(), SelectKBest(k=4), lda()),
    "rectified, means, tanh": lambda: pipeline(pipeline(rectified), pipeline(means, np.tanh, StandardScaler()), lda()),
    "FeatureUnion": lambda: pipeline(make_union(FunctionTransformer(means), Plain()), lda()),
    "LowPass, means": lambda: pipeline(
        LowPass(), searched(pipeline(means, SelectKBest(), lda()), selectkbest__k=[1, 4])
    ),
    "LowPass": lambda: searched(
        pipeline(LowPass(), rectified, Plain(), lda()), functiontransformer__kw_args=[{"power": 1}, {"power": 9}]
    ),
    "Step": lambda: searched(pipeline(Step(), LowPass(), means, lda()), lowpass=["passthrough", LowPass()]),
}


@pytest.mark.parametrize("names", SHAREABLE)
def test_steps_that_treat_each_trial_by_itself_are_shared(shared, names):
    assert shared(SHAREABLE[names]) == names


def test_the_work_is_done_once_for_all_folds_tracks_and_seeds(task, capsys):
    def counted(X):
        print(len(X))
        return X.mean(axis=2)

    def trials_seen(**options):
        hbench.evaluate(pipeline(counted, lda()), task, **options)
        return sum(map(int, capsys.readouterr().out.split()))

    assert (
        trials_seen(tracks="ps") == trials_seen(tracks=["ps", "sr", "sr-calibrated"], seeds=2) < 3 * SUBJECTS * TRIALS
    )


def test_every_track_is_as_without_sharing(shared):
    assert shared(pipeline(means, lda()), tracks=["sr", "sr-calibrated", "ps-within-subject"]) == "means"


def test_a_step_that_follows_from_the_seed_is_computed_for_each_seed(shared):
    def model(seed):
        return pipeline(lambda X: X[:, seed, :4], lda())

    assert shared(model, seeds=2) == "<lambda>"


def centred(X):
    return X - X.mean(axis=0)


def faintly_centred(X):
    return X.astype(float) - 1e-9 * X.mean(axis=0)


def scaled_by_the_peak(X):
    return X / np.abs(X).max()


def smoothed_over_trials(X):
    return X + 0.1 * np.roll(X, 1, axis=0)


def by_position(X):
    return X + np.arange(len(X))[:, None, None] / 100


def centred_if_large(X):
    return centred(X) if len(X) > 70 else X


def repaired(X):
    """Only the one trial with a flat channel is touched."""
    return np.where(np.ptp(X, axis=2, keepdims=True) == 0, X.mean(axis=0), X)


def without_flat_channels(X):
    return X * (np.ptp(X, axis=2) > 0).all(axis=0)[:, None]


def edited(X):
    X *= 2
    return X


def drawing(X):
    np.random.random()
    return X


class Centre(Step):
    def fit(self, X, y=None):
        self.mean_ = X.mean(axis=0)
        return self

    def transform(self, X):
        return X - self.mean_


class CentreOnFirstSight(Step):
    def transform(self, X):
        return X - vars(self).setdefault("mean", X.mean(axis=0))


class CentreIfLarge(Centre):
    mean_ = 0

    def fit(self, X, y=None):
        return super().fit(X) if len(X) > 70 else self


class FindsFlatChannels(Step):
    good = True

    def fit(self, X, y=None):
        if (flat := np.ptp(X, axis=2) == 0).any():
            self.good = ~flat.any(axis=0)[:, None]
        return self

    def transform(self, X):
        return X * self.good + 1e-3 * X


class ByLabels(Step):
    def fit(self, X, y):
        self.sign_ = 1 if y[0] else -1
        return self

    def transform(self, X):
        return X * self.sign_


class Augmenting(Step):
    def fit_transform(self, X, y):
        return X + np.random.normal(size=X.shape)


class AugmentingByItself(Step):
    def fit_transform(self, X, y):
        return X + np.random.default_rng(0).normal(size=X.shape)


class LabelsWhileFitting(Step):
    def fit_transform(self, X, y):
        return X + y[:, None, None].astype(np.float32)


class BySubject(Step):
    def fit(self, X, y, groups=None):
        assert groups is not None
        return self


def centred_in_a_closure():
    kept = {}
    return FunctionTransformer(lambda X: X - kept.setdefault("mean", X.mean(axis=0)))


FUNCTIONS = [centred, faintly_centred, scaled_by_the_peak, smoothed_over_trials, by_position, centred_if_large]
FUNCTIONS += [repaired, without_flat_channels, edited, drawing]
CLASSES = [Centre, CentreOnFirstSight, CentreIfLarge, FindsFlatChannels, ByLabels, Augmenting, AugmentingByItself]
CLASSES += [LabelsWhileFitting, BySubject, centred_in_a_closure]


@pytest.mark.parametrize("step", FUNCTIONS + CLASSES, ids=lambda step: step.__name__)
def test_a_step_that_learns_or_looks_across_trials_is_never_shared(shared, step):
    def model():
        return pipeline(Step(), step if step in FUNCTIONS else step(), means, lda())

    assert shared(model) == "Step"


@pytest.mark.parametrize("step", [FunctionTransformer(centred_if_large), CentreIfLarge()], ids=["transform", "fit"])
def test_a_fold_too_large_for_one_batch_is_tried_on_a_part_of_each_trial(shared, monkeypatch, step):
    monkeypatch.setattr(sharing, "BATCH_BYTES", 4000)
    monkeypatch.setattr(sharing, "SHUFFLED_BATCH_BYTES", 6000)
    assert shared(pipeline(LowPass(), step, means, lda())) == "LowPass"
    assert shared(pipeline(lambda X: X - X[:, [3]] / 2, step, means, lda())) == "<lambda>"


def test_pyriemanns_steps_are_checked_on_every_trial_once_they_run_the_users_code(shared):
    from pyriemann.estimation import Covariances

    class Repairing(Covariances):
        def transform(self, X):
            return super().transform(repaired(X))

    assert shared(pipeline(Repairing(), means, lda())) == ""
    assert [Named("", step).is_known for step in (Covariances(), Covariances(np.cov))] == [True, False]


def test_features_too_large_for_memory_are_not_kept(shared, monkeypatch):
    monkeypatch.setattr(sharing, "MOST_BYTES", 10_000)
    assert shared(pipeline(rectified, Centre(), means, lda())) == ""
    assert shared(pipeline(rectified, means, lda())) == "rectified, means"


def test_a_fold_that_edits_its_features_changes_no_others(shared):
    assert shared(pipeline(means, StandardScaler(copy=False), lda())) == "means"


def test_a_search_with_the_users_scorer_still_shows_it_the_trials(shared):
    def scorer(model, X, y):
        return model.score(X, y) + 0 * X[0, 0, 0]

    assert shared(GridSearchCV(pipeline(means, lda()), {}, scoring=scorer, cv=2, error_score="raise")) == ""


def test_no_step_is_tried_on_a_real_label(task, capsys):
    class Telling(Step):
        def fit(self, X, y):
            print(*(f"{trial.sum()}:{label}" for trial, label in zip(X, y, strict=True)))
            return self

    hbench.evaluate(pipeline(Telling(), means, lda()), task, tracks="ps")
    data, told = np.load(task.with_name("trials.npz")), capsys.readouterr().out.split()
    truth = {f"{trial.sum()}:{label}" for trial, label in zip(data["X"], data["ps"], strict=True)}
    assert 0.35 < pl.Series(told).is_in(truth).mean() < 0.65


def test_a_statistic_kept_in_a_global_is_not_shared_and_reaches_no_fold(shared, tmp_path):
    (tmp_path / "leaky.py").write_text("""
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

SEEN = {}


class Sign(DummyClassifier):
    def predict(self, X):
        return X > 0


def known(X):
    first = SEEN.setdefault("first", {trial.tobytes() for trial in X})
    return X[:, 0, 0] * [1 if trial.tobytes() in first else -1 for trial in X] * (1 if len(first) > 50 else -1)


model = make_pipeline(FunctionTransformer(known), Sign())
""")
    assert shared("leaky.py") == ""
