import pickle
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, strategies as st

from baselines.retrieval.toy_data import accuracy, odd_signals, pulses, scores, toy_pairs
from hbench import Signal
from hbench._util.errors import HbenchError, UnavailableError
from hbench_baselines.retrieval.framework import HapticCapFramework, backbone, training
from hbench_baselines.retrieval.framework.augmentation import augmented
from hbench_baselines.retrieval.framework.batches import epoch_batches
from hbench_baselines.retrieval.framework.network import Network
from hbench_baselines.retrieval.framework.settings import LOSSES, TABLE_7, VIBRATION_WEIGHTS, choose
from hbench_baselines.retrieval.framework.text import TextBackbone
from hbench_baselines.retrieval.framework.vibration import VibrationBackbone, _untrained_config

TRAIN, VALIDATION, TEST = toy_pairs(2), toy_pairs(1, seed=1), toy_pairs(1, seed=2)
QUICK = {"tiny": True, "text": "bert", "augment": False, "seconds": 0.3, "device": "cpu"}


def trained(train=TRAIN, validation=VALIDATION, **settings):
    model = HapticCapFramework(**QUICK | settings)
    model.fit(train, validation)
    return model


def predictions(model):
    return scores(model, [pair.signal for pair in TEST], [pair.text for pair in TEST])


def test_it_learns_the_planted_signal_but_not_with_the_printed_loss():
    budget = {"epochs": 40, "learning_rate": 3e-3, "text_layers": 1, "vibration_layers": 1, "seconds": 1}
    ours, printed = (accuracy(trained(toy_pairs(4), [], loss=loss, **budget), TEST) for loss in LOSSES)
    assert ours >= 0.75  # Chance is 0.125.
    assert printed <= 0.25


@pytest.mark.parametrize("vibration", ["ast", "wav2vec2", "encodec"])
@pytest.mark.parametrize("settings", [{"pretrained": False}, {"time_pooling": 4, "precision": "bfloat16"}])
def test_any_signal_and_text_get_a_unit_vector(vibration, settings):
    model = pickle.loads(pickle.dumps(trained(vibration=vibration, epochs=1, **settings)))
    for vectors in (model.encode_vibration(odd_signals()), model.encode_text(["", "振動", "buzz " * 2000])):
        np.testing.assert_allclose(vectors.norm(dim=1), 1, rtol=1e-5)


def test_from_scratch_the_first_layer_is_trained_too():
    torch.manual_seed(0)
    start = Network(choose("bert", tiny=True, pretrained=False, seconds=0.3), torch.device("cpu")).vibration.top.whole
    end = trained(pretrained=False).network.vibration.top.whole
    change = end.embeddings.patch_embeddings.projection.weight - start.embeddings.patch_embeddings.projection.weight
    assert 0 < change.abs().max() < 0.01


def test_frozen_layers_run_once_for_all_epochs_folds_and_settings(empty_home, monkeypatch):
    computed = Counter()
    for kind in (TextBackbone, VibrationBackbone):

        def counting(self, items, compute=kind.compute):
            computed.update(map(self.key, items))
            return compute(self, items)

        monkeypatch.setattr(kind, "compute", counting)
    cold = predictions(trained())
    trained(VALIDATION, TRAIN, loss="paper", learning_rate=0.01, seed=3)
    assert len(computed) == 32 + 16
    assert set(computed.values()) == {1}
    np.testing.assert_array_equal(predictions(trained()), cold)
    assert not np.allclose(predictions(trained(seed=1)), cold)


def test_other_frozen_layers_do_not_share_outputs():
    signal = TRAIN[0].signal
    variants = [{}, {"vibration_layers": 1}, {"time_pooling": 2}, {"seconds": 0.5}, {"precision": "bfloat16"}]
    variants += [{"vibration_depth": 3}, {"speed": 2}]
    networks = (Network(choose(tiny=True, **variant), torch.device("cpu")) for variant in variants)
    assert len({network.vibration.backbone.frozen([signal])[0].sum().item() for network in networks}) == len(variants)


