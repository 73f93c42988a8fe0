import numpy as np
import pytest
import torch
import transformers

from baselines.retrieval.toy_data import odd_signals, pulses, scores
from hbench import Signal
from hbench_baselines.pretrained import frozen_model
from hbench_baselines.retrieval.descriptors import describe_all
from hbench_baselines.retrieval.in_words import InWords
from hbench_baselines.retrieval.phrasebook import Phrasebook
from hbench_baselines.retrieval.phrases import KINDS, PHRASES, RATINGS
from hbench_baselines.retrieval.scales import SCALES, levels

TIME = np.arange(32_000) / 8000
HUM = pulses(1e-9, 0.5, 200, seconds=4)
BEAT = pulses(2, 0.5, 200, seconds=4)
# A signal for the low end and one for the high end of each scale.
ENDS = {
    "weak to strong": (0.1 * HUM, 1.8 * HUM),
    "slow to fast": (pulses(1, 0.5, 200, seconds=4), pulses(12, 0.5, 200, seconds=4)),
    "separate to continuous": (HUM * (TIME % 1 < 0.1), HUM),
    "irregular to regular": (HUM * (np.sin(3 * TIME**2.5) > 0), BEAT),
    "deep to high": (pulses(2, 0.5, 50, seconds=4), pulses(2, 0.5, 400, seconds=4)),
    "abrupt to swelling": (BEAT, HUM * np.sin(2 * TIME) ** 2),
    "smooth to rough": (HUM, pulses(22, 0.5, 200, seconds=4)),
}
WORDS = {
    "weak to strong": ("very faint", "very intense"),
    "slow to fast": ("slow", "fast"),
    "separate to continuous": ("separate taps", "continuous"),
    "irregular to regular": ("irregular", "periodic"),
    "deep to high": ("deep", "high-pitched"),
    "abrupt to swelling": ("abrupt", "smooth waves"),
    "smooth to rough": ("flat and even", "rough"),
}


@pytest.mark.parametrize(("scale", "name"), list(enumerate(SCALES)))
def test_signals_are_measured_and_phrases_rated_in_the_same_direction(scale, name):
    low, high = levels(describe_all([Signal.of(samples, 8000) for samples in ENDS[name]]))[:, scale]
    assert low < 0 < high
    low, high = (RATINGS[PHRASES.index(phrase), scale] for phrase in WORDS[name])
    assert low <= -0.5 < 0.5 <= high


def test_every_phrase_stands_once_and_has_its_ratings():
    assert len(set(PHRASES)) == len(PHRASES) == len(RATINGS) == KINDS.sum()
    assert all(phrase and "\n" not in phrase for phrase in PHRASES)
    assert np.abs(RATINGS).max() == 1


def test_the_phrasebook_rates_a_text_as_the_phrases_that_it_resembles():
    random = np.random.default_rng(0)
    of_kinds = random.normal(size=(KINDS.shape[1], 3, 64))
    book = Phrasebook(lambda _: np.tensordot(KINDS, of_kinds, 1).astype(np.float32))
    by_regression, by_likeness, kinds = book.read(book.standardised(of_kinds + random.normal(0, 0.3, of_kinds.shape)))
    assert kinds.argmax(axis=1).tolist() == list(range(len(of_kinds)))
    for found in (by_regression, by_likeness):
        for ours, stated in zip(found.T, RATINGS[KINDS.argmax(axis=0)].T, strict=True):
            assert np.corrcoef(ours, stated)[0, 1] > 0.8


def test_a_strong_signal_is_nearer_to_strong_phrases_than_a_weak_one_is(tiny_bert):
    model = InWords(str(tiny_bert), "cpu")
    weak, strong = scores(model, [Signal.of(samples, 8000) for samples in ENDS["weak to strong"]], PHRASES)
    assert np.corrcoef(strong - weak, RATINGS[:, 0])[0, 1] > 0.1
    assert np.isfinite(scores(model, odd_signals(), ["", "振動", "buzz " * 2000])).all()


@pytest.mark.parametrize(
    ("architecture", "layers", "kept"), [("Bert", 1, 1), ("DistilBert", 6, 4), ("ModernBert", 4, 3)]
)
def test_an_encoder_keeps_its_lower_layers_as_they_are(architecture, layers, kept, tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": layers, "num_attention_heads": 2}
    whole = transformers.AutoModel.from_config(getattr(transformers, f"{architecture}Config")(**sizes)).eval()
    whole.save_pretrained(tmp_path)
    lower = frozen_model(str(tmp_path), torch.device("cpu"), share_of_layers=2 / 3)
    ours, theirs = (
        model(torch.tensor([[5, 6, 7]]), output_hidden_states=True).hidden_states for model in (lower, whole)
    )
    assert len(ours) == kept + 1
    torch.testing.assert_close(ours[kept // 2], theirs[kept // 2])
