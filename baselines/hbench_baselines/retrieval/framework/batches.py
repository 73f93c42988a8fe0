"""The order in which an epoch meets the pairs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hbench import VibrationPair
from hbench_baselines.retrieval.framework.settings import Settings

Batch = list[VibrationPair]


def epoch_batches(pairs: Sequence[VibrationPair], settings: Settings, random: np.random.Generator) -> list[Batch]:
    """Each pair once, in short runs of one signal and category.

    A run costs one pass through the vibration encoder, and gives its pairs the positives that the loss needs.
    """
    by_label = defaultdict(list)
    for index in random.permutation(len(pairs)):
        by_label[pairs[index].signal.digest, pairs[index].category].append(pairs[index])
    runs = [run for same in by_label.values() for run in _split(same, settings.pairs_per_signal)]
    ordered = [pair for index in random.permutation(len(runs)) for pair in runs[index]]
    return _split(ordered, settings.batch_size)[: settings.steps_per_epoch]


def _split(pairs: Batch, size: int) -> list[Batch]:
    return [pairs[start : start + size] for start in range(0, len(pairs), size)]
