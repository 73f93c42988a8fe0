from itertools import combinations

import numpy as np
import polars as pl
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import metrics as sklearn_metrics

from hbench.data.store import load_key
from hbench.kinds.retrieval.ranking import top_columns
from hbench.kinds.scoring import score_predictions
from hbench.metrics.classification import accuracy, balanced_accuracy, macro_f1
from hbench.metrics.ranking import chance_metrics, ranking_metrics
from hbench.own.loading import find_task

TREC_NAMES = {"ndcg@10": "ndcg_cut_10", "precision@10": "P_10", "recall@10": "recall_10", "map@10": "map_cut_10"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("track", ["all", "emotional"])
def test_scores_equal_pytrec_evals_on_random_runs(seed, track):
    key, random = load_key(find_task("demo-retrieval")), np.random.default_rng(seed)
    captions = key.table if track == "all" else key.table.filter(category=track)
    qrels, run, rows = {}, {}, []
    for fold in range(5):
        test = captions.filter(pl.col(f"fold_{fold}") == "test")
        gallery = sorted(set(test["document"]))
        for query in sorted(set(test["id"])):
            qrels[query] = dict.fromkeys(test.filter(id=query)["document"], 1)
            run[query] = {document: random.normal(document in qrels[query]) for document in gallery}
            best = sorted(gallery, key=run[query].get, reverse=True)[:10]
            rows += [(0, track, query, rank, document) for rank, document in enumerate(best, 1)]
    predictions = pl.DataFrame(rows, ["seed", "track", "query", "rank", "document"], orient="row")
    [result] = score_predictions(key, predictions, "zero-shot")
    reference = pytrec_eval.RelevanceEvaluator(qrels, set(TREC_NAMES.values())).evaluate(run)
    for ours, theirs in TREC_NAMES.items():
        expected = [reference[name][theirs] for name in result.per_unit.names]
        assert result.per_unit.scores[ours] == pytest.approx(expected)
        assert result.metrics[ours].value == pytest.approx(np.mean(expected))


def test_average_precision_divides_by_all_relevant_documents():
    scores = ranking_metrics(np.ones((1, 10)), np.array([30]))
    assert (scores["map@10"], scores["ndcg@10"]) == pytest.approx((1 / 3, 1))


@pytest.mark.parametrize(("relevant", "gallery"), [(1, 1), (1, 6), (3, 7), (7, 7), (2, 12), (11, 13)])
def test_chance_is_the_mean_over_every_ranking(relevant, gallery):
    hits = np.array([np.isin(np.arange(10), places) for places in combinations(range(gallery), relevant)], float)
    every = ranking_metrics(hits, np.full(len(hits), relevant))
    for name, chance in chance_metrics(np.array([relevant]), np.array([gallery])).items():
        assert chance[0] == pytest.approx(every[name].mean())


@given(arrays(np.float32, st.tuples(st.integers(1, 5), st.integers(1, 30)), elements=st.sampled_from([-1, 0, 0.5, 2])))
def test_top_columns_is_a_stable_sort(scores):
    assert np.array_equal(top_columns(scores, 10), np.argsort(-scores, axis=1, kind="stable")[:, :10])


@given(st.integers(0, 10**6), st.integers(31, 2000), st.sampled_from([1, 3, 50, 10**6]), st.booleans())
def test_top_columns_is_a_stable_sort_of_wide_rows_too(seed, width, levels, rising):
    scores = np.random.default_rng(seed).integers(levels, size=(4, width)).astype(np.float32)
    scores = np.sort(scores) if rising else scores
    assert np.array_equal(top_columns(scores, 10), np.argsort(-scores, axis=1, kind="stable")[:, :10])


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=40))
def test_classification_metrics_equal_scikit_learns(pairs):
    true, predicted = zip(*pairs, strict=True)
    counts = sklearn_metrics.confusion_matrix(true, predicted, labels=range(4)).astype(float)
    assert accuracy(counts) == pytest.approx(sklearn_metrics.accuracy_score(true, predicted))
    assert balanced_accuracy(counts) == pytest.approx(sklearn_metrics.balanced_accuracy_score(true, predicted))
    f1 = sklearn_metrics.f1_score(true, predicted, labels=sorted(set(true)), average="macro")
    assert macro_f1(counts) == pytest.approx(f1)
