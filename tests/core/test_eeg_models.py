"""EEG models as people have them: searches that split by subject, probabilities, and bare encoders."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import sklearn
from hypothesis import given, strategies as st
from scipy.special import softmax
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, VotingClassifier
from sklearn.feature_selection import RFECV
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import hbench
from hbench.kinds.probabilities import shortened

SUBJECTS, TRIALS = 6, 18
CLASSES = ["high", "low", "mid"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Three stimuli, two reports, and a subject who gives only one of them. Sample 0 of channel 0 is the subject."""
    folder, random = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    subject = np.repeat(np.arange(SUBJECTS), TRIALS)
    ps = np.concatenate([random.permutation(TRIALS) % 3 for _ in range(SUBJECTS)])
    sr = np.where(subject == 0, 0, ps + random.normal(size=len(ps)) > 1)
    X = random.normal(size=(len(ps), 3, 8)) + 0.5 * ps[:, None, None] * [[0], [1], [1]]
    X[:, 0, 0] = subject / 10
    labels = {"ps": np.take(CLASSES, ps), "sr": np.take(["felt", "missed"], sr)}
    np.savez(folder / "trials.npz", X=X.astype(np.float32), subject=subject, ch_names=["C3", "Cz", "C4"], **labels)
    (folder / "task.toml").write_text('name = "study"\nkind = "eeg"\ntable = "trials.npz"\norder = "rows"\n')
    return {"task": folder / "task.toml", "X": X.astype(np.float32), "subject": subject, "ps": ps, "sr": sr}


def first_samples(X):
    return X[:, :, 0]


def channel_means(X):
    return X.mean(axis=2)


class Checked(GroupKFold):
    def split(self, X, y=None, groups=None):
        assert np.array_equal(rankdata(X[:, 0], "dense"), rankdata(groups, "dense"))
        print("split by subject")
        return super().split(X, y, groups)


def search(estimator=None, **grid):
    return GridSearchCV(estimator or RidgeClassifier(), grid or {"alpha": [1]}, cv=Checked(2), error_score="raise")


SEARCHES = {
    "alone": search,
    "in a pipeline": lambda: make_pipeline(StandardScaler(), search()),
    "nested": lambda: make_pipeline(FunctionTransformer(first_samples), make_pipeline(StandardScaler(), search())),
    "of a pipeline": lambda: search(make_pipeline(StandardScaler(), RidgeClassifier()), ridgeclassifier__alpha=[1]),
    "in a search": lambda: search(search(), refit=[True]),
    "in a search by trials": lambda: GridSearchCV(make_pipeline(search()), {}, cv=KFold(2), error_score="raise"),
    "in an ensemble": lambda: VotingClassifier([("one", search())]),
    "a calibration": lambda: make_pipeline(StandardScaler(), CalibratedClassifierCV(RidgeClassifier(), cv=Checked(2))),
    "a selection": lambda: make_pipeline(RFECV(RidgeClassifier(), step=23, cv=Checked(2)), RidgeClassifier()),
}


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("name", SEARCHES)
def test_a_splitter_gets_the_subjects_of_its_trials(study, name, routing, capsys):
    with sklearn.config_context(enable_metadata_routing=routing):
        hbench.evaluate(SEARCHES[name](), study["task"], tracks="ps")
        assert sklearn.get_config()["enable_metadata_routing"] == routing
    assert capsys.readouterr().out.count("split by subject") >= SUBJECTS


@pytest.mark.filterwarnings("error")
def test_a_search_needs_no_routing_and_gets_no_groups_that_it_would_ignore(study):
    boosted = GridSearchCV(AdaBoostClassifier(n_estimators=1), {}, cv=GroupKFold(2), error_score="raise")
    for model in (boosted, GridSearchCV(RidgeClassifier(), {}, cv=KFold(2))):
        assert hbench.evaluate(model, study["task"], tracks="ps").results[0].units == SUBJECTS


class Believer(ClassifierMixin, BaseEstimator):
    def __init__(self, sharpness=1.0):
        self.sharpness = sharpness

    def fit(self, X, y):
        self.lda_ = LinearDiscriminantAnalysis().fit(channel_means(X).astype(float), y)
        self.classes_ = self.lda_.classes_
        return self

    def predict(self, X):
        return self.lda_.predict(channel_means(X))

    def predict_proba(self, X):
        return softmax(self.sharpness * self.lda_.predict_log_proba(channel_means(X)), axis=1)


class Silent(Believer):
    predict_proba = None


def areas_by_scikit_learn(study, model, track):
    areas = []
    for subject in range(SUBJECTS):
        own = study["subject"] == subject
        truth = study[track][own]
        probabilities = model.fit(study["X"][~own], study[track][~own]).predict_proba(study["X"][own])
        if len(set(truth)) > 1:
            areas.append(
                roc_auc_score(truth, probabilities[:, 1] if track == "sr" else probabilities, multi_class="ovr")
            )
    return areas


