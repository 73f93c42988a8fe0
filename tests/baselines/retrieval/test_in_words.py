import numpy as np
import pytest

from baselines.retrieval.toy_data import odd_signals, pulses, scores
from hbench import Signal
from hbench_baselines.retrieval.descriptors import describe_all
from hbench_baselines.retrieval.in_words import InWords
from hbench_baselines.retrieval.scales import SCALES, levels

TIME = np.arange(32_000) / 8000
HUM = pulses(1e-9, 0.5, 200, seconds=4)
BEAT = pulses(2, 0.5, 200, seconds=4)
# A signal for the low end and one for the high end of each scale, by a word of the high end.
ENDS = {
    "strong": (0.1 * HUM, 1.8 * HUM),
    "fast": (pulses(1, 0.5, 200, seconds=4), pulses(12, 0.5, 200, seconds=4)),
    "continuous": (HUM * (TIME % 1 < 0.1), HUM),
    "regular": (HUM * (np.sin(3 * TIME**2.5) > 0), BEAT),
    "high-pitched": (pulses(2, 0.5, 50, seconds=4), pulses(2, 0.5, 400, seconds=4)),
    "waves": (BEAT, HUM * np.sin(2 * TIME) ** 2),
    "rough": (HUM, pulses(22, 0.5, 200, seconds=4)),
}


@pytest.mark.parametrize(("scale", "word"), list(enumerate(ENDS)))
def test_each_scale_is_measured_in_the_direction_of_its_words(scale, word):
    assert word in SCALES[scale].high
    low, high = levels(describe_all([Signal.of(samples, 8000) for samples in ENDS[word]]))[:, scale]
    assert low < 0 < high


def test_a_signal_is_nearer_to_its_own_description_than_to_the_opposite(tiny_bert):
    model = InWords(str(tiny_bert), "cpu")
    signals = [Signal.of(samples, 8000) for samples in ENDS["strong"]]
    weak, strong = (scores(model, signals, phrases).mean(axis=1) for phrases in SCALES[0].ends)
    assert strong[1] - weak[1] > strong[0] - weak[0]
    assert np.isfinite(scores(model, odd_signals(), ["", "振動", "buzz " * 2000])).all()
