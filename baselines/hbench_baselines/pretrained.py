"""Loading from transformers: whole, as tensors alone, and without running any code that came with the weights.

A `name` is a Hub repository or a folder. A `model_class` is a name in transformers; AutoModel takes any architecture.
"""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers.utils import logging

from hbench import HbenchError
from hbench.sdk import console, some_of
from hbench_baselines.gpu_memory import require_gpu_memory, weight_bytes
from hbench_baselines.torch_support import downloading

UNUSED_HEADS = ("pooler.", "masked_spec_embed")


def from_pretrained(loader: Any, name: str, **options: object) -> Any:
    try:
        with downloading(name), _quiet():
            return loader.from_pretrained(name, trust_remote_code=False, **options)
    except (UnpicklingError, SafetensorError, EOFError, RuntimeError) as error:
        reason = str(error).partition(". ")[0].strip() or type(error).__name__
        raise HbenchError(
            f"The files of {name} cannot be read ({reason}). They may be damaged, or hold more than tensors, which are "
            "all that hbench reads. Download them again, or save the model with save_pretrained."
        ) from error
    except ValueError as error:
        raise HbenchError(
            f"transformers cannot load {name}: {str(error).strip().splitlines()[0]} Check the name. hbench never runs "
            "code that comes with weights; to use such a model, load it in a model file of your own."
        ) from error


def load_config(name: str, model_class: str) -> Any:
    config = from_pretrained(transformers.AutoConfig, name)
    wanted = getattr(getattr(transformers, model_class), "config_class", config).model_type
    if config.model_type != wanted:
        raise HbenchError(
            f"{name} holds a {config.model_type} model, and a {wanted} model is needed. Name weights of that "
            "architecture."
        )
    return config


def pretrained_bytes(name: str, model_class: str = "AutoModel", precision: str = "float32") -> int:
    """The size of a model's weights, from its configuration alone."""
    loader, config = getattr(transformers, model_class), load_config(name, model_class)
    build = partial(loader.from_config, trust_remote_code=False) if model_class.startswith("Auto") else loader
    return weight_bytes(lambda: build(config), getattr(torch, precision))


def frozen_model(
    name: str,
    device: torch.device,
    model_class: str = "AutoModel",
    precision: str = "float32",
    share_of_layers: float = 1,
) -> Any:
    require_gpu_memory(device, name, lambda: pretrained_bytes(name, model_class, precision), "Choose a smaller model")
    config = load_config(name, model_class)
    if share_of_layers < 1:
        config.num_hidden_layers = math.ceil(config.num_hidden_layers * share_of_layers)
    options = {"config": config, "dtype": precision, "weights_only": True}
    # On meeting a .bin, transformers would ask a service to open a pull request on that repository.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    # Missing weights are made up at random, which must not depend on the seed or move it on.
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        model, report = from_pretrained(getattr(transformers, model_class), name, output_loading_info=True, **options)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(UNUSED_HEADS)):
        raise HbenchError(f"{name} lacks the weights {some_of(missing, 3)}. Use a complete checkpoint.")
    return model.to(device).eval().requires_grad_(False)


def load_tokenizer(name: str) -> Any:
    return from_pretrained(transformers.AutoTokenizer, name)


@contextmanager
def _quiet() -> Iterator[None]:
    """Without the library's table of the heads that an encoder leaves unused, or its bar in a log file."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not console.is_terminal:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
