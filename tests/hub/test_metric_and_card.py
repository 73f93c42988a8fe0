from importlib.util import find_spec

import pytest

import hbench

pytestmark = pytest.mark.skipif(not find_spec("evaluate"), reason="needs the hub extra")

SCORE = """
import json, evaluate, hbench, hbench.hub
run, metric = hbench.load_run(sys.argv[1]), evaluate.load(hbench.hub.METRIC)
classes = run.predictions("demo-eeg").filter(track="sr")
ranked = run.predictions("demo-retrieval").filter(track="all").sort("rank").group_by("query").agg("document")
print(json.dumps([
    metric.compute(ids=rows[ids].to_list(), predictions=rows[answers].to_list(), task=task, track=track)
    for rows, ids, answers, task, track in (
        (classes, "id", "prediction", "demo-eeg", "sr"), (ranked, "query", "document", "demo-retrieval", "all")
    )
]))
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory, shared_home):
    out = tmp_path_factory.mktemp("runs")
    return hbench.evaluate("random", ["demo-eeg", "demo-retrieval"], tracks=["sr", "all"], out=out)


def test_evaluate_loads_the_scorer_and_gives_the_evaluators_scores(run, with_clients):
    for scores, result in zip(with_clients(SCORE, run.path), run.results, strict=True):
        assert "map" not in scores  # The lists lack a part of the gallery.
        for metric in result.metrics.keys() - {"map", "auc"}:
            estimate = result.metrics[metric]
            assert (scores[metric], scores[f"{metric}_low"]) == (estimate.value, estimate.low)


def test_the_hubs_client_reads_the_model_card(run, cli):
    from huggingface_hub import ModelCard

    data = ModelCard(cli("model-card", run.path, "--name", "a: #b")).data
    assert data.model_name == "a: #b"
    assert {(e.dataset_config, e.metric_type): e.metric_value for e in data.eval_results} == pytest.approx(
        {(r.track, metric): estimate.value for r in run.results for metric, estimate in r.metrics.items()}, abs=1e-6
    )
    assert all("synthetic" in evaluation.dataset_name for evaluation in data.eval_results)
