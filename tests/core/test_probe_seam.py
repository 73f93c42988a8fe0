import copy
import pickle

import numpy as np
import pytest

import hbench
from hbench.kinds.frozen import FrozenEncoder, Head
from hbench.models.guard import Guarded


class Doubling:
    def __init__(self):
        self.seen = []

    def transform(self, rows):
        self.seen += rows[:, 0].tolist()
        return 2 * rows


class Centring:
    def transform(self, rows):
        return rows - rows.mean(axis=0)


def features(head, numbers):
    return head.features(numbers, lambda place: np.array([numbers[place], 1.0]), 4, np.stack)


def test_heads_and_their_copies_share_the_features():
    encoder = FrozenEncoder(Guarded(model := Doubling()), "transform")
    assert features(Head(encoder), [3, 1, 3, 2])[:, 0].tolist() == [6, 2, 6, 4]
    model.seen.clear()
    assert features(copy.deepcopy(Head(encoder)), [2, 9, 1])[:, 0].tolist() == [4, 18, 2]
    assert model.seen == [9]
    assert features(pickle.loads(pickle.dumps(Head(encoder))), [5])[0, 0] == 10


def test_a_head_is_marked_once_it_uses_features_that_depend_on_the_batch():
    encoder = FrozenEncoder(Guarded(Centring()), "transform")
    features(Head(encoder), [1, 2, 7])
    later = Head(encoder)
    assert not later.transductive
    features(later, [1])
    assert later.transductive


def test_a_probe_names_its_encoder_and_is_not_probed_again():
    assert hbench.probe("classic").reference == "probe:classic"
    assert (hbench.probe(Doubling).name, hbench.probe(Doubling).reference) == ("probe:Doubling", None)
    with pytest.raises(hbench.HbenchError, match="once"):
        hbench.probe("probe:classic")
