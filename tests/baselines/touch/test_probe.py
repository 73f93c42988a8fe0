import pytest

from hbench._util.errors import HbenchError
from hbench_baselines.touch.probe import LinearProbe


def labels_of(pairs):
    return {"hardness": [pair.text.split()[2] for pair in pairs]}


def test_classifies_unseen_items(tiny_towers, make_pairs):
    train, test = make_pairs(20), make_pairs(8, first=20)
    probe = LinearProbe(str(tiny_towers[0]))
    probe.fit_labels([pair.image for pair in train], labels_of(train), [pair.item for pair in train])
    assert probe.classify([pair.image for pair in test]) == labels_of(test)
    assert probe.encode_touch([test[0].image]).shape == (1, 128)


def test_says_that_it_needs_labels(make_pairs):
    with pytest.raises(HbenchError, match="needs labelled training images"):
        LinearProbe().classify([make_pairs(1)[0].image])
