"""The classic model and hapticlip, and the parts that they share."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_union

from baselines.retrieval.toy_data import accuracy, odd_signals, scores, toy_pairs
from hbench._util.errors import HbenchError
from hbench_baselines.retrieval import words
from hbench_baselines.retrieval.classic import ClassicRetrieval
from hbench_baselines.retrieval.corpus import Corpus
from hbench_baselines.retrieval.framework import HapticCapFramework
from hbench_baselines.retrieval.framework.augmentation import augmented
from hbench_baselines.retrieval.hapticlip import Hapticlip
from hbench_baselines.retrieval.ridge import Ridge
from hbench_baselines.retrieval.stacking import line_ups, stack

TRAIN, TEST = toy_pairs(4), toy_pairs(1, seed=1)
SIGNALS, TEXTS = [pair.signal for pair in TEST], [pair.text for pair in TEST]


@pytest.fixture(params=[ClassicRetrieval, Hapticlip])
def trained(request):
    def train(pairs, validation=()):
        kind = request.param
        model = kind() if kind is ClassicRetrieval else kind(str(request.getfixturevalue("tiny_bert")), device="cpu")
        model.fit(pairs, validation)
        return model

    return train


@pytest.mark.parametrize(
    "pairs",
    [
        pytest.param(TRAIN, id="groups"),
        pytest.param(TRAIN[::2], id="one caption and category"),
        pytest.param([replace(pair, group="all") for pair in TRAIN], id="one group"),
        pytest.param([replace(pair, group=pair.item) for pair in TRAIN], id="a group a signal"),
        pytest.param(toy_pairs(4, rate=1000), id="another rate"),
        pytest.param(augmented(TRAIN[:48]), id="copies"),
    ],
)
def test_it_learns_the_planted_signal(trained, pairs):
    assert accuracy(trained(pairs), TEST) >= 0.875


@pytest.mark.parametrize(
    "pairs",
    [
        pytest.param(TRAIN[1:3], id="two signals"),
        pytest.param([replace(pair, text="!") for pair in TRAIN], id="one text"),
        pytest.param([replace(pair, signal=odd_signals()[0]) for pair in TRAIN], id="silence"),
    ],
)
def test_scores_are_finite_on_hopeless_data(trained, pairs):
    assert np.isfinite(scores(trained(pairs), odd_signals(), ["", "振動", "buzz " * 2000, *TEXTS])).all()


def test_no_score_depends_on_the_other_test_items_or_on_the_cache(trained, empty_home):
    model = trained(TRAIN)
    alone, together = (
        scores(model, SIGNALS[5:6], ["quite new words"]),
        scores(model, SIGNALS, [*TEXTS, "quite new words"]),
    )
    assert alone.item() == pytest.approx(together[5, -1], abs=1e-9)
    np.testing.assert_array_equal(scores(trained(TRAIN), SIGNALS, [*TEXTS, "quite new words"]), together)


def test_a_fitted_model_can_be_pickled(trained):
    model = trained(TRAIN)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(scores(copy, SIGNALS, TEXTS), scores(model, SIGNALS, TEXTS))


def test_a_captions_scores_are_its_odds_over_the_training_signals(trained):
    odds = np.exp(scores(trained(TRAIN), [pair.signal for pair in TRAIN[::2]], [*TEXTS, "pulses"]))
    np.testing.assert_allclose(odds.mean(axis=0), 1)


def test_inner_folds_keep_groups_and_copies_together():
    corpus = Corpus(augmented(TRAIN))
    assert (len(corpus.signals), len(corpus.texts)) == (32 * 9, 64)
    folds = corpus.inner_folds(4)
    rivals = line_ups(corpus.item_of_caption, [held for _, held in folds], seed=0)
    for kept, held in folds:
        groups = corpus.group_of_item[corpus.item_of_caption]
        assert not set(groups[kept]) & set(groups[held])
        assert set(rivals[held].ravel()) == set(corpus.item_of_caption[held])
    assert (rivals[:, 0] == corpus.item_of_caption).all()
    assert (rivals[:, 1:] != rivals[:, :1]).all()


@pytest.mark.parametrize("seed", range(5))
def test_inner_folds_are_scikit_learns(seed):
    groups = np.random.default_rng(seed).permutation(np.repeat(np.arange(7), 2 * np.arange(1, 8)))
    pairs = [replace(TRAIN[0], item=str(item), group=str(group)) for item, group in enumerate(groups)]
    found = [held.tolist() for _, held in Corpus(pairs).inner_folds(4)]
    assert found == [held.tolist() for _, held in GroupKFold(4).split(groups, groups=groups)]


def test_ridge_equals_scikit_learns():
    random = np.random.default_rng(0)
    inputs, targets = random.random((60, 8), dtype=np.float32), random.normal(3, size=(60, 70))
    inputs, penalties = np.c_[inputs, inputs[:, :2], 0 * inputs[:, :1]], random.uniform(1, 4, 70)
    unseen = random.random((5, 11), dtype=np.float32)
    expected = linear_model.Ridge(penalties).fit(inputs, targets).predict(unseen) - targets.mean(axis=0)
    found = Ridge(sparse.csr_matrix(inputs), targets, penalties)(sparse.csr_matrix(unseen))
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("most", [40, 30_000])
def test_tf_idf_equals_scikit_learns(most, monkeypatch):
    monkeypatch.setattr(words, "MOST_TERMS", most)
    known, new = [*TEXTS, "", "A  buzz,\ta BUZZ buzzing", "振動 é"], ["", "unheard-of", "so slow, so SLOW"]
    shared = {"sublinear_tf": True, "dtype": np.float32, "max_features": most}
    theirs = make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **shared),
        TfidfVectorizer(ngram_range=(3, 5), analyzer="char_wb", **shared),
    )
    ours = words.Words(known)
    for found, expected in ((ours.training, theirs.fit_transform(known)), (ours(new), theirs.transform(new))):
        np.testing.assert_allclose(found.toarray(), expected.toarray() * 0.5**0.5, rtol=1e-6)


def test_stacking_finds_the_member_that_knows_and_its_scale():
    members = np.random.default_rng(0).normal(size=(4000, 8, 2))
    members[:, 0, 0] += 0.7  # For a shifted normal, the log-odds are the shift times the score.
    assert stack(members) == pytest.approx([0.7, 0], abs=0.05)


def test_evenness_shares_the_weight_out_and_keeps_the_logit_calibrated():
    members = np.random.default_rng(0).normal(size=(4000, 8, 2))
    members[:, 0, 0] += 0.7  # The members' sum has that shift, and a variance of 2.
    assert stack(members, evenness=100) == pytest.approx([0.35, 0.35], abs=0.05)


def test_evenness_gives_way_to_clear_evidence():
    members = np.random.default_rng(0).normal(size=(500, 8, 2))
    members[:, 0, 0] += 3
    knowing, useless = stack(members, evenness=2)
    assert useless < 0.2 * knowing


@pytest.mark.parametrize("model", [ClassicRetrieval, Hapticlip, HapticCapFramework])
def test_zero_shot_is_refused(model):
    for method, items in (("encode_vibration", SIGNALS), ("encode_text", TEXTS)):
        with pytest.raises(HbenchError, match="--zero-shot"):
            getattr(model(), method)(items)


def test_unusable_input_is_named(trained, tmp_path):
    with pytest.raises(HbenchError, match="at least two signals"):
        trained(TRAIN[:2])
    with pytest.raises(HbenchError, match="caption is empty"):
        trained([replace(pair, text=" ") for pair in TRAIN])
    with pytest.raises(HbenchError, match=r"config\.json"):
        Hapticlip(str(tmp_path)).fit(TRAIN, [])
