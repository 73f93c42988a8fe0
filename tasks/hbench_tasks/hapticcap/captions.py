"""HapticCap's captions, and the groups of signals that share raters."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from hbench.sdk import Fold, balanced_folds, with_documents
from hbench_tasks.sources import obtain, pinned_files

CAPTIONS_FILE = "signal_map_5.1.json"
CATEGORIES = {
    "free_text_sensory": "sensory",
    "free_text_emotional": "emotional",
    "free_text_association": "associative",
}


def pinned_captions(source: Path | None = None) -> pl.DataFrame:
    return read_captions(*obtain([pinned_files(Path(__file__).parent)[CAPTIONS_FILE]], source))


def read_captions(path: Path) -> pl.DataFrame:
    """`signal`, `rater`, `category`, `text`, `document` and `group`, without the "not applicable" answers."""
    answers = pl.DataFrame(
        [
            (f"F{signal}", rater, CATEGORIES[question], text.strip())
            for signal, raters in json.loads(path.read_bytes()).items()
            for rater, texts in raters.items()
            if rater != "vibviz"
            for question, text in texts.items()
        ],
        schema=["signal", "rater", "category", "text"],
        orient="row",
    )
    applicable = pl.Series([re.sub("[^a-z0-9]", "", text.lower()) != "na" for text in answers["text"]])
    grouped = answers.with_columns(group=pl.col("signal").replace_strict(_rater_groups(answers)))
    return with_documents(grouped.filter(applicable))


def _rater_groups(answers: pl.DataFrame) -> dict[str, str]:
    """Signals were handed out in sets, so a set that several raters share is a group. A few raters cross them."""
    handed_out = Counter(frozenset(signals) for _, signals in answers.group_by("rater").agg("signal").iter_rows())
    sets = [sorted(signals, key=lambda name: int(name[1:])) for signals, raters in handed_out.items() if raters > 1]
    # One signal is in two sets, and goes to the one with the higher numbers. Its raters link both in the folds.
    return {signal: f"G{signals[0][1:]}" for signals in sorted(sets, key=lambda s: int(s[0][1:])) for signal in signals}


def rater_folds(captions: pl.DataFrame, copies: Sequence[Sequence[str]]) -> list[Fold]:
    """Groups stay together where a rater crosses them, or where they hold `copies` of one waveform."""
    group_of = dict(captions.select("signal", "group").unique().iter_rows())
    crossings = captions.group_by("rater").agg(pl.col("group").unique())["group"].to_list()
    duplicates = [[group_of[signal] for signal in pair if signal in group_of] for pair in copies]
    return balanced_folds(Counter(group_of.values()), [*crossings, *duplicates])
