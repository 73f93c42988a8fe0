"""Training pairs as arrays, with each signal and each caption once."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hbench import VibrationPair
from hbench_baselines.retrieval.guards import require_two_signals

Indices = NDArray[np.intp]
Key = TypeVar("Key", bound=Hashable)


def numbered(keys: Iterable[Key]) -> tuple[list[Key], Indices]:
    """The distinct keys in the order of their first appearance, and each key's place among them."""
    places: dict[Key, int] = {}
    indices = [places.setdefault(key, len(places)) for key in keys]
    return list(places), np.array(indices, dtype=np.intp)


def mean_by(labels: Indices, rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean row of each label, for labels that count up from 0."""
    sums = np.zeros((labels.max() + 1, rows.shape[1]))
    np.add.at(sums, labels, rows)
    return sums / np.bincount(labels)[:, None]


class Corpus:
    """An item is a signal with its augmented copies. A caption is one text written for one item."""

    def __init__(self, pairs: Sequence[VibrationPair]) -> None:
        require_two_signals(pairs)
        groups = {pair.item: pair.group for pair in pairs}
        items = {item: index for index, item in enumerate(groups)}
        copies = {(pair.item, pair.signal.digest): pair.signal for pair in pairs}
        captions = {(pair.item, pair.text): pair.category for pair in pairs}
        self.signals = list(copies.values())
        self.texts = [text for _, text in captions]
        self.item_of_signal = np.array([items[item] for item, _ in copies])
        self.item_of_caption = np.array([items[item] for item, _ in captions])
        self.category_of_caption = numbered(captions.values())[1]
        self.group_of_item = numbered(groups.values())[1]

    def inner_folds(self, count: int) -> list[tuple[Indices, Indices]]:
        """Captions to learn from and captions held out: by group, or by item where groups are too few."""
        units = self.item_of_caption
        if self.group_of_item.max() >= 2:
            units = self.group_of_item[units]
        # Largest first, each into the smallest fold. GroupKFold does so too, but its ties changed between releases,
        # and importing it takes a tenth of a run of `classic`.
        sizes = np.bincount(units)
        fold_of_unit, filled = np.empty_like(sizes), np.zeros(min(count, len(sizes)))
        for unit in sizes.argsort(kind="stable")[::-1]:
            fold_of_unit[unit] = fold = filled.argmin()
            filled[fold] += sizes[unit]
        folds = fold_of_unit[units]
        return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(len(filled))]
