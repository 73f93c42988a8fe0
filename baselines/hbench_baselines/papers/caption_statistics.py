"""HapticCap's Tables 1 and 8, from the captions alone."""

import re
from collections import Counter

import polars as pl
from msgspec.structs import replace

from hbench.sdk import find_task
from hbench_baselines.papers.declaration import Reading

COPIES = 9
"""The paper counts each signal and caption once for the original, and once for each of eight augmented copies."""


def load_captions(name: str) -> pl.DataFrame:
    """Of a task's original signals. Without the search for copies, its importer reads no waveform."""
    task = find_task(name)
    manifest = replace(task.manifest, choices=task.manifest.choices | {"search_for_copies": False})
    return task.importer(manifest, None).key.filter(pl.col("id") == pl.col("signal"))


def signals(captions: pl.DataFrame) -> Reading:
    return Reading(f"{COPIES * captions['signal'].n_unique():,}")


def pairs(category: str, captions: pl.DataFrame) -> Reading:
    return Reading(f"{COPIES * len(_captions(category, captions)):,}")


def distinct_share(category: str, length: int, captions: pl.DataFrame) -> Reading:
    counts = _n_grams(category, length, captions)
    return Reading(f"{len(counts) / counts.total():.4f}")


def entropy_bits(category: str, length: int, captions: pl.DataFrame) -> Reading:
    from scipy.stats import entropy

    return Reading(f"{entropy(list(_n_grams(category, length, captions).values()), base=2):.4f}")


def _captions(category: str, captions: pl.DataFrame) -> pl.Series:
    return (captions if category == "all" else captions.filter(category=category))["text"]


def _n_grams(category: str, length: int, captions: pl.DataFrame) -> Counter[tuple[str, ...]]:
    """Within each caption, of lower-cased words and punctuation marks."""
    texts = (re.findall(r"\w+|[^\w\s]", text.lower()) for text in _captions(category, captions))
    return Counter(tuple(words[start : start + length]) for words in texts for start in range(len(words) - length + 1))
