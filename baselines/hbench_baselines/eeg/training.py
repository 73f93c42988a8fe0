"""The one training loop, for a single fold or for several that take turns step by step."""

import math
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from hbench.sdk import ModelError, with_progress
from hbench_baselines.eeg.construction import quiet_layers
from hbench_baselines.eeg.lanes import open_lane
from hbench_baselines.eeg.recipe import Recipe
from hbench_baselines.eeg.replay import ReplayedStep
from hbench_baselines.eeg.trials import Trials


def class_scores(network: nn.Module, trials: Trials, rows: Tensor, batch_size: int) -> Tensor:
    network.eval()
    with torch.no_grad(), quiet_layers():
        return torch.cat([network(trials.clean(batch)) for batch in rows.split(batch_size)])


class Training:
    """One network's training. Within an epoch, nothing waits for the device."""

    def __init__(
        self,
        network: nn.Module,
        trials: Trials,
        labels: NDArray[np.intp],
        held_out: NDArray[np.bool_],
        n_classes: int,
        recipe: Recipe,
        seed: int,
        freeze_statistics: bool = False,
    ) -> None:
        self.network, self.trials, self.recipe = network, trials, recipe
        self.freeze_statistics = freeze_statistics
        self.device = device = trials.waveforms.device
        self.labels = torch.tensor(labels, device=device)
        self.validation_rows = torch.tensor(np.flatnonzero(held_out), device=device)
        self.validation_losses: list[float] = []

        # An item is a row of the data and the number of its copy; copy 0 has no noise.
        rows, copies = np.flatnonzero(~held_out), np.arange(1 + recipe.noise_copies)
        self.items = np.stack(np.meshgrid(rows, copies), axis=-1).reshape(-1, 2)
        self.batch_size = min(recipe.batch_size, len(self.items))
        self.steps_per_epoch = math.ceil(len(self.items) / self.batch_size)
        self.shuffler = np.random.default_rng(seed)

        counts = np.bincount(labels[rows], minlength=n_classes).clip(min=1)
        weights = 1 / counts if recipe.class_weights else np.ones(n_classes)
        self.class_weights = torch.tensor(weights, dtype=torch.float32, device=device)
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.optimizer = torch.optim.AdamW(
            self.parameters,
            lr=torch.tensor(recipe.learning_rate, device=device),  # A tensor, so that a graph sees it change.
            weight_decay=recipe.weight_decay,
            fused=True,
            capturable=device.type == "cuda",
        )
        self.scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(
            self.optimizer, factor=recipe.plateau_factor, patience=recipe.plateau_patience
        )
        self.lane = open_lane(device, seed)

    def steps(self) -> Iterator[None]:
        """Train, pausing after every step."""
        graphed = self.recipe.fast and self.recipe.cuda_graphs and self.lane.records
        replayed = ReplayedStep(self._step, self.network, self.optimizer, self.lane) if graphed else None
        step = replayed or self._step
        for _ in range(self.recipe.epochs):
            with self.lane.entered():
                batches = self._start_epoch()
            for batch in batches:
                with self.lane.entered():
                    step(batch)
                yield
            with self.lane.entered():
                rate = self._rate()
                self._end_epoch()
                if replayed and self._rate() != rate:
                    replayed.check_again()
        self.optimizer.zero_grad()
        self.lane.wait()

    def _rate(self) -> float:
        return float(self.optimizer.param_groups[0]["lr"])

    def _start_epoch(self) -> Tensor:
        self.network.train()
        if self.freeze_statistics:
            for module in self.network.modules():
                if getattr(module, "track_running_stats", False):
                    module.eval()
        # The last batch is topped up from the first: batch norm and CUDA graphs both want full ones.
        order = np.resize(self.shuffler.permutation(len(self.items)), (self.steps_per_epoch, self.batch_size))
        return torch.tensor(self.items[order], device=self.device)

    def _step(self, items: Tensor) -> None:
        rows = items[:, 0]
        self.optimizer.zero_grad()
        scores = self.network(self.trials.noisy(rows, items[:, 1] > 0, self.recipe.noise))
        cross_entropy(scores, self.labels[rows], self.class_weights).backward()
        if self.recipe.clip_norm is not None:
            nn.utils.clip_grad_norm_(self.parameters, self.recipe.clip_norm, foreach=True)
        self.optimizer.step()

    def _end_epoch(self) -> None:
        if not nn.utils.get_total_norm(self.parameters).isfinite():
            raise ModelError("Training diverged: the weights are no longer finite. Lower learning_rate.")
        if len(self.validation_rows):
            scores = class_scores(self.network, self.trials, self.validation_rows, self.batch_size)
            loss = cross_entropy(scores, self.labels[self.validation_rows], self.class_weights).item()
            self.validation_losses.append(loss)
            self.scheduler.step(loss)


def train(trainings: Sequence[Training]) -> None:
    total = max(training.recipe.epochs * training.steps_per_epoch for training in trainings)
    with quiet_layers():
        for _ in with_progress(zip_longest(*(training.steps() for training in trainings)), "Training", total):
            pass
