"""What lets folds take turns on one device without touching each other. All CUDA calls are here."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from hbench_baselines.gpu_memory import free_gpu_memory, require_gpu_memory

WORKING_BYTES = 3 * 10**9
"""What one fold needs beside its trials: an estimate, not measured on a GPU."""


class Lane:
    """A fold's own random numbers, so that its result does not depend on the folds beside it."""

    records = False
    """Whether it can `record`."""

    def __init__(self, generator: torch.Generator) -> None:
        self.generator = generator
        self.active_generator = torch.default_generator
        """The one that is drawn from inside the lane."""

    @contextmanager
    def entered(self) -> Iterator[None]:
        with torch.random.fork_rng(devices=[]):
            torch.set_rng_state(self.generator.get_state())
            yield
            self.generator.set_state(torch.get_rng_state())

    def record(self, work: Callable[[], None]) -> Callable[[], None]:
        """Note the device's part of `work` without doing it. The result does it, each time that it is called."""
        raise NotImplementedError

    def wait(self) -> None:
        """Return once the device has done all the work that it was given."""


class CudaLane(Lane):
    """Also a stream: these networks' kernels are small, so those of several folds fit side by side."""

    records = True

    def __init__(self, device: torch.device, seed: int) -> None:
        self.stream = torch.cuda.Stream(device)
        super().__init__(torch.Generator(self.stream.device).manual_seed(seed))
        self.active_generator = self.generator
        self.wait()  # The data and the weights were sent on another stream.

    @contextmanager
    def entered(self) -> Iterator[None]:
        # Graphs that were captured with one generator state would race for its offset when replayed.
        default = torch.cuda.default_generators[self.stream.device.index]
        outer = default.graphsafe_get_state()
        default.graphsafe_set_state(self.generator)
        try:
            with (
                torch.cuda.device(self.stream.device),
                torch.cuda.stream(self.stream),
                torch.backends.cudnn.flags(enabled=True, deterministic=True),
            ):
                yield
        finally:
            default.graphsafe_set_state(outer)

    def record(self, work: Callable[[], None]) -> Callable[[], None]:
        graph = torch.cuda.CUDAGraph()
        # On the fold's own stream, or the graphs would share one cuBLAS workspace.
        with torch.cuda.graph(graph, stream=self.stream):
            work()
        return graph.replay

    def wait(self) -> None:
        torch.cuda.synchronize(self.stream.device)


def folds_that_fit(device: torch.device, trial_bytes: int) -> int:
    """On a GPU, each fold has its own copy of its trials. On the CPU, they share them."""
    if device.type != "cuda":
        return sys.maxsize
    require_gpu_memory(device, "A fold's copy of its trials", lambda: trial_bytes, "Use fewer channels or samples")
    return max(1, free_gpu_memory(device) // (trial_bytes + WORKING_BYTES))


def open_lane(device: torch.device, seed: int) -> Lane:
    return CudaLane(device, seed) if device.type == "cuda" else Lane(torch.Generator().manual_seed(seed))
