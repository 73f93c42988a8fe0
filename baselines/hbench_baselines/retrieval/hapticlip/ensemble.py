"""Weighing the members by inner cross-validation, so that a dot product is a caption's log-odds for a signal."""

import numpy as np
from scipy.special import logsumexp

from hbench.sdk import in_threads
from hbench_baselines.retrieval.alignment import INNER_FOLDS
from hbench_baselines.retrieval.corpus import Corpus, mean_by
from hbench_baselines.retrieval.descriptors import Floats
from hbench_baselines.retrieval.hapticlip.members import Members
from hbench_baselines.retrieval.hapticlip.text_views import Reading
from hbench_baselines.retrieval.stacking import line_ups, stack

# The fewer the distinct captions, the more alike the weights stay.
PRIOR_CAPTIONS = 20


class Ensemble:
    """`signals` are the corpus's signals as points, and each row of `metrics` is one way to weigh their dimensions."""

    def __init__(self, corpus: Corpus, signals: Floats, metrics: Floats, reading: Reading, seed: int) -> None:
        self._items = mean_by(corpus.item_of_signal, signals)
        places, groups = self._items[corpus.item_of_caption], corpus.group_of_item[corpus.item_of_caption]
        targets = [places, places - mean_by(groups, places)[groups]]
        categories = np.eye(corpus.category_of_caption.max() + 1)[corpus.category_of_caption]

        folds = corpus.inner_folds(INNER_FOLDS)
        order = np.argsort(np.concatenate([held for _, held in folds]))
        learning = [np.arange(len(places)), *(kept for kept, _ in folds)]
        self.members, *partial = in_threads(lambda rows: Members(reading, rows, targets, categories), learning)
        held_out = [members(reading, held) for members, (_, held) in zip(partial, folds, strict=True)]
        points, chances = (np.concatenate(parts)[order] for parts in zip(*held_out, strict=True))
        rivals = self._items[line_ups(corpus.item_of_caption, [held for _, held in folds], seed)]
        evenness = PRIOR_CAPTIONS / len(set(corpus.texts))

        def weights(options: Floats) -> Floats:
            """For captions x options x dimensions."""
            return stack(rivals @ options.mT, evenness)

        # A weight for each member and one for each metric are far fewer to estimate than one for each pair.
        self._of_members = weights(points * metrics.sum(axis=0))
        self._gains = weights((self._of_members @ points)[:, None] * metrics) @ metrics
        self._of_members = weights(points * self._gains)
        self._of_sources = weights(sources := self._sources(points, reading))
        self._trust = weights((self._of_sources @ sources)[:, None] * _kinds(chances, reading)[:, :, None])

    def place_texts(self, reading: Reading) -> Floats:
        points, chances = self.members(reading)
        points = self._of_sources @ self._sources(points, reading) * (_kinds(chances, reading) @ self._trust)[:, None]
        # A caption that suits many training signals says little about any one: charge it for them all.
        return np.asarray(np.c_[points, np.log(len(self._items)) - logsumexp(points @ self._items.T, axis=1)])

    def _sources(self, points: Floats, reading: Reading) -> Floats:
        """What was learned, and what the words of the scales say without any learning."""
        learned = self._of_members @ points * self._gains
        said = np.pad(reading.levels, ((0, 0), (learned.shape[1] - reading.levels.shape[1], 0)))
        return np.stack([learned, said], axis=1)


def _kinds(chances: Floats, reading: Reading) -> Floats:
    """How far a caption is a short or a long one of each category. Some say more about a signal than others."""
    return np.hstack([chances * (1 - reading.length[:, None]), chances * reading.length[:, None]])
