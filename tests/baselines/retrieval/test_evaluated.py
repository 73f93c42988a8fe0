"""The models under the evaluator, as a user runs them."""

import json

import pytest


def result_on(cli, task, *arguments):
    results = json.loads(cli("evaluate", *arguments, "--task", task, "--json"))["results"]
    return next(result for result in results if result["track"] == "all")


def test_classic_is_far_above_chance_on_the_demo(cli):
    result = result_on(cli, "demo-retrieval", "classic")
    assert result["metrics"]["precision@10"]["low"] > 5 * result["metrics"]["precision@10"]["chance"]
    assert not result["transductive"]


def test_the_tiny_framework_runs_on_the_demo(cli):
    result = result_on(cli, "demo-retrieval", "hapticcap-framework", "--set", "tiny=true", "--set", "augment=false")
    assert result["mode"] == "trained"
    assert not result["transductive"]


@pytest.mark.usefixtures("mirror")
def test_classic_is_above_chance_on_hapticcap(cli):
    precision = result_on(cli, "hapticcap-core", "classic")["metrics"]["precision@10"]
    assert precision["low"] > precision["chance"]
