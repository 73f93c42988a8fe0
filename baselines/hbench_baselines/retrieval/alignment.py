"""Placing captions in the signal space, so that a dot product is a caption's log-odds for a signal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import logsumexp

from hbench.sdk import in_threads
from hbench_baselines.retrieval.corpus import Corpus, Indices, mean_by
from hbench_baselines.retrieval.descriptors import Floats
from hbench_baselines.retrieval.ridge import Ridge
from hbench_baselines.retrieval.signal_space import SignalSpace
from hbench_baselines.retrieval.stacking import line_ups, stack

INNER_FOLDS = 4
# Each is a ridge penalty, and whether a signal is measured from the mean of its group. That keeps the model
# from learning which raters wrote a caption, but leaves nothing to learn where a group is one signal.
RECIPES = ((3.0, False), (2.0, True), (8.0, True))
CATEGORY_PENALTY = 1.0


class Alignment:
    """An ensemble of ridge regressions from the captions' words, weighed by inner cross-validation."""

    def __init__(self, corpus: Corpus, descriptors: Floats, words: Any, seed: int) -> None:
        self._space = SignalSpace(descriptors)
        self._items = mean_by(corpus.item_of_signal, self._space(descriptors))
        folds = corpus.inner_folds(INNER_FOLDS)
        rivals = self._items[line_ups(corpus.item_of_caption, [held for _, held in folds], seed)]
        targets, groups = self._items[corpus.item_of_caption], corpus.group_of_item[corpus.item_of_caption]
        within_group = targets - mean_by(groups, targets)[groups]

        categories = np.eye(corpus.category_of_caption.max() + 1)[corpus.category_of_caption]
        # One solve serves all the regressions, and the guess of a caption's category.
        wanted = np.hstack([*(within_group if centred else targets for _, centred in RECIPES), categories])
        penalties = np.repeat([penalty for penalty, _ in RECIPES], targets.shape[1])
        self._width = len(penalties)
        penalties = np.r_[penalties, np.full(categories.shape[1], CATEGORY_PENALTY)]
        self._ridge, held_out = _cross_validated(words, wanted, penalties, folds)
        members, guesses = self._members(held_out)
        scores = rivals @ np.concatenate([points[:, None] * self._space.metrics for points in members], 1).mT
        weights = stack(scores)
        self._gains = weights.reshape(len(members), -1) @ self._space.metrics

        # Some kinds of caption say more about a signal than others. A test caption's kind has to be guessed.
        self._shares = categories.mean(axis=0)
        self._trust = stack((scores @ weights)[:, :, None] * self._chances(guesses)[:, None])

    @property
    def parameters(self) -> int:
        return int(self._ridge.size)

    def place_signals(self, descriptors: Floats) -> Floats:
        return np.asarray(np.c_[self._space(descriptors), np.ones(len(descriptors))])

    def place_texts(self, words: Any) -> Floats:
        members, guesses = self._members(self._ridge(words))
        points = np.sum([member * gain for member, gain in zip(members, self._gains, strict=True)], axis=0)
        points *= (self._chances(guesses) @ self._trust)[:, None]
        # A caption that suits many training signals says little about any one: charge it for them all.
        return np.asarray(np.c_[points, np.log(len(self._items)) - logsumexp(points @ self._items.T, axis=1)])

    def _members(self, outputs: Floats) -> tuple[list[Floats], Floats]:
        """Each regression's points, and the guesses of the category."""
        return np.hsplit(outputs[:, : self._width], len(RECIPES)), outputs[:, self._width :]

    def _chances(self, deviations: Floats) -> Floats:
        return np.asarray(self._shares + deviations).clip(0, 1)


def _cross_validated(
    inputs: Any, targets: Floats, penalties: Floats, folds: Sequence[tuple[Indices, Indices]]
) -> tuple[Ridge, Floats]:
    """The ridge on all captions, and what each caption gets from the one that did not see it."""
    learning: list[Indices | slice] = [slice(None), *(kept for kept, _ in folds)]
    whole, *partial = in_threads(lambda rows: Ridge(inputs[rows], targets[rows], penalties), learning)
    predicted = np.empty_like(targets)
    for ridge, (_, held) in zip(partial, folds, strict=True):
        predicted[held] = ridge(inputs[held])
    return whole, predicted
