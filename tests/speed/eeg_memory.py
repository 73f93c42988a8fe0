"""The memory of all processes together while workers train on one large synthetic EEG task. Linux only."""

import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from side_by_side import hbench, once, show

SUBJECTS, TRIALS, SHAPE, JOBS = 6, 560, (60, 1250), 2


def peak_gigabytes(command):
    """Proportional set sizes, so that a page which workers share counts once."""
    peak = 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(child.memory_full_info().pss for child in process.children(recursive=True)))
            time.sleep(0.5)
    assert process.returncode == 0
    return peak / 1e9


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["HBENCH_HOME"] = f"{scratch}/home"
        rows = np.arange(SUBJECTS * TRIALS)
        X = np.random.default_rng(0).standard_normal((len(rows), *SHAPE), np.float32)
        np.savez("trials.npz", X=X, subject=rows // TRIALS, ps=rows % 2, sfreq=250)
        size = X.nbytes / 1e9
        del X
        Path("task.toml").write_text('name = "large"\nkind = "eeg"\ntable = "trials.npz"\n')
        once(*hbench("data", "prepare", "task.toml"))
        settings = ("--set", "epochs=1", "--set", "noise_copies=0")
        peak = peak_gigabytes(hbench("evaluate", "atcnet", "--task", "task.toml", "--jobs", JOBS, *settings))
    show("ATCNet in two workers, in GB", ("Data", "Peak", "Limit"), [(size, peak, 2 * size + 1.5 * (JOBS + 1))])
