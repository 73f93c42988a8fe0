"""Build a fresh network for the data at hand, from an instance, a class or a function."""

import copy
import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from hbench import HbenchError
from hbench.sdk import ModelError, unknown_name
from hbench_baselines.eeg.fast.accelerate import accelerate
from hbench_baselines.eeg.recipe import RECIPE_SETTINGS

NetworkSource = nn.Module | Callable[..., nn.Module]
FROM_THE_DATA = ("n_chans", "n_outputs", "n_times", "sfreq")


class Blueprint:
    """A source of networks with its settings, which are checked before any training."""

    def __init__(self, source: NetworkSource, settings: Mapping[str, Any]) -> None:
        if not callable(source):
            raise HbenchError(
                f"`network` is a {type(source).__name__}. Give a torch.nn.Module, its class, or a function "
                "that returns one."
            )
        self.source = source
        self.name: str = getattr(source, "__name__", type(source).__name__)
        signature = {} if isinstance(source, nn.Module) else inspect.signature(source).parameters
        named = {
            key: argument
            for key, argument in signature.items()
            if argument.kind not in (argument.VAR_KEYWORD, argument.VAR_POSITIONAL)
        }
        takes_anything = any(argument.kind is argument.VAR_KEYWORD for argument in signature.values())
        self.from_the_data = [key for key in FROM_THE_DATA if key in named]
        self.settings = dict(settings)
        for key, value in settings.items():
            if key in FROM_THE_DATA:
                raise HbenchError(f"{key} is taken from the task's data. Leave that setting out.")
            if key in named:
                self.settings[key] = _layer_if_named(value, named[key].default)
            elif not takes_anything:
                known = [*RECIPE_SETTINGS, *(key for key in named if key not in FROM_THE_DATA)]
                raise unknown_name(f"{self.name} setting", key, known)

    def build(self, example: Tensor, n_outputs: int, sfreq: float | None, fast: bool) -> nn.Module:
        """A network on the CPU that is known to turn `example` into one score for each class."""
        _, n_chans, n_times = example.shape
        facts = {"n_chans": n_chans, "n_outputs": n_outputs, "n_times": n_times, "sfreq": sfreq}
        arguments = {key: facts[key] for key in self.from_the_data if facts[key] is not None}
        try:
            with quiet_layers():
                if isinstance(self.source, nn.Module):
                    network = copy.deepcopy(self.source)
                else:
                    # A function may hand every fold the same backbone, which must not be trained in place.
                    network = copy.deepcopy(self.source(**arguments, **self.settings))
                if not isinstance(network, nn.Module):
                    raise TypeError(f"it gave a {type(network).__name__}, not a torch.nn.Module")
                scores = _try_out(network.to("cpu", torch.float32), example)
        except Exception as error:
            raise ModelError(
                f"{self.name} cannot be built and run for {n_chans} channels x {n_times} samples: "
                f"{type(error).__name__}: {str(error).rstrip('.')}. Check its settings, or choose another network."
            ) from error
        shape = tuple(scores.shape) if isinstance(scores, Tensor) else type(scores).__name__
        if shape != (len(example), n_outputs):
            raise ModelError(
                f"{self.name} must return a tensor of trials x classes, here {(len(example), n_outputs)}, "
                f"but returned {shape}. A class or function is told the number of classes as `n_outputs`."
            )
        if not any(parameter.requires_grad for parameter in network.parameters()):
            raise ModelError(f"{self.name} has no parameters to train.")
        return self._accelerated(network, example) if fast else network

    def _accelerated(self, network: nn.Module, example: Tensor) -> nn.Module:
        """The quick layers rely on braindecode's insides, which a new release or a user may have changed."""
        expected = _try_out(network, example)
        try:
            actual = _try_out(accelerate(network), example)
            torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-3, equal_nan=True)
        except Exception as error:
            raise ModelError(
                f"The fast path does not compute what this {self.name} computes; its layers may have been "
                "altered. Use --set fast=false."
            ) from error
        return network


@contextmanager
def quiet_layers() -> Iterator[None]:
    """Hide warnings that would come with every fold, and that ask nothing of the user."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Using padding='same' with even kernel")
        warnings.filterwarnings("ignore", r"n_times \(\d+\) is smaller than the minimum")
        warnings.filterwarnings("ignore", "Montage name .* is deprecated")
        yield


def _try_out(network: nn.Module, example: Tensor) -> Any:
    with torch.no_grad(), torch.random.fork_rng(devices=[]), quiet_layers():
        return network.eval()(example.clone())


def _layer_if_named(value: Any, default: Any) -> Any:
    """Lets `--set activation=GELU` stand for the class."""
    if not (isinstance(value, str) and isinstance(default, type) and issubclass(default, nn.Module)):
        return value
    if value not in nn.modules.activation.__all__:
        raise unknown_name("activation", value, nn.modules.activation.__all__)
    return getattr(nn, value)
