"""The check of replayed steps. On the CPU, a recorder of torch's operations stands in for a CUDA graph."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from hbench._util.errors import ModelError
from hbench_baselines.eeg import networks
from hbench_baselines.eeg.lanes import Lane
from hbench_baselines.eeg.replay import STEPS_BEFORE_CAPTURE, ReplayedStep
from hbench_baselines.eeg.trials import Scaling, Trials

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


class Recorder(TorchDispatchMode):
    """Like a graph, it repeats operations on the same memory with the same numbers, and no Python."""

    def __init__(self):
        super().__init__()
        self.operations, self.inputs = [], {}

    def __torch_dispatch__(self, operation, _, arguments=(), keywords=None):
        if operation is torch.ops.aten._local_scalar_dense.default:
            raise RuntimeError("operation not permitted when stream is capturing")
        for tensor in tree_leaves((arguments, keywords)):
            if isinstance(tensor, torch.Tensor):
                storage = tensor.untyped_storage()
                self.inputs.setdefault(storage.data_ptr(), (storage, storage.clone()))
        outputs = operation(*arguments, **(keywords or {}))
        if operation.namespace == "aten" and not operation.is_view:
            self.operations.append((operation, arguments, keywords or {}, outputs))
        return outputs

    def undo(self):
        for storage, saved in self.inputs.values():
            storage.copy_(saved)

    @torch.no_grad()
    def replay(self):
        for operation, arguments, keywords, outputs in self.operations:
            for old, new in zip(tree_leaves(outputs), tree_leaves(operation(*arguments, **keywords)), strict=True):
                if old is not None:
                    old.copy_(new)


class RecordingLane(Lane):
    records = True

    def record(self, work):
        with torch.random.fork_rng(devices=[]), Recorder() as recorder:
            work()
        recorder.undo()
        return recorder.replay


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def prepare(request, recordings, monkeypatch):
    if request.param == "cpu":
        lane = "hbench_baselines.eeg.training.open_lane"
        monkeypatch.setattr(lane, lambda _, seed: RecordingLane(torch.Generator().manual_seed(seed)))
    # On the CPU, Python picks the trials that get noise.
    settings = {"epochs": 3, "batch_size": 8, "noise_copies": 0, "cuda_graphs": True, "device": request.param}

    def make(layer, **changes):
        def network(n_chans, n_times):
            layers = nn.Conv1d(n_chans, 4, 1), nn.BatchNorm1d(4), layer, nn.Dropout1d(0.3), nn.Flatten()
            return nn.Sequential(*layers, nn.Linear(4 * n_times, 2))

        return networks.own_network(network, **settings | changes).prepare(*recordings())

    return make


class Scaled(nn.Module):
    """Multiplies by `factor(x, the number of training steps so far)`."""

    def __init__(self, factor):
        super().__init__()
        self.factor, self.steps = factor, 0

    def forward(self, x):
        self.steps += self.training
        return x * self.factor(x, self.steps) if self.training else x


def lower_the_rate_each_epoch(training):
    training.scheduler.best, training.scheduler.patience = -1.0, 0
    return training


def test_checked_replays_train_as_plain_steps_do(prepare):
    replayed = lower_the_rate_each_epoch(prepare(Scaled(lambda *_: 1)))
    [counter] = (layer for layer in replayed.network.modules() if isinstance(layer, Scaled))
    plain = lower_the_rate_each_epoch(prepare(nn.Identity(), cuda_graphs=False))
    assert len(list(replayed.steps())) == len(list(plain.steps())) > 12
    torch.testing.assert_close(replayed.network.state_dict(), plain.network.state_dict(), atol=1e-4, rtol=1e-4)
    assert counter.steps == STEPS_BEFORE_CAPTURE + 1 + 3 + 2  # The recording, and checks: 3, and 1 for each new rate.


@pytest.mark.parametrize(
    "factor",
    [lambda _, steps: 1 + steps % 2, lambda _, steps: np.random.default_rng(steps).uniform(-2, 2)],
    ids=["a counter", "NumPy's random numbers"],
)
def test_a_step_that_depends_on_python_stops_the_fit(prepare, factor):
    with pytest.raises(ModelError, match=r"step [45] differs .* exp_avg.*cuda_graphs=false"):
        list(prepare(Scaled(factor)).steps())


def test_a_learning_rate_that_the_graph_does_not_see_stops_the_fit(prepare):
    training = prepare(nn.Identity())
    group, first_rate = training.optimizer.param_groups[0], training.optimizer.param_groups[0]["lr"]
    training.scheduler.step = lambda _: group.update(lr=first_rate * 0.9)
    with pytest.raises(ModelError, match=rf"step {training.steps_per_epoch + 1} differs .* in: weights\."):
        list(training.steps())


def test_a_step_that_cannot_be_recorded_names_the_remedy():
    network = nn.Linear(1, 1)
    optimizer, lane = torch.optim.AdamW(network.parameters()), RecordingLane(torch.Generator())
    step = ReplayedStep(lambda x: x.item(), network, optimizer, lane)
    with pytest.raises(ModelError, match=r"cannot be recorded .* not permitted .*cuda_graphs=false"):
        for _ in range(STEPS_BEFORE_CAPTURE + 1):
            step(torch.ones(1))


@pytest.mark.parametrize("name", sorted(networks.GRAPH_SAFE))
def test_off_the_cpu_the_papers_networks_never_read_a_value(name, recordings):
    """The meta device takes the GPU's branches, and has no values to read, as a graph has none while it records."""
    X, y, _ = recordings(subjects=1, trials=4, channels=3, samples=128)
    model, meta = networks.braindecode_network(name, device="cpu"), torch.device("meta")
    network = model.prepare(X, y, sfreq=16 if name.endswith("MI") else 128).network.to(meta).train()
    rows = torch.arange(4, device=meta)
    network(Trials(X, Scaling.of(X, True, meta)).noisy(rows, rows > 1, 0.1)).sum().backward()
    assert next(network.parameters()).grad.is_meta