@pytest.mark.parametrize("sharpness", [1, 1e-8, 40], ids=["plain", "timid", "overconfident"])
def test_roc_auc_is_scikit_learns_and_the_classes_stay(study, sharpness):
    run, plain = (hbench.evaluate(model, study["task"]) for model in (Believer(sharpness), Silent()))
    for result, without in zip(run.results, plain.results, strict=True):
        score, areas = result.metrics["roc_auc"], areas_by_scikit_learn(study, Believer(sharpness), result.track)
        assert (score.value, score.chance) == (pytest.approx(np.mean(areas), abs=1e-9), 0.5)
        assert score.low < score.value < score.high and len(areas) == SUBJECTS - (result.track == "sr")
        assert result.metrics == without.metrics | {"roc_auc": score} and "roc_auc" not in without.metrics
    kept, classes = run.predictions("study"), plain.predictions("study")
    assert kept.select(classes.columns).equals(classes) and not run.results[0].transductive
    assert set(kept.columns) - set(classes.columns) == {f"p_{name}" for name in (*CLASSES, "felt", "missed")}


@given(st.lists(st.floats(0, 1) | st.floats(0.4999999, 0.5000001) | st.floats(1 - 1e-12, 1), min_size=1))
def test_shortening_keeps_every_rank(values):
    assert np.array_equal(rankdata(shortened(values)), rankdata(values))
    assert shortened(values) == pytest.approx(values, abs=1e-6) and shortened([1 / 3]) == [0.333333]


class Logits(Believer):
    def predict_proba(self, X):
        return self.lda_.predict_log_proba(channel_means(X))


class FailsOnce(Believer):
    def predict_proba(self, X):
        if X[0, 0, 0] == 0:
            raise NotImplementedError("not for this subject")
        return super().predict_proba(X)


class Dropout(Believer):
    def predict_proba(self, X):
        return super().predict_proba(X * np.random.randint(2, size=X.shape))


@pytest.mark.parametrize(("model", "cause"), [(Logits, "sum to 1"), (FailsOnce, "not for this"), (Dropout, "random")])
def test_what_is_no_probability_is_left_out_and_named_once(study, model, cause, capfd):
    run = hbench.evaluate(model, study["task"], tracks="ps")
    assert run.predictions("study").width == 4 and "roc_auc" not in run.results[0].metrics
    assert capfd.readouterr().err.count(cause) == 1


def test_probabilities_that_look_across_the_test_trials_are_marked(study):
    class Centring(Believer):
        def predict_proba(self, X):
            return super().predict_proba(X - X.mean(axis=0))

    assert hbench.evaluate(Centring, study["task"], tracks="ps").results[0].transductive


def test_a_class_that_a_fold_never_saw_has_no_probability(study):
    class Blind(Believer):
        def fit(self, X, y):
            return super().fit(X[y > 0], y[y > 0])

    kept = hbench.evaluate(Blind, study["task"], tracks="ps").predictions("study")
    assert kept["p_high"].max() == 0 and (kept["p_low"] > kept["p_mid"]).equals(kept["prediction"] == "low")


def test_score_takes_probabilities_as_columns_or_as_scores(study, cli):
    run = hbench.evaluate(Believer, study["task"])
    wide = run.predictions("study")
    long = wide.unpivot(
        pl.selectors.starts_with("p_"), index=["id", "track"], variable_name="class", value_name="score"
    )
    long = (
        long.drop_nulls().with_columns(pl.col("class").str.strip_prefix("p_")).sample(fraction=1, shuffle=True, seed=0)
    )

    def scored(name, table, **options):
        table.write_csv(f"{name}.csv", **options)
        cli("score", study["task"], f"{name}.csv", "--out", name)
        return [result.metrics for result in hbench.load_run(name).results]

    expected = [result.metrics for result in run.results]
    assert scored("wide", wide) == scored("long", long) == expected
    assert (
        scored("german", wide.rename(lambda name: name.upper().replace("_", " ")), separator=";", decimal_comma=True)
        == expected
    )
    assert scored("one", wide.filter(track="sr").drop("track").rename({"prediction": "sr"})) == expected[1:]
    assert "roc_auc" not in scored("logits", long.with_columns(pl.col("score").log()))[0]
    for table, message in (
        (wide.drop("p_low"), "no column p_low"),
        (wide.with_columns(pl.col("p_low") * 100), "sum to 1"),
        (wide.with_columns(p_low=pl.when(pl.int_range(pl.len()) != 3).then("p_low")), "row 5, `p_low` is empty"),
        (wide.drop("prediction"), "go with `id,track,prediction`"),
    ):
        with pytest.raises(hbench.HbenchError, match=message):
            scored("bad", table)


