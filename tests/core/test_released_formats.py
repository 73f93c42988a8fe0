"""Runs that a release stored must open whole in every later one. Never make these folders again."""

from pathlib import Path

import pytest

import hbench
from hbench.scoring import score_predictions


@pytest.mark.parametrize("folder", sorted(Path(__file__).with_name("released").iterdir()), ids=lambda path: path.name)
def test_a_released_run_opens_and_its_scores_follow_from_its_predictions(folder):
    run = hbench.load_run(folder)
    assert [result.kind for result in run.results] == ["retrieval", "touch", "eeg"]
    for stored in run.results:
        [again] = score_predictions(run.key(stored.task), run.predictions(stored.task), stored.mode)
        assert (again.metrics, again.per_unit) == (stored.metrics, stored.per_unit)
