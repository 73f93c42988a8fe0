"""Pulse trains, captioned by their pace, strength and pitch."""

from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from hbench.sdk import Imported, Manifest, Media, MediaFile, digest_of_files, encode_wav, with_documents, with_folds

RATE = 8000
GROUPS, SIGNALS_PER_GROUP, RATERS_PER_GROUP = 10, 12, 3
PULSES_PER_SECOND, AMPLITUDES, CARRIERS_HZ = (2, 5, 11), (0.15, 0.4, 0.9), (60, 140, 300)
# For each category: the words for the three levels of pace, of strength and of pitch.
WORDS = {
    "sensory": (("slow", "steady", "rapid"), ("faint", "firm", "strong"), ("deep", "buzzing", "sharp")),
    "emotional": (
        ("calm", "focused", "hurried"),
        ("safe", "alert", "alarmed"),
        ("sleepy", "curious", "irritated"),
    ),
    "associative": (
        ("clock", "heartbeat", "drill"),
        ("distant", "nearby", "giant"),
        ("engine", "phone", "insect"),
    ),
}
OPENINGS = {"sensory": "It feels", "emotional": "It makes me", "associative": "It reminds me of"}
HEDGES = (
    "",
    "I think",
    "mostly",
    "somehow",
    "in a way",
    "at first",
    "all along",
    "to me",
    "for sure",
    "maybe",
)
MISTAKEN_SHARE = 0.1


def generate(manifest: Manifest, source: Path | None) -> Imported:
    random = np.random.RandomState(0)
    levels = {f"s{number:03}": random.randint(3, size=3) for number in range(GROUPS * SIGNALS_PER_GROUP)}
    rows = []
    for (number, name), rater, category in product(enumerate(levels), range(RATERS_PER_GROUP), WORDS):
        felt = np.where(random.rand(3) < MISTAKEN_SHARE, random.randint(3, size=3), levels[name])
        words = ", ".join(WORDS[category][trait][felt[trait]] for trait in random.permutation(3))
        text = f"{OPENINGS[category]} {words} {HEDGES[random.randint(len(HEDGES))]}".strip() + "."
        group = f"g{number // SIGNALS_PER_GROUP}"
        rows.append(
            {
                "id": name,
                "signal": name,
                "group": group,
                "rater": f"{group}-{rater}",
                "category": category,
                "text": text,
            }
        )
    files = (
        MediaFile(name, _pulse_train(pace, strength, pitch, seed), ".wav", RATE)
        for seed, (name, (pace, strength, pitch)) in enumerate(levels.items())
    )
    return Imported(
        with_folds(with_documents(pl.DataFrame(rows)), manifest.folds),
        lambda: Media(digest_of_files(()), files),
    )


def _pulse_train(pace: int, strength: int, pitch: int, seed: int) -> bytes:
    random = np.random.RandomState(seed)
    pulses, amplitude, carrier = np.array(
        [PULSES_PER_SECOND[pace], AMPLITUDES[strength], CARRIERS_HZ[pitch]]
    ) * random.uniform(0.85, 1.1, 3)
    time = np.arange(RATE) / RATE
    gate = (pulses * time + random.rand()) % 1 < random.uniform(0.35, 0.65)
    return encode_wav(amplitude * (gate * np.sin(2 * np.pi * carrier * time) + 0.08 * random.randn(RATE)), RATE)
