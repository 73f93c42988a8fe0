"""The estimator, its recipe and its trainer."""

import copy
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from hbench._util.errors import HbenchError
from hbench_baselines.eeg import networks, waveforms
from hbench_baselines.eeg.fast.elementwise import Dropout
from hbench_baselines.eeg.lanes import folds_that_fit
from hbench_baselines.eeg.training import Training
from hbench_baselines.eeg.trials import validation_trials

THE_PAPERS = [networks.atcnet, networks.eeg_conformer, networks.eeg_inception]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


class Small(nn.Sequential):
    def __init__(self, n_chans, n_times, n_outputs, width=4):
        layers = nn.Conv1d(n_chans, width, 1), nn.BatchNorm1d(width), nn.ELU(), nn.Dropout(0.2)
        super().__init__(*layers, nn.Flatten(), nn.Linear(width * n_times, n_outputs))


def small(network=Small, **settings):
    return networks.own_network(network, **{"epochs": 3, "device": "cpu", **settings})


def inputs_seen(model, X, y, groups=None):
    """Fit, and return the batches that the network was trained on."""
    seen = []
    training = model.prepare(X, y, groups)
    model.network_.register_forward_pre_hook(lambda net, x: seen.append(x[0]) if net.training else None)
    list(training.steps())
    return torch.cat(seen), training


def same_weights(first, second):
    ours, theirs = first.network_.state_dict(), second.network_.state_dict()
    return all(torch.equal(value, theirs[key]) for key, value in ours.items())


@pytest.mark.parametrize("make", THE_PAPERS)
def test_the_papers_networks_learn_and_adapt(make, recordings):
    X, y, groups = recordings(subjects=5, trials=16, channels=8, samples=256)
    X[:, 0] += 2 * y[:, None]  # On trials this short, ATCNet at first sees little but their end.
    train, test = groups > 0, groups == 0
    model = make(epochs=4, batch_size=8, device="cpu").fit(X[train], y[train], groups[train], sfreq=128)
    assert (model.predict(X[test]) == y[test]).mean() > 0.85
    assert (model.note, model.needs, model.folds_at_once) == ("4 epochs", "waveforms", 1)
    assert model.parameters > 1000
    before = model.predict_proba(X[test])
    np.testing.assert_allclose(model.predict_proba(X[test][:1]), before[:1], atol=1e-5)
    assert not same_weights(copy.deepcopy(model).adapt(X[:4], y[:4]), model)
    np.testing.assert_array_equal(model.predict_proba(X[test]), before)


@pytest.mark.parametrize(
    ("make", "settings", "name"),
    [
        (networks.eeg_inception, {"variant": "MI", "n_filters": 2, "activation": "GELU"}, "EEGInceptionMI"),
        (networks.braindecode_network, {"name": "eegnet"}, "EEGNet"),
    ],
)
def test_other_braindecode_networks(make, settings, name, recordings):
    X, y, groups = recordings(samples=128)
    model = make(epochs=1, **settings).fit(X, y, groups, sfreq=128)
    assert type(model.network_).__name__ == name
    assert model.predict(X).shape == y.shape


def test_the_defaults_are_the_papers():
    recipe = networks.atcnet().recipe
    assert (recipe.epochs, recipe.batch_size, recipe.learning_rate, recipe.clip_norm) == (50, 32, 1e-3, 1)
    assert (recipe.plateau_patience, recipe.plateau_factor, recipe.noise) == (10, 0.5, 0.005)
    assert recipe.standardize and recipe.class_weights and recipe.fast


def test_the_trainer_equals_a_plain_loop(recordings):
    X, _, _ = recordings()
    X = X * np.arange(1, 7, dtype=np.float32)[:, None] + 50
    y = (np.arange(len(X)) % 4 == 0).astype(int)
    plain = nn.Sequential(nn.Flatten(), nn.Linear(X[0].size, 2))
    model = small(plain, batch_size=len(X), noise_copies=0, weight_decay=0.5, clip_norm=0.3, epochs=5)
    model.fit(X, y)
    scaled = torch.tensor((X - X.mean((0, 2))[:, None]) / X.std((0, 2))[:, None])
    optimizer = torch.optim.AdamW(plain.parameters(), lr=1e-3, weight_decay=0.5)
    for _ in range(5):
        optimizer.zero_grad()
        nn.CrossEntropyLoss(torch.tensor([1.0, 3.0]))(plain(scaled), torch.tensor(y)).backward()
        nn.utils.clip_grad_norm_(plain.parameters(), 0.3)
        optimizer.step()
    torch.testing.assert_close(model.network_.state_dict(), plain.state_dict(), rtol=0, atol=2e-5)


def test_an_epoch_holds_each_training_trial_clean_and_with_noise(recordings):
    X, y, groups = recordings()
    X *= 40
    seen, training = inputs_seen(small(epochs=1, batch_size=8, standardize=False), X, y, groups)
    distances, nearest = (seen[:, None] - torch.tensor(X)).square().mean((2, 3)).sqrt().min(1)
    held_out = training.validation_rows.tolist()
    trained = sorted(set(range(len(X))) - set(held_out))
    assert len(held_out) == 12 and len(set(groups[held_out])) == 1
    assert sorted(nearest[distances == 0].tolist()) == sorted(nearest[distances > 0].tolist()) == trained
    assert distances[distances > 0].mean() == pytest.approx(0.005 * X.std(), rel=0.05)


