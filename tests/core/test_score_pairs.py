from collections import Counter

import numpy as np
import pytest

import hbench
from hbench.kinds.retrieval import pairs
from hbench_baselines.random_model import RandomEncoder

TRACKS = ["sensory", "all", "text-to-vibration", "in-batch@all"]


class Vectors(RandomEncoder):
    """Whole numbers, so that no rounding sets two ways of scoring apart."""

    def similarity(self, queries, texts):
        return (2 * queries).astype(int) @ (2 * texts).astype(int).T


class Cross:
    def score_pairs(self, signals, texts):
        vectors = Vectors()
        return vectors.similarity(vectors.encode_vibration(signals), vectors.encode_text(texts))


def test_each_pair_is_scored_once_in_bounded_blocks_and_ranks_as_its_vectors_do():
    blocks = []

    class Spy(Cross):
        def score_pairs(self, signals, texts):
            blocks.append([(signal.digest, text) for signal in signals for text in texts])
            return super().score_pairs(signals, texts)

    run, by_vectors = (hbench.evaluate(model, "demo-retrieval", tracks=TRACKS) for model in (Spy, Vectors))
    assert run.predictions("demo-retrieval").equals(by_vectors.predictions("demo-retrieval"))
    assert {(result.mode, result.transductive) for result in run.results} == {("zero-shot", False)}
    first, probes, others = blocks[0], blocks[1:5], blocks[5:]
    assert all(set(probe) < set(first) for probe in probes)
    assert set(Counter(pair for block in (first, *others) for pair in block).values()) == {1}
    assert max(map(len, blocks)) == 16 * 64


def test_only_the_pairs_of_the_chosen_tracks_are_scored():
    sizes = []

    class Spy(Cross):
        def score_pairs(self, signals, texts):
            sizes[-1] += len(signals) * len(texts)
            return super().score_pairs(signals, texts)

    for track in ("sensory", "all"):
        sizes.append(0)
        hbench.evaluate(Spy, "demo-retrieval", tracks=track)
    assert sizes[0] < sizes[1] / 2


def test_a_cross_encoder_with_fit_is_trained_and_may_edit_its_samples():
    class Trained:
        def fit(self, train, validation):
            self.known = {pair.signal.digest for pair in train}

        def score_pairs(self, signals, texts):
            assert self.known.isdisjoint(signal.digest for signal in signals)
            for signal in signals:
                signal.samples[:] += 1
            return np.outer([signal.samples.mean() for signal in signals], list(map(len, texts)))

    [result] = hbench.evaluate(Trained, "demo-retrieval", tracks="all").results
    assert (result.mode, result.transductive) == ("trained", False)


def changed(change):
    class Changed(Cross):
        def score_pairs(self, signals, texts):
            return change(super().score_pairs(signals, texts) / 1e5)

    return hbench.evaluate(Changed, "demo-retrieval", tracks="all").results[0]


@pytest.mark.parametrize(
    ("change", "marked"),
    [
        (lambda scores: 1000 + scores - scores.mean(axis=0), True),
        (lambda scores: np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True), True),
        (lambda scores: scores.astype(np.float16).tolist(), False),
        (lambda scores: np.random.rand(*scores.shape), False),
        (np.zeros_like, False),
    ],
)
def test_dependence_on_the_other_signals_or_texts_is_marked(change, marked):
    assert changed(change).transductive == marked


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda scores: scores + np.random.rand(*scores.shape), "draws random numbers"),
        (np.transpose, r"signals x texts: \(16, 64\)"),
        (lambda scores: scores * np.nan, "NaN or infinity for the text"),
        (lambda scores: scores.astype(str), "not real numbers"),
    ],
)
def test_faulty_scores_are_refused(change, message):
    with pytest.raises(hbench.HbenchError, match=message):
        changed(change)


def test_too_many_pairs_are_refused_before_the_model_runs(monkeypatch):
    monkeypatch.setattr(pairs, "MOST_PAIRS", 1000)
    with pytest.raises(hbench.HbenchError, match="at most 1,000"):
        changed(None)
