import os
from pathlib import Path

import pytest
from distributed import LocalCluster

import hbench

MODEL = """
import os, signal
from pathlib import Path
import numpy as np
import cluster_helper

class Model:
    def __init__(self, marks):
        self.marks = Path(marks)

    def fit(self, X, y):
        self.shift = np.random.rand()
        (self.marks / f"worker-{os.getpid()}").touch()
        if (self.marks / "armed").exists() and len(list(self.marks.glob("worker-*"))) == 2:
            (self.marks / "armed").rename(self.marks / "fired")
            os.kill(os.getpid(), signal.SIGKILL)

    def predict(self, X):
        return X[:, 2, 45] + self.shift > cluster_helper.THRESHOLD

model = Model
"""


def test_two_workers_give_the_local_predictions_without_the_users_folder_though_one_is_killed(tmp_path, monkeypatch):
    from hbench.runs.runner import Runner

    folder, marks = tmp_path / "code", tmp_path / "marks"
    for made in (folder, marks):
        made.mkdir()
    (folder / "remote.py").write_text(MODEL)
    (folder / "cluster_helper.py").write_text("THRESHOLD = 2")
    options = {"tasks": "demo-eeg", "seeds": 2, "settings": {"marks": str(marks)}}
    workers = {"n_workers": 2, "threads_per_worker": 1, "env": {"HBENCH_HOME": str(tmp_path / "workers' cache")}}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **workers) as cluster:
        local = hbench.evaluate(folder / "remote.py", **options)
        (marks / f"worker-{os.getpid()}").rename(marks / "armed")
        send = Runner.for_workers

        def hide_folder_and_send(*arguments):
            folder.rename(tmp_path / "hidden")
            return send(*arguments)

        monkeypatch.setattr(Runner, "for_workers", hide_folder_and_send)
        remote = hbench.evaluate(folder / "remote.py", cluster=cluster.scheduler_address, **options)
    assert (marks / "fired").exists() and not Path(marks, f"worker-{os.getpid()}").exists()
    assert remote.predictions("demo-eeg").equals(local.predictions("demo-eeg"))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    import socket

    monkeypatch.setattr("hbench.runs.workers.CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved, pytest.raises(hbench.HbenchError, match="No Dask scheduler answers"):
        reserved.bind(("127.0.0.1", 0))
        hbench.evaluate("random", "demo-eeg", cluster=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
