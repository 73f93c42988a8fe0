"""Pretrained weights, checked against the architecture that was asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from transformers.utils import logging

from hbench.errors import HbenchError
from hbench_baselines.torch_support import downloading


def load_config(model_class: str, weights: str) -> Any:
    wanted = getattr(transformers, model_class).config_class
    with downloading(weights):
        values, _ = wanted.get_config_dict(weights)
    if (found := values.get("model_type")) != wanted.model_type:
        raise HbenchError(
            f"{weights} holds {f'a {found}' if found else 'no'} model, and a {wanted.model_type} model is needed. "
            "Make text and vibration agree with text_weights and vibration_weights."
        )
    return wanted.from_dict(values)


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
    """Without the library's table of the heads that an encoder leaves unused."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
