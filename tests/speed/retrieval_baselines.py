"""Retrieval baselines on hapticcap-core, side by side with another checkout of hbench.

    git worktree add ../before 4712cda
    pip install wrapt    # That commit needs it.
    python tests/speed/retrieval_baselines.py ../before classic hapticlip

Each run is a whole process, with the data prepared, the weights downloaded and no cached features. THREADS is for both
sides, and 1 by default.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl
from side_by_side import RATIO_COLUMNS, REPEATS, hbench, once, ratio_cells, show

from hbench.runs.workers import THREAD_LIMITS

TASK = "hapticcap-core"
PACKAGES = ("benchmark", "tasks", "baselines", "leaderboard")
THREADS = dict.fromkeys(THREAD_LIMITS, os.environ.get("THREADS", "1"))


def evaluated(checkout, model, home):
    """The cost of a run, and its first ten ranks."""
    path = os.pathsep.join(str(checkout / package) for package in PACKAGES)
    options = {"env": os.environ | THREADS | {"PYTHONPATH": path, "HBENCH_HOME": str(home)}, "cwd": home}
    for folder in ("features", "runs"):
        shutil.rmtree(home / folder, ignore_errors=True)
    measured = once(*hbench("evaluate", model, "--task", TASK), **options)
    [predictions] = home.glob(f"runs/*/predictions/{TASK}.csv.gz")
    return measured, pl.read_csv(predictions).filter(pl.col("rank") <= 10)


def main(other, *models):
    rows = []
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        sides = [(Path(__file__).resolve().parents[2], Path(ours)), (Path(other).resolve(), Path(theirs))]
        for checkout, home in sides:
            evaluated(checkout, "random", home)  # Prepares the data.
        for model in models or ["classic"]:
            turns = [[evaluated(checkout, model, home) for checkout, home in sides] for _ in range(REPEATS)]
            (now, ranks), (before, old_ranks) = (
                sorted(runs, key=lambda run: run[0].seconds)[(REPEATS - 1) // 2] for runs in zip(*turns, strict=True)
            )
            same = len(old_ranks.join(ranks, on=old_ranks.columns, how="semi"))
            rows.append((model, *ratio_cells(now, before), f"{same} of {len(old_ranks)}"))
    show(f"Against {other}", ("Model", *RATIO_COLUMNS, "Same ranks"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
