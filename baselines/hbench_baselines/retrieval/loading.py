"""Pretrained weights, checked against the architecture that was asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from transformers.utils import logging

from hbench.errors import HbenchError
from hbench.progress import console
from hbench_baselines.torch_support import downloading


def load_config(model_class: str, weights: str) -> Any:
    """`model_class` is a name in transformers. AutoModel takes any architecture."""
    with downloading(weights):
        found = transformers.PreTrainedConfig.get_config_dict(weights)[0].get("model_type")
        if found not in transformers.CONFIG_MAPPING:
            raise HbenchError(f"{weights} holds no config.json of a model that transformers knows. Check the name.")
        config = transformers.AutoConfig.from_pretrained(weights)
    wanted = getattr(getattr(transformers, model_class), "config_class", config).model_type
    if found != wanted:
        raise HbenchError(
            f"{weights} holds a {found} model, and a {wanted} model is needed. "
            "Make text and vibration agree with text_weights and vibration_weights."
        )
    return config


def load_weights(model_class: str, weights: str, precision: str) -> Any:
    config = load_config(model_class, weights)
    # Heads that we never use are made up at random, which must not depend on the seed or move it on.
    with downloading(weights), _quiet(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        model, report = getattr(transformers, model_class).from_pretrained(
            weights, config=config, dtype=precision, use_safetensors=True, output_loading_info=True
        )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(("pooler", "masked_spec"))):
        raise HbenchError(f"{weights} lacks {len(missing)} of the encoder's tensors, such as {missing[0]}.")
    return model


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
