"""From a BIDS folder that mne-bids wrote to a score, as a user goes: with no private import."""

from pathlib import Path

import pytest

import hbench
from own.recorded import event_rows, recording, save, write_tsv

TASK = """
kind = "eeg"
folder = "bids"
events = { trial_type = "pulse" }
window = [-0.2, 0.6]
baseline = [-0.2, 0]
filter = [1, 30]
rate = 100
columns = { ps = "energy", sr = "rating" }
after = { sr = { trial_type = "answer" } }
classes.ps = { low = [1.5, 2], high = [3, 3.5] }
classes.sr = { low = "<= 4", high = "> 4" }
"""


def test_a_bids_study_is_scored_and_its_folder_is_left_alone():
    mne_bids = pytest.importorskip("mne_bids")
    for seed, (subject, run) in enumerate((subject, run) for subject in "123" for run in (1, 2)):
        path = mne_bids.BIDSPath(subject, task="touch", run=run, datatype="eeg", root="bids")
        raw = recording(seed, 256 if subject == "2" else 200)
        codes = {"weak": 1, "strong": 2}
        mne_bids.write_raw_bids(raw, path, event_id=codes, format="BrainVision", allow_preload=True, verbose="error")
        write_tsv(path.copy().update(suffix="events", extension=".tsv").fpath, event_rows(seed))
    for other in ("derivatives/clean/sub-1/eeg/sub-1_task-touch_eeg.fif", "sourcedata/first_raw.fif"):
        save(recording(0), f"bids/{other}")
    Path("task.toml").write_text(TASK)
    before = {path: path.stat().st_mtime_ns for path in Path("bids").rglob("*")}

    run = hbench.evaluate("classic", "task.toml", tracks=["ps", "sr", "ps-within-subject"])

    scores = {result.track: result.metrics["balanced_accuracy"].value for result in run.results}
    assert scores["ps"] > 0.9 and scores["ps-within-subject"] > 0.85 and 0.6 < scores["sr"] < scores["ps"]
    assert {(result.units, result.items) for result in run.results} == {(3, 120)}
    assert {path: path.stat().st_mtime_ns for path in Path("bids").rglob("*")} == before
