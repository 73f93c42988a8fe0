"""Captions as TF-IDF vectors. They equal scikit-learn's, but each distinct word is cut into letters only once."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise, repeat

import numpy as np
from scipy import sparse

from hbench import HbenchError

MOST_TERMS = 30_000
REMEMBERED = 2**14  # Captions and words. Every fold splits the same ones.
Split = Callable[[str], list[str]]


class Words:
    """Words and word pairs, and runs of letters, which survive inflection and misspelling."""

    def __init__(self, texts: Sequence[str]) -> None:
        if not any(text.strip() for text in texts):
            raise HbenchError("Every training caption is empty. Check the column that holds the text.")
        self._parts = [_TfIdf(texts, _words_and_pairs), _TfIdf(texts, str.split, _letter_runs)]
        self.training = _joined(part.training for part in self._parts)

    def __call__(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return _joined(part(texts) for part in self._parts)


class _TfIdf:
    """`split` cuts a text into terms, or into pieces that `split_piece` cuts into terms."""

    def __init__(self, texts: Sequence[str], split: Split, split_piece: Split | None = None) -> None:
        self._split, self._split_piece = split, split_piece
        counts, terms = self._counts(texts)
        counts.sort_indices()
        kept = np.array(sorted(range(len(terms)), key=terms.__getitem__))
        totals = np.bincount(counts.indices, counts.data).astype(np.float32)
        kept = kept[np.sort((-totals[kept]).argsort()[:MOST_TERMS])]
        self._columns = {terms[term]: column for column, term in enumerate(kept.tolist())}
        counts = counts[:, kept]
        self._rarity = np.log((len(texts) + 1) / (np.bincount(counts.indices).astype(np.float32) + 1)) + 1
        self.training = self._weighed(counts)

    def __call__(self, texts: Sequence[str]) -> sparse.csr_matrix:
        counts = self._counts(texts, self._columns)[0]
        counts.sort_indices()
        return self._weighed(counts)

    def _counts(
        self, texts: Sequence[str], columns: dict[str, int] | None = None
    ) -> tuple[sparse.csr_matrix, list[str]]:
        rows = [self._split(text.lower()) for text in texts]
        if self._split_piece is None:
            return _counted(rows, columns)
        of_pieces, pieces = _counted(rows)
        of_terms, terms = _counted([self._split_piece(piece) for piece in pieces], columns)
        return of_pieces @ of_terms, terms

    def _weighed(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        values = (np.log(counts.data) + 1) * self._rarity[counts.indices]
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        counts.data = (values / np.sqrt(np.bincount(rows, np.square(values)))[rows]).astype(np.float32)
        return counts


def _counted(rows: list[list[str]], columns: dict[str, int] | None = None) -> tuple[sparse.csr_matrix, list[str]]:
    """How often each row holds each term of `columns`, or else each term found, in the order of their appearance."""
    found = list(chain.from_iterable(rows))
    terms = [] if columns else list(dict.fromkeys(found))
    columns = columns or dict(zip(terms, range(len(terms)), strict=True))
    column = np.fromiter(map(columns.get, found, repeat(-1)), np.int32, len(found))
    row = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    known = column >= 0
    ones = np.ones(known.sum(), np.float32)
    return sparse.csr_matrix((ones, (row[known], column[known])), (len(rows), len(columns))), terms


@lru_cache(REMEMBERED)
def _words_and_pairs(text: str) -> list[str]:
    words = re.findall(r"\w+|[^\w\s]", text)
    return [*words, *map(" ".join, pairwise(words))]


@lru_cache(REMEMBERED)
def _letter_runs(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + size] for size in (3, 4, 5) for start in range(len(padded) - size + 1)]


def _joined(parts: Iterable[sparse.csr_matrix]) -> sparse.csr_matrix:
    return sparse.hstack(list(parts), "csr") * 0.5**0.5
