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
OWN = {version: RELEASED / f"own-task-format-{version}" for version in (1, 2)}


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_run_opens_and_its_scores_follow_from_its_predictions(version, cli):
    run = hbench.load_run(RELEASED / f"run-format-{version}")
    assert [result.kind for result in run.results][:3] == ["retrieval", "touch", "eeg"]
    for stored in run.results:
        predictions = run.predictions(stored.task).filter(track=stored.track)
        [again] = score_predictions(run.key(stored.task), predictions, stored.mode, conditions=stored.conditions)
        assert (again.metrics, again.per_unit, again.above_chance) == (
            stored.metrics,
            stored.per_unit,
            stored.above_chance,
        )
    cli("inspect", run.path, "--out", "report.html")
    assert "demo-eeg" in Path("report.html").read_text()


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_submission_verifies(mirror, cli, version):
    assert "3 passed" in cli("verify", RELEASED / f"submission-format-{version}")


def test_a_released_own_task_keeps_its_pins_and_repeats_its_run(empty_home):
    old = hbench.load_run(OWN[1] / "run")
    new = hbench.evaluate("classic", OWN[1] / "own-eeg", tracks=["ps", "sr", "sr-calibrated"])
    assert new.predictions("own-eeg").drop("^p_.*$").equals(old.predictions("own-eeg"))
    assert [
        replace(restricted(result, old.results[0].metrics), seeds_alike=None) for result in new.results
    ] == old.results
    assert old.result("own-eeg", "ps").metrics["balanced_accuracy"].value == pytest.approx(0.674, abs=5e-4)


def test_a_released_task_with_features_in_another_order_many_ratings_and_a_tiny_subject_keeps_its_pins(empty_home):
    old = hbench.load_run(OWN[2] / "run")
    [new] = hbench.evaluate("classic", OWN[2] / "own-eeg", tracks="ps").results
    assert new == old.result("own-eeg", "ps") and new.units == 6
    within = old.with_metrics("macro_f1").result("own-eeg", "ps-within-subject")
    assert within.metrics["balanced_accuracy"].value == pytest.approx(0.747, abs=5e-4)


@pytest.mark.parametrize(("version", "features"), [(1, ["alpha", "beta"]), (2, ["alpha", "gamma"])])
def test_released_frozen_data_is_used_as_it_is(empty_home, capfd, version, features):
    folder = shutil.copytree(OWN[version] / "frozen-data", frozen_folder(find_task(OWN[version] / "own-eeg")))
    hbench.evaluate("majority", OWN[version] / "own-eeg")
    assert "Preparing" not in capfd.readouterr().err
    table = pl.read_csv(OWN[version] / "own-eeg" / "trials.csv").select(features)
    assert np.array_equal(np.load(folder / "ring.npy")[: len(table)], table.to_numpy().astype("f4"))


def test_a_released_result_on_folds_that_could_cut_a_run_says_so_and_has_no_rank():
    from hbench.sdk import read_submissions, standings, tasks

    rankings = standings(read_submissions(RELEASED / "submission-format-2"), (one.manifest for one in tasks().values()))
    reasons = {ranking.track: ranking.standings[0].unranked for ranking in rankings}
    assert "no longer has" in reasons["sr-within-subject"] and not reasons["sr-calibrated@20"]
    assert "no longer has" in repr(hbench.load_run(RELEASED / "run-format-2"))