def test_a_plateau_in_validation_loss_halves_the_rate(recordings):
    X, y, groups = recordings()
    held_out = validation_trials(y, groups, 0.1, seed=0)
    y = np.where(held_out, 1 - y, y)  # So the more it learns, the worse the validation loss.
    model = small(epochs=4, plateau_patience=2)
    _, training = inputs_seen(model, X, y, groups)
    assert model.validation_losses_ == sorted(model.validation_losses_)
    assert float(training.optimizer.param_groups[0]["lr"]) == pytest.approx(5e-4)


@pytest.mark.parametrize("seed", range(20))
def test_validation_takes_whole_subjects_and_leaves_every_class(seed):
    groups = np.repeat(np.arange(10), 3)
    labels = np.where(groups == 4, 2, np.arange(30) % 2)
    held_out = validation_trials(labels, groups, 0.5, seed)
    assert held_out.sum() == 15 and len(set(groups[held_out])) == 5 and 4 not in groups[held_out]


def test_one_training_subject_trains_without_validation_and_says_so(recordings):
    X, y, groups = recordings(subjects=1)
    assert "no validation subject" in small().fit(X, y, groups).note


def test_the_seed_alone_decides_the_result(recordings):
    X, y, groups = recordings()
    first = small(seed=1).fit(X, y, groups)
    torch.rand(3)
    assert same_weights(first, small(seed=1).fit(X, y, groups))
    assert not same_weights(first, small(seed=2).fit(X, y, groups))


def folds(recordings, **shape):
    keys = ("X", "y", "groups")
    return [dict(zip(keys, recordings(trials=n, seed=n, **shape), strict=True), sfreq=128) for n in (6, 14, 10)]


@pytest.mark.parametrize("room", [2, 8])
def test_folds_together_equal_folds_one_by_one(recordings, monkeypatch, room):
    monkeypatch.setattr("hbench_baselines.eeg.network_classifier.folds_that_fit", lambda *_: room)
    trainings = folds(recordings)
    together = [small(folds_at_once=3) for _ in trainings]
    assert together[0].folds_at_once == 3
    type(together[0]).fit_together(together, trainings)
    for model, keywords in zip(together, trainings, strict=True):
        assert same_weights(model, small().fit(**keywords))


@pytest.mark.parametrize(("free_gigabytes", "expected"), [(80, 10), (24, 3), (6, 1)])
def test_a_smaller_gpu_takes_fewer_folds_at_once(monkeypatch, free_gigabytes, expected):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free_gigabytes * 10**9, 80 * 10**9))
    assert folds_that_fit(torch.device("cuda"), 5 * 10**9) == expected


def test_check_trains_a_network_for_one_epoch(cli, monkeypatch):
    epochs = []
    monkeypatch.setattr(Training, "_end_epoch", lambda training: epochs.append(training.recipe.epochs))
    Path("linear.py").write_text("from torch import nn\nmodel = nn.Sequential(nn.Flatten(), nn.Linear(2048, 2))")
    assert "eeg: ok" in cli("check", "linear.py", "--device", "cpu")
    assert epochs == [1] * 3  # Two folds, and the first again.


def test_the_evaluator_trains_folds_together_with_the_same_scores(cli):
    source = (
        "from torch import nn\ndef model():\n    return nn.Sequential(nn.Flatten(), nn.Dropout(), nn.LazyLinear(2))"
    )
    Path("linear.py").write_text(source)
    command = "evaluate linear.py --task demo-eeg --track ps --device cpu --json --set epochs=1 --set"
    alone, together = (json.loads(cli(*command.split(), f"folds_at_once={n}"))["results"] for n in (1, 4))
    assert [result["metrics"] for result in together] == [result["metrics"] for result in alone]
    assert alone[0]["units"] == 6


@needs_gpu
@pytest.mark.parametrize("make", THE_PAPERS)
def test_graphed_folds_together_on_a_gpu(make, recordings):
    trainings = folds(recordings, channels=8, samples=256)
    settings = {"epochs": 6, "batch_size": 8, "plateau_patience": 0, "device": "cuda"}
    together = [make(**settings) for _ in trainings]
    assert together[0].folds_at_once == 8
    type(together[0]).fit_together(together, trainings)
    for model, keywords in zip(together, trainings, strict=True):
        eager = make(**settings, cuda_graphs=False).fit(**keywords)
        X, y = keywords["X"], keywords["y"]
        np.testing.assert_allclose(model.predict_proba(X), eager.predict_proba(X), atol=1e-2)
        assert not same_weights(copy.deepcopy(model).adapt(X[:4], y[:4]), model)