@pytest.mark.parametrize(("has_instructions", "precision"), [(True, "bfloat16"), (False, "float32")])
def test_auto_takes_bfloat16_only_where_the_processor_has_it(monkeypatch, has_instructions, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_instructions})
    chosen, stated = trained(precision="auto"), trained(precision=precision)
    assert chosen.note == stated.note
    np.testing.assert_array_equal(predictions(chosen), predictions(stated))


def test_each_distinct_signal_is_encoded_once_a_batch():
    network, sizes = Network(choose(tiny=True), torch.device("cpu")), []
    network.vibration.top.register_forward_pre_hook(lambda _, arguments: sizes.append(len(arguments[0])))
    network(augmented(TRAIN[:4]))
    assert sizes == [2 * 9]


def test_early_stopping_returns_to_the_best_epoch(monkeypatch):
    after_two = predictions(trained(epochs=2, validation=[]))
    planned = iter([0.2, 0.5, 0.4, 0.5, 0.9])
    monkeypatch.setattr(training, "validation_score", lambda *_: next(planned))
    model = trained(epochs=9, patience=2)
    assert model.validation_scores == [0.2, 0.5, 0.4, 0.5]
    np.testing.assert_array_equal(predictions(model), after_two)


def test_a_validation_set_of_one_signal_is_not_used_and_the_note_says_so():
    assert "No early stopping" in trained(validation=VALIDATION[:2]).note


def test_one_category_ignores_the_others():
    sides = [[pair for pair in side if pair.category == "sensory"] for side in (TRAIN, VALIDATION)]
    np.testing.assert_array_equal(predictions(trained(category="sensory")), predictions(trained(*sides)))


def test_augmentation_adds_eight_like_copies_once():
    pairs = augmented(TRAIN[:2])
    signals = list({pair.signal.digest: pair.signal for pair in pairs}.values())
    assert len(pairs) == 18
    assert len({signal.samples.tobytes() for signal in signals}) == 9
    assert {pair.item for pair in pairs} == {TRAIN[0].item}
    for copy in signals[1:]:
        assert len(copy.samples) == pytest.approx(8000, rel=0.11)
        assert copy.samples.std() == pytest.approx(signals[0].samples.std(), rel=0.16)
    assert augmented(pairs) == pairs


@given(st.integers(1, 5), st.integers(6, 40), st.integers(0, 100))
def test_an_epoch_meets_each_pair_once(run, size, seed):
    pairs = [replace(pair, text=f"{index}") for index, pair in enumerate(TRAIN * 5)]
    batches = epoch_batches(pairs, choose(pairs_per_signal=run, batch_size=size), np.random.default_rng(seed))
    assert sorted(int(pair.text) for batch in batches for pair in batch) == list(range(len(pairs)))
    assert {len(batch) for batch in batches[:-1]} == {size}


