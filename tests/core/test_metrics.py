from itertools import combinations

import numpy as np
import polars as pl
import pytest
import pytrec_eval
from hypothesis import given, strategies as st
from sklearn import metrics as sklearn_metrics

from hbench.data.store import load_key
from hbench.kinds.retrieval.ranking import kept_ranks
from hbench.kinds.scoring import score_predictions
from hbench.metrics.classification import MACRO_F1, accuracy, balanced_accuracy, macro_f1
from hbench.metrics.ranking import AT_CUTOFF, AUC, MAP, Ranks
from hbench.own.loading import find_task

TREC_NAMES = {
    "map": "map",
    "ndcg@10": "ndcg_cut_10",
    "precision@10": "P_10",
    "recall@10": "recall_10",
    "map@10": "map_cut_10",
}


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
            best = sorted(gallery, key=run[query].get, reverse=True)
            rows += [
                (0, track, query, rank, document)
                for rank, document in enumerate(best, 1)
                if rank <= 10 or document in qrels[query]
            ]
    predictions = pl.DataFrame(rows, ["seed", "track", "query", "rank", "document"], orient="row")
    [result] = score_predictions(key, predictions, "zero-shot")
    reference = pytrec_eval.RelevanceEvaluator(qrels, set(TREC_NAMES.values())).evaluate(run)
    for ours, theirs in TREC_NAMES.items():
        expected = [reference[name][theirs] for name in result.per_unit.names]
        assert result.per_unit.scores[ours] == pytest.approx(expected)
        assert result.metrics[ours].value == pytest.approx(np.mean(expected))
    areas = [sklearn_metrics.roc_auc_score([d in qrels[q] for d in run[q]], list(run[q].values())) for q in run]
    assert result.metrics["auc"].value == pytest.approx(np.mean(areas))
    [ten] = score_predictions(key, predictions.filter(pl.col("rank") <= 10), "zero-shot")
    assert ten.metrics == {metric.name: result.metrics[metric.name] for metric in AT_CUTOFF}


def ranks_of(lists, relevant, gallery):
    query = np.repeat(np.arange(len(lists)), [len(ranks) for ranks in lists])
    return Ranks(query, np.concatenate(lists), np.full(len(lists), relevant), np.full(len(lists), gallery))


def test_average_precision_divides_by_all_relevant_documents():
    scores = {metric.name: metric.score(ranks_of([range(1, 31)], 30, 99))[0] for metric in (MAP, *AT_CUTOFF)}
    assert (scores["map"], scores["map@10"], scores["ndcg@10"]) == pytest.approx((1, 1 / 3, 1))


@pytest.mark.parametrize(("relevant", "gallery"), [(1, 1), (1, 6), (3, 7), (7, 7), (2, 12), (11, 13)])
def test_chance_is_the_mean_over_every_ranking(relevant, gallery):
    every = ranks_of(list(combinations(range(1, gallery + 1), relevant)), relevant, gallery)
    for metric in (MAP, AUC, *AT_CUTOFF):
        assert metric.chance(every)[0] == pytest.approx(metric.score(every).mean())


@given(st.integers(0, 10**6), st.integers(1, 700), st.sampled_from([1, 3, 50, 10**6]))
def test_kept_ranks_are_those_of_a_stable_sort(seed, width, levels):
    random = np.random.default_rng(seed)
    scores, relevant = random.integers(levels, size=(4, width)).astype(np.float32), random.random((4, width)) < 0.2
    ranks = 1 + np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
    expected = [(row, ranks[row, column], column) for row, column in np.argwhere(relevant | (ranks <= 10))]
    assert sorted(zip(*kept_ranks(scores, *np.nonzero(relevant)), strict=True)) == sorted(expected)


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.9, 0.1), (0.6, 0.3, 0.1)])
def test_no_way_of_guessing_beats_the_chance_of_macro_f1(shares):
    random = np.random.default_rng(0)
    truth = random.multinomial(200, shares, 400)
    guesses = [shares, *np.eye(len(shares)), *random.dirichlet(np.ones(len(shares)), 8)]
    scores = [macro_f1(random.multinomial(truth, guess)).mean() for guess in guesses]
    assert max(scores) == pytest.approx(MACRO_F1.chance(truth[..., None]), abs=0.006)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=40))
def test_classification_metrics_equal_scikit_learns(pairs):
    true, predicted = zip(*pairs, strict=True)
    counts = sklearn_metrics.confusion_matrix(true, predicted, labels=range(4)).astype(float)
    assert accuracy(counts) == pytest.approx(sklearn_metrics.accuracy_score(true, predicted))
    assert balanced_accuracy(counts) == pytest.approx(sklearn_metrics.balanced_accuracy_score(true, predicted))
    f1 = sklearn_metrics.f1_score(true, predicted, labels=sorted(set(true)), average="macro")
    assert macro_f1(counts) == pytest.approx(f1)