def test_within_a_subject_each_fold_has_its_own_area(study):
    """A fold's level says nothing of its trials' order, and would decide a pooled area."""

    class Shifting(Believer):
        def fit(self, X, y):
            self.level_ = np.random.default_rng(len(y) + int(1e3 * abs(X.sum()))).normal(0, 5)

        def predict(self, X):
            return np.zeros(len(X))

        def predict_proba(self, X):
            return softmax(np.outer(X[:, 1].mean(axis=1) + self.level_, [0, 1]), axis=1)

    run = hbench.evaluate(Shifting, study["task"], tracks="sr-within-subject")
    tested = run.predictions("study")["id"].str.head(1).cast(int).unique()
    areas = []
    for own in (study["subject"] == subject for subject in tested):
        runs = np.r_[0, np.cumsum(study["sr"][own][1:] != study["sr"][own][:-1])]
        count = min(5, (runs[-1] + 1) // 2)
        stretch = runs * count // (runs[-1] + 1)
        folds = [(study["sr"][own][stretch == k], study["X"][own][stretch == k, 1].mean(axis=1)) for k in range(count)]
        areas.append(np.mean([roc_auc_score(*fold) for fold in folds if len(set(fold[0])) > 1]))
    assert run.results[0].metrics["roc_auc"].value == pytest.approx(np.mean(areas))


def test_transfer_searches_by_the_sources_subjects_and_keeps_probabilities(study, tmp_path, capsys):
    data = dict(np.load(study["task"].with_name("trials.npz")))
    data["X"][:, 1:] += np.random.default_rng(1).normal(size=data["X"][:, 1:].shape) * 2
    np.savez("trials.npz", **data)
    Path("task.toml").write_text(study["task"].read_text().replace("study", "other"))
    model = make_pipeline(FunctionTransformer(first_samples), search(LinearDiscriminantAnalysis(), tol=[1e-4]))
    [result] = hbench.evaluate(model, study["task"], tracks="ps", train_on=tmp_path / "task.toml").results
    assert (result.mode, "roc_auc" in result.metrics) == ("transfer", True)
    assert capsys.readouterr().out.count("split by subject") == 1


def test_probabilities_go_through_submit_and_verify(mirror, cli):
    run = hbench.evaluate("classic", "eeg-laser")
    Path("submissions").mkdir()
    cli("submit", run.path)
    [predictions], [scores] = (list(Path("submissions").glob(f"*/*.{end}")) for end in ("csv.gz", "scores.json"))
    assert predictions.stat().st_size < 120_000 and '"roc_auc"' in scores.read_text()
    cli("verify")
    value = run.results[0].metrics["roc_auc"].value
    scores.write_text(scores.read_text().replace(str(value), str(value + 0.01)))
    with pytest.raises((hbench.HbenchError, AssertionError)):
        cli("verify")


ENCODER = """
class model:
    note = "Channel means."

    def transform(self, X):
        return X.mean(axis=2)
"""


def test_from_raw_files_to_a_probes_score(study, cli):
    Path("encoder.py").write_text(ENCODER)
    with pytest.raises(hbench.HbenchError, match=r"evaluate probe:encoder"):
        cli("evaluate", "encoder.py", "--task", study["task"])
    printed = cli("evaluate", "probe:encoder.py", "--task", study["task"], "--track", "ps")
    run = hbench.load_run("runs")
    assert run.result("study", "ps").metrics["roc_auc"].low > 0.7 and "Channel means." in printed
    assert not run.results[0].transductive


def test_a_probe_encodes_once_chooses_inside_the_fold_and_takes_a_fitted_transformer(study):
    seen = []

    class Encoder:
        def transform(self, X):
            seen.append(len(X))
            return channel_means(X)

    hbench.evaluate(hbench.probe(Encoder), study["task"], seeds=2)
    assert SUBJECTS * TRIALS <= sum(seen) < SUBJECTS * TRIALS + 5
    fitted = PCA(3).fit(study["X"].reshape(len(study["X"]), -1))
    assert hbench.evaluate(hbench.probe(fitted), study["task"], tracks="ps").results[0].above_chance


def test_a_probes_penalty_is_chosen_on_other_subjects():
    """Each subject has one class and a signature, so a split by trials would reward the weakest penalty."""
    from hbench.kinds.eeg.head import EegHead
    from hbench.kinds.frozen import FrozenEncoder
    from hbench.models.guard import Guarded

    random, groups = np.random.default_rng(0), np.repeat(np.arange(12), 10)
    X = random.normal(size=(12, 20))[groups] + 0.1 * random.normal(size=(120, 20))
    encoder = FrozenEncoder(Guarded(FunctionTransformer()), "transform")
    by_subject, by_trial = (EegHead(encoder).fit(X, groups // 6, g).regression_.C for g in (groups, np.arange(120)))
    assert by_subject <= 0.1 and by_trial >= 100


@pytest.mark.parametrize("routing", [False, True])
def test_a_default_stack_runs_and_a_selector_in_a_pipeline_gets_the_subjects(study, routing):
    from sklearn import config_context
    from sklearn.ensemble import StackingClassifier
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.naive_bayes import GaussianNB

    selector = SequentialFeatureSelector(GaussianNB(), n_features_to_select=1, cv=GroupKFold(2))
    means = FunctionTransformer(np.mean, kw_args={"axis": 2})
    with config_context(enable_metadata_routing=routing):
        for model in (StackingClassifier([("bayes", GaussianNB())]), make_pipeline(means, selector, GaussianNB())):
            assert hbench.evaluate(model, study["task"], tracks="ps").results[0].items == len(study["ps"])
