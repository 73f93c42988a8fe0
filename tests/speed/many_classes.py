"""CPU time of `random` on a lab's touch task with up to 1,000 classes, and three generated images of each."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import hbench

SIZES = (10, 100, 1000)


def lab(classes):
    folder, random, rows = Path(f"lab-{classes}"), np.random.default_rng(0), ["file,group,object"]
    folder.mkdir()
    for number in range(3 * classes):
        Image.fromarray(random.integers(0, 255, (16, 16, 3), np.uint8)).save(folder / f"{number}.png")
        rows.append(f"{number}.png,{number},thing {number % classes}")
    (folder / "table.csv").write_text("\n".join(rows))
    (folder / "task.toml").write_text('kind = "touch"\ntable = "table.csv"\nlabels = ["object"]')
    return folder


def seconds(task, metrics=()):
    started = time.process_time()
    hbench.evaluate("random", task, metrics=metrics)
    return time.process_time() - started


def main():
    seconds(lab(5))  # The imports are not timed.
    print(f"{'Classes':>8}{'First run':>12}{'Later runs':>12}{'With macro F1':>16}")
    for classes in SIZES:
        task = lab(classes)
        print(f"{classes:>8,}{seconds(task):>10.2f} s{seconds(task):>10.2f} s{seconds(task, 'macro_f1'):>14.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["HBENCH_HOME"] = f"{scratch}/home"
        main()
