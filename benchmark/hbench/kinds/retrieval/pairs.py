"""A model without vectors, such as a cross-encoder or a judge, scores each pair of a signal and a caption once."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import ModelError
from hbench._util.progress import say, with_progress
from hbench.core.inputs import Signal
from hbench.core.task import AnswerKey
from hbench.data.media_table import MediaTable
from hbench.kinds.encoding import ALL, Encoders, Vectors, as_floats
from hbench.kinds.retrieval.key import tested_captions
from hbench.kinds.retrieval.signals import signals_of
from hbench.models.guard import Guarded

Indices = NDArray[Any]
BLOCK_SIGNALS, BLOCK_TEXTS = 16, 64
MOST_PAIRS = 100_000_000
"""Over all folds. Their scores are held in memory."""


def has_vectors(model: Guarded) -> bool:
    return model.has("encode_vibration") and model.has("encode_text")


def too_many_pairs(key: AnswerKey, folds: list[str]) -> str | None:
    sizes = tested_captions(key.table, folds).group_by("fold").agg(pl.col("id", "caption").n_unique())
    if (pairs := sum(signals * texts for _, signals, texts in sizes.iter_rows())) > MOST_PAIRS:
        return (
            f"{key.manifest.name} has {pairs:,} pairs of a signal and a caption, and score_pairs is asked for at most "
            f"{MOST_PAIRS:,}. Use a smaller task, or give the model encode_vibration and encode_text."
        )
    return None


class PairScores:
    def __init__(
        self, encoders: Encoders, media: MediaTable, ids: pl.Series, texts: pl.Series, asked: list[pl.DataFrame]
    ) -> None:
        """Each of `asked` is a track's `fold`, `pool`, and places in `ids` and `texts` as `signal` and `text`."""
        self._encoders, self._media, self._ids, self._texts = encoders, media, ids, texts
        pools = pl.concat(pairs.group_by("fold", "pool").agg(pl.col("signal", "text").unique()) for pairs in asked)
        folds = [_Fold(own) for own in pools.sort("fold").partition_by("fold")]
        self._fold_of = {signal: fold for fold in folds for signal in fold.signals.tolist()}
        strips = [(fold, *strip) for fold in folds for strip in fold.strips()]
        # The fullest block comes first, since the first is probed.
        strips.sort(key=lambda strip: (-len(strip[1]), -min(len(strip[2]), BLOCK_TEXTS)))
        say(f"score_pairs is asked for {sum(len(rows) * len(columns) for _, rows, columns in strips):,} pairs")
        for number, strip in enumerate(with_progress(strips, "score_pairs", len(strips))):
            self._fill(*strip, probed=number == 0)

    def between(self, signals: Indices, texts: Indices) -> Vectors:
        """Signals x texts, of one pool."""
        fold = self._fold_of[signals[0]]
        return fold.scores[fold.cells(signals, texts)]

    def _fill(self, fold: "_Fold", rows: Indices, columns: Indices, probed: bool) -> None:
        signals = signals_of(self._media, self._ids.gather(fold.signals[rows]))
        for start in range(0, len(columns), BLOCK_TEXTS):
            some = columns[start : start + BLOCK_TEXTS]
            score = partial(self._scored, signals, self._texts.gather(fold.texts[some]).to_list())
            is_probed = probed and start == 0
            fold.scores[np.ix_(rows, some)] = self._encoders.probed_pairs(score) if is_probed else score(ALL, ALL)

    def _scored(self, signals: list[Signal], texts: list[str], rows: slice, columns: slice) -> Vectors:
        copied = [Signal(partial(_copied_samples, signal), signal.rate, signal.digest) for signal in signals[rows]]
        shape = (len(copied), len(texts[columns]))
        scores = as_floats(self._encoders.model.call("score_pairs", copied, texts[columns]), "score_pairs")
        if scores.shape != shape:
            raise ModelError(
                f"score_pairs returned the shape {scores.shape}. It must score every signal with every text, and "
                f"return signals x texts: {shape}."
            )
        if not (finite := np.isfinite(scores).all(axis=0)).all():
            raise ModelError(
                f"score_pairs returned NaN or infinity for the text {texts[columns][finite.argmin()]!r}. Give every "
                "pair a finite score, and a low one where the model has no answer."
            )
        return scores


class _Fold:
    def __init__(self, pools: pl.DataFrame) -> None:
        self._pools = [
            (signals.to_numpy(), texts.to_numpy())
            for signals, texts in zip(pools["signal"], pools["text"], strict=True)
        ]
        self.signals, self.texts = (np.unique(np.concatenate(side)) for side in zip(*self._pools, strict=True))
        self.scores = np.zeros((len(self.signals), len(self.texts)))

    def cells(self, signals: Indices, texts: Indices) -> tuple[Indices, ...]:
        return np.ix_(self.signals.searchsorted(signals), self.texts.searchsorted(texts))

    def strips(self) -> Iterator[tuple[Indices, Indices]]:
        """The rows of a few signals, and the columns that each of them needs."""
        needed = np.zeros(self.scores.shape, bool)
        for pool in self._pools:
            needed[self.cells(*pool)] = True
        alike: dict[bytes, list[int]] = {}
        for row, pattern in enumerate(np.packbits(needed, axis=1)):
            alike.setdefault(pattern.tobytes(), []).append(row)
        for rows in alike.values():
            columns = np.flatnonzero(needed[rows[0]])
            yield from (
                (np.array(rows[start : start + BLOCK_SIGNALS]), columns) for start in range(0, len(rows), BLOCK_SIGNALS)
            )


def _copied_samples(signal: Signal) -> NDArray[np.float32]:
    """A signal is decoded once for all its blocks, and a model may edit what it gets."""
    return signal.samples.copy()