def test_defaults_are_the_papers_and_the_note_names_each_departure():
    for (text, vibration), row in TABLE_7.items():
        settings = choose(text, vibration)
        assert (settings.text_layers, settings.vibration_layers, settings.epochs) == (row[0], row[1], 15)
    assert "Unlike" not in HapticCapFramework(loss="paper", pairs_per_signal=1).note
    assert HapticCapFramework(tiny=True).note.startswith("stand-in")
    note = HapticCapFramework(epochs=2, steps_per_epoch=7, time_pooling=8, augment=False, seconds=3).note
    for part in ("epochs 2 (paper: 15)", "7 batches", "averaged by 8", "no augmented", "seconds 3 (paper: 10)"):
        assert part in note


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vibration": "wav2vec"}, "Did you mean 'wav2vec2'"),
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"loss": "supcon"}, "cross-modal, paper"),
        ({"epochs": 0}, "epochs=0 cannot be used"),
        ({"augment": "no"}, "augment='no' cannot be used"),
        ({"learning_rate": float("nan")}, "learning_rate=nan cannot be used"),
        ({"batch_size": 4}, "several signals"),
        ({"text_weights": "folder"}, "loads no weights"),
        ({"pretrained": False, "time_pooling": 2}, "Lower seconds"),
        ({"text_layers": 7}, "has 6 layers"),
        ({"text_depth": 7}, "text_depth is 7"),
        ({"text_depth": 2}, "text_layers is 3, but this encoder has 2"),
        ({"vibration": "encodec", "vibration_depth": 2}, "of no other"),
        ({"speed": 4}, "lower speed"),
        ({"category": "Sensory"}, "Did you mean 'sensory'"),
        ({"train": TRAIN[:2]}, "at least two signals"),
        ({"temperature": 1e-45}, "diverged"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(HbenchError, match=message):
        trained(**settings)


def test_speed_shortens_the_input_and_raises_its_pitch():
    backbone = Network(choose(vibration="wav2vec2", tiny=True, speed=4), torch.device("cpu")).vibration.backbone
    samples = backbone.prepare(Signal.of(pulses(3, 1, 200), 8000)).numpy()
    assert len(samples) == 16_000 / 4
    assert np.fft.rfftfreq(len(samples), 1 / 16_000)[np.abs(np.fft.rfft(samples)).argmax()] == 4 * 200


def test_training_that_cannot_fit_its_gpu_is_refused_before_any_work(monkeypatch):
    model = Network(settings := choose(tiny=True), torch.device("cpu"))
    optimizer = training.new_optimizer(model)
    model(TRAIN[:8]).backward()
    optimizer.step()
    moments = [state[name] for state in optimizer.state.values() for name in ("exp_avg", "exp_avg_sq")]
    used = sum(tensor.nbytes for tensor in (*moments, *(weight.grad for weight in model.trainable())))
    assert model.training_bytes() == used
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (used - 1, used))
    monkeypatch.setattr(f"{Network.__module__}.text_backbone", lambda *_: model.text.backbone)
    monkeypatch.setattr(f"{Network.__module__}.vibration_backbone", lambda *_: model.vibration.backbone)
    with pytest.raises(HbenchError, match="Tune fewer"):
        Network(settings, torch.device("cuda"))


def test_a_full_disk_stops_the_cache(monkeypatch):
    monkeypatch.setattr(backbone.shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(HbenchError, match="nearly full"):
        trained(toy_pairs(3))


def test_weights_come_from_folders_and_must_fit(tiny_bert, tmp_path):
    audio = Network(choose(vibration="wav2vec2", tiny=True), torch.device("cpu")).vibration.backbone.model
    transformers.Wav2Vec2Model(audio.config).save_pretrained(tmp_path / "audio")
    folders = {"tiny": False, "text_weights": str(tiny_bert), "vibration_weights": str(tmp_path / "audio"), "epochs": 1}
    model = trained(vibration="wav2vec2", **folders)
    np.testing.assert_array_equal(predictions(pickle.loads(pickle.dumps(model))), predictions(model))
    with pytest.raises(HbenchError, match="holds a wav2vec2 model"):
        trained(vibration="encodec", **folders)
    (tmp_path / "audio" / "model.safetensors").unlink()
    with pytest.raises(UnavailableError, match="cannot be loaded"):
        trained(vibration="wav2vec2", vibration_layers=1, **folders)


def test_settings_and_the_classic_model_import_without_torch():
    modules = "hbench_baselines.retrieval.framework.settings, hbench_baselines.retrieval.hapticlip"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize(("seconds", "frames"), [(10, 1024), (30, 1024), (1.25, 125), (0.1, 16)])
def test_an_ast_from_scratch_is_as_long_as_a_short_input(seconds, frames):
    assert _untrained_config("ast", VIBRATION_WEIGHTS["ast"], seconds).max_length == frames
