from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hbench
from hbench._util.shuffling import opaque
from hbench.data.store import load_key
from hbench.own.loading import find_task

CALIBRATED = ["sr-calibrated@0", "sr-calibrated@10", "sr-calibrated@20"]


def relabelled(name, *columns):
    """demo-eeg with other labels."""
    task = find_task("demo-eeg")
    imported = task.importer(task.manifest, None)
    changed = replace(imported, key=imported.key.with_columns(*columns))
    manifest = msgspec.structs.replace(task.manifest, key_digest=None)
    return replace(task, manifest=manifest, importer=lambda *_: changed, fingerprint=opaque(name))


def flipped(column, where):
    return (
        pl.when(where)
        .then(pl.col(column).replace({"weak": "strong", "strong": "weak"}))
        .otherwise(column)
        .alias(column)
    )


class Spy:
    def fit(self, X, y, groups, sfreq, ch_names):
        assert (X.shape, X.dtype, sfreq, ch_names[2]) == ((len(y), 8, 256), np.float32, 128, "Cz")
        assert len(set(groups)) == 5 and set(y) == {0, 1} and not hasattr(self, "seen")
        self.seen = {trial.tobytes() for trial in X}
        X[:] = y[:] = groups[:] = 0  # No other fold may see this.

    def predict(self, X):
        assert len(self.seen) == 240 and not any(trial.tobytes() in self.seen for trial in X)
        return np.zeros(len(X))


def test_each_fold_and_track_trains_a_fresh_model_on_the_other_subjects():
    ps, sr = hbench.evaluate(Spy(), "demo-eeg").results
    assert (ps.units, ps.items, sr.items) == (6, 288, 288)
    assert ps.metrics["balanced_accuracy"].value == 0.5


def test_changing_a_test_subjects_labels_changes_none_of_its_predictions():
    own = pl.col("subject") == "s3"
    changed = relabelled("s3", flipped("ps", own), flipped("sr", own))
    before, after = (hbench.evaluate("classic", task).predictions("demo-eeg") for task in ("demo-eeg", changed))
    fold = pl.col("id").str.starts_with("s3")
    assert before.filter(fold).equals(after.filter(fold))
    assert not before.filter(~fold).equals(after.filter(~fold))


def test_a_stimulus_sequence_that_subjects_share_is_of_no_use():
    class ByPosition:
        def fit(self, X, y):
            self.sequence = y[:48]

        def predict(self, X):
            return self.sequence[: len(X)]

    shared = relabelled(
        "shared", pl.when(pl.col("position") < 24).then(pl.lit("weak")).otherwise(pl.lit("strong")).alias("ps")
    )
    assert hbench.evaluate(ByPosition, shared, tracks="ps").results[0].metrics["accuracy"].value < 0.6


def test_with_shuffled_labels_classic_scores_chance():
    shuffled = relabelled(
        "shuffled", pl.col("ps").sort_by(pl.col("id").map_elements(opaque, pl.String)).over("subject")
    )
    score = hbench.evaluate("classic", shuffled, tracks="ps").results[0].metrics["balanced_accuracy"]
    assert score.low < 0.5 < score.high


def test_scikit_learn_and_pyriemann_pipelines_work_as_they_are():
    from pyriemann.estimation import XdawnCovariances
    from pyriemann.tangentspace import TangentSpace

    flat = make_pipeline(StandardScaler(), RidgeClassifier())
    riemann = make_pipeline(XdawnCovariances(1, estimator="oas"), TangentSpace(), LinearDiscriminantAnalysis())
    for model, settings in ((flat, {"ridgeclassifier__alpha": 1e4}), (riemann, {})):
        [result] = hbench.evaluate(model, "demo-eeg", tracks="ps", settings=settings).results
        assert result.metrics["accuracy"].low > 0.5 and not result.transductive
    assert not hasattr(flat[-1], "coef_")


def test_centring_the_test_subject_is_marked_transductive():
    class Centring:
        def fit(self, X, y):
            pass

        def predict(self, X):
            amplitudes = X[:, 2, 30:60].mean(axis=1)
            return amplitudes > np.median(amplitudes)

    assert hbench.evaluate(Centring, "demo-eeg").results[0].transductive


def test_several_folds_train_at_once_through_the_hook():
    batches = []

    class Together(Spy):
        folds_at_once = 4

        @staticmethod
        def fit_together(models, trainings):
            batches.append(len(models))
            for model, training in zip(models, trainings, strict=True):
                model.fit(**training)

    assert hbench.evaluate(Together, "demo-eeg", tracks="ps", shares=__name__).results[0].units == 6
    assert batches == [4, 2]


def test_calibration_gives_the_first_reports_and_tests_the_same_later_trials():
    given = []

    class Adapting(Spy):
        def adapt(self, X, y):
            assert not hasattr(self, "adapted")
            self.adapted = {trial.tobytes() for trial in X}
            given.append(y.tolist())

        def predict(self, X):
            assert not any(trial.tobytes() in getattr(self, "adapted", ()) for trial in X)
            return super().predict(X)

    run = hbench.evaluate(Adapting, "demo-eeg", tracks="sr-calibrated", shares=__name__)
    reports = (load_key(find_task("demo-eeg")).table.filter(subject="s1").sort("position")["sr"] == "strong").to_list()
    assert given[:2] == [reports[:10], reports[:20]]
    assert [(result.track, result.items) for result in run.results] == [(name, 6 * 28) for name in CALIBRATED]
    assert run.predictions("demo-eeg")["id"].n_unique() == 6 * 28


def test_the_default_adaptation_copes_with_one_class_and_the_control_uses_only_the_reports():
    one_class = relabelled("one class", pl.when(subject="s1").then(pl.lit("weak")).otherwise("sr").alias("sr"))
    run = hbench.evaluate("classic", one_class, tracks="sr-calibrated")
    weak = run.predictions("demo-eeg").filter(pl.col("id").str.starts_with("s1"), prediction="weak")
    assert len(weak.filter(track=CALIBRATED[2])) > len(weak.filter(track=CALIBRATED[0]))

    key = load_key(one_class).table.sort("position")
    expected = []
    for (_,), trials in key.group_by("subject"):
        answer = "weak" if (trials["sr"][:20] == "weak").sum() >= 10 else "strong"
        expected.append((trials["sr"][20:] == answer).mean())
    assert run.results[2].details["control"]["accuracy"]["value"] == pytest.approx(np.mean(expected))


def test_classic_on_the_laser_data(mirror):
    ps, sr = hbench.evaluate("classic", "eeg-laser").results
    scores = [result.metrics["balanced_accuracy"].value for result in (ps, sr)]
    assert (ps.units, *scores, ps.details["match_ratio"]) == pytest.approx((29, 0.61, 0.64, 0.68), abs=0.015)
