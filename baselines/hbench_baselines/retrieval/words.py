"""Captions as TF-IDF vectors."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union

from hbench import HbenchError


class Words:
    """Words and word pairs, and runs of letters, which survive inflection and misspelling."""

    def __init__(self, texts: Sequence[str]) -> None:
        if not any(text.strip() for text in texts):
            raise HbenchError("Every training caption is empty. Check the column that holds the text.")
        shared = {"sublinear_tf": True, "dtype": np.float32, "max_features": 30_000}
        self._vectorizer = make_union(
            TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **shared),
            TfidfVectorizer(ngram_range=(3, 5), analyzer="char_wb", **shared),
        )
        self.training = self._vectorizer.fit_transform(texts) * 0.5**0.5

    def __call__(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return self._vectorizer.transform(texts) * 0.5**0.5
