"""Noise with an evoked response to the stimulus, and a weaker, later one to what the subject reports."""

from pathlib import Path

import numpy as np
import polars as pl

from hbench.sdk import Imported, Manifest, Media, MediaFile, digest_of_files, subject_file

SUBJECTS, TRIALS, SAMPLES, SFREQ = 6, 48, 256, 128.0
CHANNELS = ["Fz", "C3", "Cz", "C4", "P3", "Pz", "P4", "Oz"]
CONDITIONS = ("level 1", "level 2", "level 3", "level 4")
CLASSES = ("weak", "strong")


def generate(manifest: Manifest, source: Path | None) -> Imported:
    random = np.random.RandomState(0)
    labels = {}
    for subject in range(SUBJECTS):
        level = random.permutation(TRIALS) % len(CONDITIONS)
        rating = np.rint(level + 1 + random.normal(0, 0.3) + random.normal(0, 0.9, TRIALS)).clip(1, 4).astype(int)
        labels[f"s{subject + 1}"] = (level.tolist(), rating.tolist())
    rows = [
        {"id": f"{subject}-{position:02}", "subject": subject, "position": position}
        | {
            "condition": CONDITIONS[level],
            "ps": CLASSES[level > 1],
            "report": str(rating),
            "sr": CLASSES[rating > 2],
        }
        for subject, trials in labels.items()
        for position, (level, rating) in enumerate(zip(*trials, strict=True))
    ]
    files = (_recording(subject, *trials, seed) for seed, (subject, trials) in enumerate(labels.items()))
    details = {"sfreq": SFREQ, "ch_names": CHANNELS}
    return Imported(pl.DataFrame(rows), lambda: Media(digest_of_files(()), files, details))


def _recording(subject: str, levels: list[int], ratings: list[int], seed: int) -> MediaFile:
    random = np.random.RandomState(seed)
    time = np.arange(SAMPLES) / SFREQ
    trials = random.normal(0, 5, (TRIALS, len(CHANNELS), SAMPLES))
    for strengths, latency, gain, centre in ((levels, 0.35, 1.0, 2), (ratings, 0.9, 0.4, 5)):
        scalp = np.exp(-(((np.arange(len(CHANNELS)) - centre) / 2) ** 2)) * random.uniform(0.7, 1.3, len(CHANNELS))
        wave = np.exp(-(((time - latency) / 0.12) ** 2))
        trials += gain * np.array(strengths)[:, None, None] * scalp[:, None] * wave
    return subject_file(subject, trials)
