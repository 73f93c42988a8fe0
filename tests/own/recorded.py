"""Small continuous recordings, saved as a lab would. Nothing of hbench is used."""

import csv
from pathlib import Path

import numpy as np
import pytest

mne = pytest.importorskip("mne")

CHANNELS = ["Fz", "Cz", "Pz", "C3", "C4", "Oz"]
TRIALS = 20
ONSETS = 2 + 1.5 * np.arange(TRIALS)
CUT = {"window": [-0.2, 0.6], "baseline": [-0.2, 0], "filter": [1, 30], "rate": 100}


def energies(seed):
    return np.random.RandomState(seed).permutation(np.tile([1.5, 2.0, 3.0, 3.5], TRIALS // 4))


def recording(seed, sfreq=200):
    """Noise in volts, with a wave after each strong stimulus, which is marked "strong" and not "weak"."""
    time = np.arange(34 * sfreq) / sfreq
    values = np.random.RandomState(seed).randn(len(CHANNELS), len(time))
    strong = energies(seed) > 2.5
    values[1] += 3 * np.exp(-(((time - ONSETS[strong, None] - 0.3) / 0.06) ** 2)).sum(axis=0)
    raw = mne.io.RawArray(values * 1e-5, mne.create_info(CHANNELS, sfreq, "eeg"), verbose="error")
    return raw.set_annotations(mne.Annotations(ONSETS, 0, np.where(strong, "strong", "weak")))


def save(raw, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if name.endswith(".fif"):
        raw.save(name, overwrite=True, verbose="error")
    else:
        raw.export(name, overwrite=True, verbose="error")


def event_rows(seed):
    """A stimulus with its energy, and then a row with its rating."""
    rows = [["onset", "duration", "trial_type", "energy", "rating"]]
    ratings = (2 * energies(seed) + np.random.RandomState(seed).randint(-2, 3, TRIALS)).astype(int)
    for onset, energy, rating in zip(ONSETS, energies(seed), ratings, strict=True):
        rows += [[onset, 0.1, "pulse", energy, "n/a"], [onset + 1, "n/a", "answer", "n/a", rating]]
    return rows


def write_tsv(name, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file, delimiter="\t").writerows(rows)


def bids_run(subject, seed, session="", task="touch", sfreq=200, bad=(), raw=None, suffix="fif"):
    """Returns the start of its files' names."""
    parts = [f"sub-{subject}", *([f"ses-{session}"] if session else [])]
    stem = f"bids/{'/'.join(parts)}/eeg/{'_'.join(parts)}_task-{task}"
    save(raw or recording(seed, sfreq), f"{stem}_eeg.{suffix}")
    write_tsv(f"{stem}_events.tsv", event_rows(seed))
    rows = [[name, "EOG" if name == "Oz" else "EEG", "bad" if name in bad else "good"] for name in CHANNELS]
    write_tsv(f"{stem}_channels.tsv", [["name", "type", "status"], *rows])
    return stem
