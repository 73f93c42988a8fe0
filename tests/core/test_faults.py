"""Kills, crashes, a full disk and runs side by side: each ends in the right result or a clear error."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import hbench
from hbench.runs.folder import RunFolder

# Each fit leaves a mark, and the one numbered FAULT_AT does what FAULT says.
MODEL = """
import ctypes, os, signal, time
from pathlib import Path
import numpy as np

class Model:
    def fit(self, X, y):
        self.shift = np.random.rand()
        with open("fits", "ab", buffering=0) as marks:
            marks.write(b".")
            number = marks.tell()
        if number == int(os.environ.get("FAULT_AT", 0)):
            Path("pid").write_text(str(os.getpid()))
            exec(os.environ["FAULT"])

    def predict(self, X):
        return X[:, 2, 45] + self.shift > 2

model = Model
"""
COMMAND = ["evaluate", "mine", "--task", "demo-eeg", "--track", "ps"]


@pytest.fixture
def expected():
    Path("mine.py").write_text(MODEL)
    run = hbench.evaluate("mine", "demo-eeg", tracks="ps", out="unbroken")
    Path("fits").unlink()
    return run.results


def failing(fault, at=4):
    return os.environ | {"FAULT": fault, "FAULT_AT": str(at)}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", "SIGKILL"),
        ("ctypes.string_at(0)", "SIGSEGV"),
        ("os._exit(0)", "in mid-run"),
        ("np.empty(10**15)", "ran out of memory"),
        ("raise KeyboardInterrupt", "Interrupted"),
    ],
)
def test_finished_folds_outlive_a_crash_and_resume_runs_only_the_rest(hbench_process, expected, fault, message):
    done = hbench_process(*COMMAND, env=failing(fault))
    assert done.returncode != 0
    assert message in done.stderr and "hbench evaluate --resume runs/mine-" in done.stderr
    with pytest.raises(hbench.HbenchError, match="unfinished"):
        hbench.load_run("runs")
    assert hbench.resume("runs").results == expected
    assert len(Path("fits").read_text()) == 4 + 3


def test_a_workers_crash_is_named(hbench_process, expected):
    done = hbench_process(*COMMAND, "--jobs", 2, env=failing("os.kill(os.getpid(), signal.SIGKILL)", at=6))
    assert done.returncode == 1 and "A worker's process died" in done.stderr
    assert hbench.resume("runs").results == expected


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_running_run_is_locked_and_killing_it_leaves_nothing_running(expected, jobs, monkeypatch):
    import psutil

    monkeypatch.setattr("hbench.runs.folder.LOCK_WAIT_SECONDS", 0.1)
    command = [sys.executable, "-m", "hbench", *COMMAND, "--jobs", jobs]
    with subprocess.Popen(command, env=failing("time.sleep(200)", at=5), stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: Path("pid").exists() and Path("pid").read_text())
        with pytest.raises(hbench.HbenchError, match="Another process"):
            hbench.resume("runs")
        worker = psutil.Process(int(Path("pid").read_text()))
        process.kill()
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    monkeypatch.setattr("hbench.runs.folder.LOCK_WAIT_SECONDS", 30)
    assert hbench.resume("runs").results == expected


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_in_a_terminal_ends_with_the_command_to_resume(expected, jobs):
    """A terminal signals every process of the group."""
    command = [sys.executable, "-m", "hbench", *COMMAND, "--jobs", jobs]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, env=failing("time.sleep(200)", at=6), **options) as process:
        wait_for(lambda: Path("pid").exists())
        os.killpg(process.pid, signal.SIGINT)
        messages = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "Interrupted" in messages and "--resume" in messages
    assert "Traceback" not in messages and "Error" not in messages
    assert hbench.resume("runs").results == expected


@pytest.fixture
def interrupted(expected, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(hbench.HbenchError, match="ZeroDivisionError"):
        patch.setenv("FAULT", "1 / 0")
        patch.setenv("FAULT_AT", "4")
        hbench.evaluate("mine", "demo-eeg", tracks="ps")
    return RunFolder.find(Path("runs")).path


def test_resume_refuses_a_changed_model_without_running_it(interrupted, expected):
    Path("mine.py").write_text(MODEL + "Path('ran').touch()")
    with pytest.raises(hbench.HbenchError, match="code of mine has changed"):
        hbench.resume(interrupted)
    assert not Path("ran").exists()
    Path("mine.py").write_text(MODEL)
    assert hbench.resume(interrupted).results == expected


def test_a_damaged_fold_is_run_again(interrupted, expected):
    next(interrupted.glob("folds/*.json")).write_text('{"format_ver')
    assert hbench.resume(interrupted).results == expected


def test_a_kill_at_every_write_of_prepare_and_evaluate_loses_nothing(expected, tmp_path, monkeypatch):
    """Every write ends in a rename. One process forks a run for each of them, and kills it just before that one."""
    script = """
import itertools, os, signal, sys
import hbench.runs.evaluation, hbench.kinds.eeg.protocol, hbench_tasks.demo.eeg

for last in itertools.count(1):
    if os.fork() == 0:
        renames = itertools.count(1)
        sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == last and os.kill(os.getpid(), 9))
        os.environ["HBENCH_HOME"] = f"home-{last}"
        hbench.evaluate("mine", "demo-eeg", tracks="ps", out=f"runs-{last}")
        os._exit(0)
    if os.waitstatus_to_exitcode(os.wait()[1]) != -signal.SIGKILL:
        sys.exit(print(last))
"""
    done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True, check=True, timeout=280)
    assert int(done.stdout) > 4 + 1 + 6 + 2  # Frozen files, the record, the folds, predictions and results.
    for last in range(1, int(done.stdout) + 1):
        monkeypatch.setenv("HBENCH_HOME", str(tmp_path / f"home-{last}"))
        run = hbench.evaluate("mine", "demo-eeg", tracks="ps", out=f"runs-{last}", reuse=True)
        assert run.results == expected
        assert not [*run.path.rglob(".partial-*"), *Path(f"home-{last}").rglob(".partial-*")]


@pytest.mark.parametrize(("limit", "prepared"), [(100_000, False), (5_000, True)])
def test_a_full_disk_is_named_and_leaves_no_partial_file(hbench_process, expected, tmp_path, limit, prepared):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    environment = (
        os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | ({} if prepared else {"HBENCH_HOME": str(tmp_path / "home")})
    )
    done = hbench_process(*COMMAND, "--seeds", 9, env=environment, preexec_fn=limit_file_size)
    assert done.returncode == 1 and "The disk is full" in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.rglob(".partial-*"))
    if prepared:
        fits = Path("fits").read_text()
        assert hbench.resume("runs").results[0].seeds == 9
        assert Path("fits").read_text() == fits


def test_two_runs_at_once_prepare_the_data_once_and_keep_apart(expected, tmp_path):
    environment = os.environ | {"HBENCH_HOME": str(tmp_path / "caché du labo")}
    command = [sys.executable, "-m", "hbench", *COMMAND, "--json"]
    both = [subprocess.Popen(command, env=environment, stdout=-1, stderr=-1, text=True) for _ in range(2)]
    outputs = [process.communicate(timeout=200) for process in both]
    folders = {json.loads(printed)["run"] for printed, _ in outputs}
    assert [hbench.load_run(folder).results for folder in folders] == [expected, expected]
    assert sum("Preparing" in messages for _, messages in outputs) == 1
