"""The models that need no torch."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from hbench._util.errors import HbenchError
from hbench_baselines.eeg import waveforms
from hbench_baselines.eeg.classic import Majority, ShrinkageLda
from hbench_baselines.eeg.xdawn import XdawnTangentSpace


def test_majority():
    assert Majority().fit(np.zeros((4, 1)), [0, 2, 2, 1]).predict(np.zeros((2, 1))).tolist() == [2, 2]


def test_classic_does_not_import_torch():
    code = "import sys, hbench_baselines.eeg.classic; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_lda_gives_a_rare_class_an_equal_prior():
    y = (np.arange(2000) % 20 == 0).astype(int)
    X = np.random.default_rng(0).standard_normal((2000, 2)) + y[:, None]
    assert ShrinkageLda().fit(X, y).predict(np.array([[0.3, 0.3], [0.7, 0.7]])).tolist() == [0, 1]


@pytest.mark.filterwarnings("error")
def test_lda_copes_with_gaps_and_constant_features():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = rng.standard_normal((200, 6)).astype(np.float32)
    X[:, 0] = 1e-12 * (X[:, 0] + 8 * y)
    X[:, 1], X[:, 2], X[::3, 3], X[::7, 4] = np.nan, 0, np.nan, np.inf
    assert (ShrinkageLda().fit(X[:100], y[:100]).predict(X[100:]) == y[100:]).all()


@pytest.mark.parametrize("model", [ShrinkageLda, XdawnTangentSpace])
@pytest.mark.parametrize("unit", [1, 1e-6])
def test_average_referenced_waveforms_with_a_flat_channel(model, unit, recordings):
    X, y, groups = recordings(channels=4, classes=3, trials=24)
    X = np.concatenate([X - X.mean(1, keepdims=True), np.zeros_like(X[:, :1])], axis=1) * np.float32(unit)
    predictions = model().fit(X[groups > 0], y[groups > 0]).predict(X[groups == 0])
    assert (predictions == y[groups == 0]).mean() > 0.9


def test_xdawn_equals_pyriemanns_pipeline_at_full_rank(recordings):
    from pyriemann.estimation import XdawnCovariances
    from pyriemann.tangentspace import TangentSpace

    X, y, _ = recordings(trials=30)
    X = X + 6 * np.random.default_rng(1).standard_normal(X.shape)
    X -= X.mean(2, keepdims=True)
    ours = XdawnTangentSpace(filters=2).fit(X[:60], y[:60])
    regression = LogisticRegression(class_weight="balanced")
    theirs = make_pipeline(XdawnCovariances(2, estimator="oas"), TangentSpace(), regression)
    expected = theirs.fit(X[:60], y[:60]).predict(X[60:])
    assert (expected != y[60:]).any()  # Or any good model would agree.
    assert (ours.predict(X[60:]) == expected).mean() > 0.95


@pytest.mark.parametrize("model", [ShrinkageLda, XdawnTangentSpace])
def test_waveforms_are_not_copied(model, recordings, monkeypatch):
    monkeypatch.setattr(waveforms, "VALUES_AT_ONCE", 2**14)
    X, y, _ = recordings(trials=50, samples=4096)
    tracemalloc.start()
    model().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


def test_bins_cover_every_sample_once():
    X = np.arange(7.0).reshape(1, 1, 7)
    assert waveforms.binned_amplitudes(X, 3).ravel().tolist() == [0.5, 2.5, 5]
    np.testing.assert_array_equal(waveforms.binned_amplitudes(X, 16), X)


def test_refusals():
    with pytest.raises(HbenchError, match="bins='many'"):
        ShrinkageLda(bins="many")
    with pytest.raises(HbenchError, match="filters=0"):
        XdawnTangentSpace(filters=0)
    with pytest.raises(HbenchError, match="needs waveforms"):
        XdawnTangentSpace().fit(np.ones((4, 3)), [0, 1, 0, 1])
    with pytest.raises(HbenchError, match="flat"):
        XdawnTangentSpace().fit(np.ones((4, 3, 8)), [0, 1, 0, 1])
