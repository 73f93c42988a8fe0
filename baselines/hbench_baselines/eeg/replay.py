"""A training step that is recorded once and then replayed, and is checked against running it anew."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import torch
from torch import Tensor, nn

from hbench.sdk import ModelError
from hbench_baselines.eeg.lanes import Lane

STEPS_BEFORE_CAPTURE = 3
CHECKED_REPLAYS = 3
# Of a step's whole change. A GPU adds in no fixed order, and Adam magnifies a gradient that is only rounding.
TOLERANCE = 0.02
REMEDY = "Use --set cuda_graphs=false."


class ReplayedStep:
    """The first steps run as usual, which sets up the optimiser and the FFT plans. The rest are replays.

    Call it inside its lane, with arguments of one shape.
    """

    def __init__(
        self, step: Callable[[Tensor], None], network: nn.Module, optimizer: torch.optim.Optimizer, lane: Lane
    ) -> None:
        self.step, self.network, self.optimizer, self.lane = step, network, optimizer, lane
        self.calls = 0
        self.checks_left = CHECKED_REPLAYS

    def __call__(self, argument: Tensor) -> None:
        self.calls += 1
        if self.calls <= STEPS_BEFORE_CAPTURE:
            self.step(argument)
            return
        if self.calls == STEPS_BEFORE_CAPTURE + 1:
            self._capture(argument)
        self.argument.copy_(argument)
        if self.checks_left:
            self.checks_left -= 1
            self._checked_replay(argument)
        else:
            self.replay()

    def check_again(self) -> None:
        self.checks_left += 1

    def _capture(self, argument: Tensor) -> None:
        self.argument = argument.clone()
        try:
            self.replay = self.lane.record(lambda: self.step(self.argument))
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            raise ModelError(f"The network's step cannot be recorded as a CUDA graph: {reason}. {REMEDY}") from error

    def _checked_replay(self, argument: Tensor) -> None:
        """Takes the step twice, from the same weights, optimiser and random numbers."""
        before, random_state = self._snapshot(), self.lane.active_generator.get_state()
        self.step(argument)
        expected = self._snapshot()
        for (_, tensor), saved in zip(self._state(), before, strict=True):
            tensor.detach().copy_(saved)
        self.lane.active_generator.set_state(random_state)
        self.replay()
        kinds = [kind for kind, _ in self._state()]
        errors = _distances(kinds, self._snapshot(), expected)
        changes = _distances(kinds, before, expected)
        if differing := [kind for kind, error in errors.items() if error > TOLERANCE * changes[kind]]:
            raise ModelError(
                f"Replayed as a CUDA graph, step {self.calls} differs from the same step run as usual, in: "
                f"{', '.join(differing)}. A graph repeats neither Python code nor random numbers other than "
                f"torch's. {REMEDY}"
            )

    def _state(self) -> Iterator[tuple[str, Tensor]]:
        """All that a step changes, each with its kind."""
        return chain(
            (("weights", weight) for weight in self.network.parameters()),
            ((name.rpartition(".")[2], buffer) for name, buffer in self.network.named_buffers()),
            *(moments.items() for moments in self.optimizer.state.values()),
        )

    def _snapshot(self) -> list[Tensor]:
        return [tensor.detach().clone() for _, tensor in self._state()]


def _distances(kinds: Sequence[str], first: Sequence[Tensor], second: Sequence[Tensor]) -> dict[str, float]:
    """For each kind, the sum of the absolute differences. NaN counts as zero: divergence has its own check."""
    parts: dict[str, list[Tensor]] = {kind: [] for kind in kinds}
    for kind, *pair in zip(kinds, first, second, strict=True):
        one, other = (tensor.to(torch.promote_types(tensor.dtype, torch.float64)).nan_to_num() for tensor in pair)
        parts[kind].append((one - other).abs().sum())
    return {kind: torch.stack(sums).sum().item() for kind, sums in parts.items()}
