import csv
from io import BytesIO

import numpy as np
import pytest

from hbench.kinds import load_task_data
from hbench.kinds.eeg.protocol import match_ratios
from hbench.own.loading import find_task
from hbench_tasks.dev_split import dev_groups
from hbench_tasks.laser.importer import FEATURES


@pytest.fixture(scope="module")
def frozen(mirror):
    return load_task_data(find_task("eeg-laser"))


def test_trials_line_up_with_the_labels_that_the_feature_table_also_holds(mirror, frozen):
    with next(mirror.glob("AmDeep/**/features_ds005285.csv")).open() as file:
        rows = list(csv.DictReader(file))
    media = frozen.open_media()
    for (subject,), key in frozen.key.table.sort("position").group_by("subject"):
        own = sorted((row for row in rows if row["subject"] == subject), key=lambda row: int(row["epoch"]))
        assert key["position"].to_list() == list(range(len(own)))
        assert key["report"].to_list() == [row["rating"] for row in own]
        assert (key["sr"] == "high").to_list() == [int(row["rating"]) > 5 for row in own]
        power, high = np.array([float(row["laser_power"]) for row in own]), (key["ps"] == "high").to_numpy()
        assert power[high].mean() > power[~high].mean()
        features = np.array([[row[name] for name in FEATURES] for row in own], float)
        np.testing.assert_allclose(np.load(BytesIO(media.read(subject))), features, rtol=1e-6)


def test_no_input_is_a_label_or_the_position(frozen):
    key, media = frozen.key.table.sort("subject", "position"), frozen.open_media()
    inputs = np.concatenate([np.load(BytesIO(media.read(name))) for name in key["subject"].unique().sort()])
    assert inputs.shape == (4618, 18)
    for secret in (key["ps"] == "high", key["report"].cast(int), key["position"]):
        assert np.abs(np.corrcoef(secret.to_numpy(), inputs.T)[0, 1:]).max() < 0.6


def test_reports_match_the_stimulus_in_two_trials_of_three(frozen):
    assert match_ratios(frozen.key.table)["match_ratio"].mean() == pytest.approx(0.68, abs=0.005)


def test_the_dev_task_has_a_drawn_fifth_of_the_subjects_and_none_of_the_core_task():
    core, dev = (find_task(name).manifest.choices for name in ("eeg-laser-large", "eeg-laser-dev"))
    everyone = {f"sub-{number:03}" for number in range(1, 224)} - core["left_out"].keys()
    assert set(dev["subjects"]) == dev_groups(everyone) and set(core["subjects"]) == everyone - dev_groups(everyone)
    assert len(everyone) == 220


@pytest.mark.parametrize(
    ("name", "study", "is_high"),
    [
        ("eeg-laser-large", "ds005280", lambda row: row["type"] == "S 33"),
        ("eeg-laser-dev", "ds005280", lambda row: row["type"] == "S 33"),
        ("eeg-laser-graded", "ds005473", lambda row: float(row["laser_power"]) > 3),
    ],
)
def test_the_further_studies_have_their_own_labels_and_no_input_gives_one_away(mirror, name, study, is_high):
    with next(mirror.glob("AmDeep/**/labels_combined.csv")).open() as file:
        rows = {(r["subject"], int(r["epoch"]) - 1): r for r in csv.DictReader(file) if r["dataset"] == study}
    frozen = load_task_data(find_task(name))
    key, media = frozen.key.table.sort("subject", "position"), frozen.open_media()
    own = [rows[trial] for trial in key.select("subject", "position").rows()]
    assert (key["ps"] == "high").to_list() == [is_high(row) for row in own]
    assert (key["sr"] == "high").to_list() == [float(row["rating"]) > 5 for row in own]
    inputs = np.concatenate([np.load(BytesIO(media.read(subject))) for subject in key["subject"].unique().sort()])
    assert inputs.shape == (len(key), 18)
    for secret in (key["ps"] == "high", key["report"].cast(float), key["position"]):
        assert np.abs(np.corrcoef(secret.to_numpy(), inputs.T)[0, 1:]).max() < 0.7
