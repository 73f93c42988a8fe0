"""CPU time and peak memory of `hbench data prepare` on a lab's EEG, in generated files. Linux only.

The BIDS study takes 6 GB of temporary files, and must be prepared in under 2 GB of memory.
"""

import os
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from side_by_side import hbench, once, show

SUBJECTS, CHANNELS, RATE, SECONDS = int(os.environ.get("SUBJECTS", 30)), 64, 1000, 782
MOST_MEGABYTES = 2000
RANDOM = np.random.default_rng(0)

HEADER = """Brain Vision Data Exchange Header File Version 1.0
[Common Infos]
DataFile={name}.eeg
MarkerFile={name}.vmrk
DataFormat=BINARY
DataOrientation=MULTIPLEXED
NumberOfChannels={channels}
SamplingInterval={microseconds}
[Binary Infos]
BinaryFormat=IEEE_FLOAT_32
[Channel Infos]
"""
MARKERS = "Brain Vision Data Exchange Marker File, Version 1.0\n[Marker Infos]\n"
CUTTING = """folder = "bids"
events = { trial_type = "pulse" }
window = [-0.2, 0.8]
baseline = [-0.2, 0]
filter = [1, 40]
rate = 250
columns = { ps = "energy" }
"""


def table():
    rows = np.arange(46_180)
    features = pl.DataFrame(RANDOM.standard_normal((len(rows), 18)).round(6))
    features.with_columns(subject=rows // 160, ps=rows % 2, sr=rows // 2 % 2).write_csv("trials.csv")
    return "A table of 46,180 trials x 18 features", 'table = "trials.csv"\nfeatures = ["*"]'


def archive():
    rows = np.arange(4680)
    np.savez("trials.npz", X=RANDOM.standard_normal((len(rows), 61, 256), np.float32), subject=rows // 30, ps=rows % 2)
    return "An .npz of 4,680 trials x 61 x 256", 'table = "trials.npz"'


def bids():
    names, onsets = [f"E{number + 1}" for number in range(CHANNELS)], np.arange(2, SECONDS - 2, 3.0)
    for subject in range(1, SUBJECTS + 1):
        stem = Path(f"bids/sub-{subject:02}/eeg/sub-{subject:02}_task-touch")
        stem.parent.mkdir(parents=True)
        RANDOM.standard_normal((SECONDS * RATE, CHANNELS), np.float32).tofile(f"{stem}_eeg.eeg")
        header = HEADER.format(name=f"{stem.name}_eeg", channels=CHANNELS, microseconds=10**6 // RATE)
        Path(f"{stem}_eeg.vhdr").write_text(header + "".join(f"Ch{n}={name},,1\n" for n, name in enumerate(names, 1)))
        Path(f"{stem}_eeg.vmrk").write_text(MARKERS)
        events = {"onset": onsets, "trial_type": "pulse", "energy": RANDOM.integers(2, 4, len(onsets))}
        pl.DataFrame(events).write_csv(f"{stem}_events.tsv", separator="\t")
        pl.DataFrame({"name": names, "type": "EEG"}).write_csv(f"{stem}_channels.tsv", separator="\t")
    size = sum(file.stat().st_size for file in Path("bids").rglob("*.eeg")) / 1e9
    return f"A BIDS study of {SUBJECTS} subjects, {size:.1f} GB and {SUBJECTS * len(onsets):,} trials", CUTTING


def prepared():
    """CPU seconds and megabytes."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    megabytes = once(*hbench("data", "prepare", "task.toml")).megabytes
    return round(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, 1), round(megabytes)


if __name__ == "__main__":
    rows = []
    for make in (make for make in (table, archive, bids) if make.__name__ in sys.argv or len(sys.argv) == 1):
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            os.environ["HBENCH_HOME"] = f"{scratch}/home"
            name, keys = make()
            Path("task.toml").write_text(f'kind = "eeg"\nname = "lab"\n{keys}')
            rows.append((name, *prepared(), prepared()[0]))
    show("Preparing a lab's EEG", ("Data", "First time, CPU s", "Peak MB", "Afterwards, CPU s"), rows)
    sys.exit(any(row[2] > MOST_MEGABYTES for row in rows))
