"""ranx as the judge of retrieval scores, and as the source of further metrics."""

import os
import subprocess
import sys

import pytest
from msgspec.structs import replace

import hbench
from hbench.comparison import compare
from hbench.kinds import find_kind


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return hbench.evaluate("random", "demo-retrieval", out=tmp_path_factory.mktemp("runs"))


def test_ranx_gives_our_scores_from_a_runs_own_objects(run):
    code = f"""
import hbench, ranx
run = hbench.load_run({str(run.path)!r})
for result in run.results:
    theirs = ranx.evaluate(*run.to_ranx(result.task, result.track), [name for name in result.metrics if name != "auc"])
    assert len(theirs) == 5 and all(abs(theirs[name] - result.metrics[name].value) < 1e-9 for name in theirs), theirs
"""
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)


def test_the_judge_notices_a_wrong_score(run):
    key, result = run.key("demo-retrieval"), run.result("demo-retrieval", "text-to-vibration")
    protocol, rows = find_kind("retrieval").tracks(key.manifest)[result.track], run.predictions(result.task)
    protocol.confirm(key, rows.filter(track=result.track), result)
    wrong = result.metrics | {"map": replace(result.metrics["map"], value=result.metrics["map"].value + 1e-6)}
    with pytest.raises(hbench.HbenchError, match="ranx gives map"):
        protocol.confirm(key, rows.filter(track=result.track), replace(result, metrics=wrong))


def test_any_of_its_metrics_comes_by_name_with_an_interval_and_a_chance_level(run):
    metrics = run.with_metrics("mrr", "hits@10", "ndcg_burges@10").result("demo-retrieval", "sensory").metrics
    assert metrics["ndcg_burges@10"].low == pytest.approx(metrics["ndcg@10"].low)
    assert metrics["hits@10"].value == pytest.approx(10 * metrics["precision@10"].value)
    assert metrics["hits@10"].chance == pytest.approx(10 * metrics["precision@10"].chance, rel=0.1)
    assert metrics["mrr"].low < metrics["mrr"].chance < metrics["mrr"].high
    other = hbench.evaluate("random", "demo-retrieval", tracks="sensory", seeds=2, metrics="hit_rate@1")
    assert "hit_rate@1" in other.results[0].metrics and compare(run, other, metric="mrr").differences[0].metric == "mrr"
    assert "NUMBA_DISABLE_JIT" not in os.environ


def test_a_metric_that_does_not_exist_or_does_not_apply_is_named():
    with pytest.raises(hbench.HbenchError, match="no metric 'mmr'"):
        hbench.evaluate("random", "demo-retrieval", metrics="mmr")
    with pytest.raises(hbench.HbenchError, match="mrr cannot be computed"):
        hbench.evaluate("random", "demo-eeg", metrics="mrr")