def test_adapting_to_one_class_keeps_the_statistics_and_ignores_unknown_classes(recordings):
    X, y, groups = recordings()
    model = small().fit(X, y, groups)
    adapted = copy.deepcopy(model).adapt(X[:10], np.ones(10, int))
    assert adapted.predict_proba(X[:10])[:, 1].mean() > model.predict_proba(X[:10])[:, 1].mean()
    assert torch.equal(adapted.network_[1].running_mean, model.network_[1].running_mean)
    assert same_weights(copy.deepcopy(model).adapt(X[:3], [5, 5, 5]), model)


def test_a_missing_class_and_a_flat_channel(recordings):
    X, y, groups = recordings()
    X[:, 0] = 3.3
    assert (small(epochs=10).fit(X, 2 * y, groups).predict(X) == 2 * y).all()


def test_a_memory_map_is_neither_copied_nor_written(recordings, tmp_path, monkeypatch):
    monkeypatch.setattr(waveforms, "VALUES_AT_ONCE", 2**13)
    X, y, groups = recordings(trials=250, samples=256)
    small(epochs=1).fit(X[:8], y[:8])  # Imports allocate too.
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="c")
    tracemalloc.start()
    training = small(epochs=1).prepare(mapped, y, groups)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    list(training.steps())
    assert peak < X.nbytes / 5
    assert training.trials.waveforms.data_ptr() == mapped.ctypes.data
    np.testing.assert_array_equal(mapped, X)


def test_own_instances_are_copied_and_functions_get_what_they_name(recordings):
    X, y, groups = recordings()
    instance = Small(6, 64, 2)
    weights = copy.deepcopy(instance.state_dict())
    assert type(small(instance).fit(X, y, groups).network_[3]) is Dropout
    assert type(small(instance, fast=False).fit(X, y, groups).network_[3]) is nn.Dropout
    assert type(instance[3]) is nn.Dropout
    torch.testing.assert_close(instance.state_dict(), weights, rtol=0, atol=0)

    def function(sfreq, n_outputs, width):
        return nn.Sequential(nn.Flatten(), nn.LazyLinear(int(sfreq) * width), nn.LazyLinear(n_outputs))

    assert small(function, width=2).fit(X, y, groups, sfreq=5).network_[1].out_features == 10


@pytest.mark.filterwarnings("ignore:Montage name")
def test_an_altered_braindecode_network_is_not_silently_changed(recordings):
    from braindecode.models import EEGConformer

    X, y, groups = recordings(samples=128)
    altered = EEGConformer(n_chans=6, n_outputs=2, n_times=128, num_layers=1)
    altered.patch_embedding.shallownet[0].register_forward_hook(lambda _, x, output: 10 * output.relu())
    with pytest.raises(HbenchError, match="fast=false"):
        small(altered).fit(X, y, groups)


@pytest.mark.parametrize(
    ("make", "settings", "message"),
    [
        (networks.atcnet, {"epoch": 3}, "Did you mean 'epochs'"),
        (networks.atcnet, {"n_window": 3}, "Did you mean 'n_windows'"),
        (networks.atcnet, {"epochs": 0}, "epochs=0"),
        (networks.atcnet, {"epochs": 2.5}, "epochs=2.5"),
        (networks.atcnet, {"learning_rate": float("nan")}, "learning_rate=nan"),
        (networks.atcnet, {"fast": "quick"}, "fast='quick'"),
        (networks.atcnet, {"n_chans": 3}, "taken from the task's data"),
        (networks.atcnet, {"device": "gpu"}, "--device cpu"),
        (networks.eeg_conformer, {"activation": "Gelu"}, "no activation 'Gelu'"),
        (networks.eeg_inception, {"variant": "p300"}, "erp, mi"),
        (networks.braindecode_network, {"name": "EEGNett"}, "Did you mean 'EEGNet'"),
        (networks.own_network, {"network": "Small"}, "torch.nn.Module"),
        (networks.own_network, {"network": nn.Linear(2, 2), "width": 3}, "no Linear setting 'width'"),
    ],
)
def test_bad_settings_are_refused_at_once(make, settings, message):
    with pytest.raises(HbenchError, match=message):
        make(**settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"network": Small(7, 64, 2)}, "cannot be built and run for 6 channels x 64 samples"),
        ({"network": Small(6, 64, 5)}, r"trials x classes, here \(2, 2\)"),
        ({"network": Small(6, 64, 2).requires_grad_(False)}, "no parameters"),
        ({"network": lambda: 3}, "not a torch.nn.Module"),
        ({"learning_rate": 1e9, "weight_decay": 1e9}, "diverged"),
    ],
)
def test_a_network_that_cannot_train_says_why(settings, message, recordings):
    with pytest.raises(HbenchError, match=message):
        small(**settings).fit(*recordings())


def test_unusable_data_is_named(recordings):
    X, y, _ = recordings()
    with pytest.raises(HbenchError, match="needs waveforms"):
        small().fit(X[:, 0], y)
    with pytest.raises(HbenchError, match="48 trials"):
        small().fit(X, y[1:])
    model = small().fit(X, y)
    with pytest.raises(HbenchError, match="fitted on channels x samples"):
        model.predict(X[:, 1:])
    X[-1, -1, -1] = np.nan
    with pytest.raises(HbenchError, match="NaN"):
        model.predict(X)
