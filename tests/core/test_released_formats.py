"""What a release stored must open whole in every later one. Never make these folders again."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

import hbench
from hbench.data.location import frozen_folder
from hbench.kinds.scoring import restricted, score_predictions
from hbench.own.loading import find_task

RELEASED = Path(__file__).with_name("released")
OWN = RELEASED / "own-task-format-1"


def test_a_released_run_opens_and_its_scores_follow_from_its_predictions():
    run = hbench.load_run(RELEASED / "run-format-1")
    assert [result.kind for result in run.results] == ["retrieval", "touch", "eeg"]
    for stored in run.results:
        [again] = score_predictions(run.key(stored.task), run.predictions(stored.task), stored.mode)
        assert (again.metrics, again.per_unit, again.above_chance) == (
            stored.metrics,
            stored.per_unit,
            stored.above_chance,
        )


def test_a_released_submission_verifies(mirror, cli):
    assert "3 passed" in cli("verify", RELEASED / "submission-format-1")


def test_a_released_own_task_keeps_its_pins_and_repeats_its_run(empty_home):
    old = hbench.load_run(OWN / "run")
    new = hbench.evaluate("classic", OWN / "own-eeg", tracks=["ps", "sr", "sr-calibrated"])
    assert new.predictions("own-eeg").drop("^p_.*$").equals(old.predictions("own-eeg"))
    assert [
        replace(restricted(result, old.results[0].metrics), seeds_alike=None) for result in new.results
    ] == old.results
    assert old.result("own-eeg", "ps").metrics["balanced_accuracy"].value == pytest.approx(0.674, abs=5e-4)


def test_released_frozen_data_is_used_as_it_is(empty_home, capfd):
    folder = shutil.copytree(OWN / "frozen-data", frozen_folder(find_task(OWN / "own-eeg")))
    hbench.evaluate("majority", OWN / "own-eeg")
    assert "Preparing" not in capfd.readouterr().err
    table = pl.read_csv(OWN / "own-eeg" / "trials.csv").select("alpha", "beta")
    assert np.array_equal(np.load(folder / "ring.npy")[: len(table)], table.to_numpy().astype("f4"))
