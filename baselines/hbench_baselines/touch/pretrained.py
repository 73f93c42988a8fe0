"""Loading a transformers model, whole and without running any code that came with it."""

from typing import Any

import torch
from transformers import AutoModel
from transformers.utils.logging import disable_progress_bar

from hbench.errors import HbenchError, some_of
from hbench.progress import console
from hbench_baselines.torch_support import downloading


def from_pretrained(auto_class: Any, name: str, **options: object) -> Any:
    """`name` is a Hub repository or a folder."""
    if not console.is_terminal:
        disable_progress_bar()
    try:
        with downloading(name):
            return auto_class.from_pretrained(name, trust_remote_code=False, **options)
    except ValueError as error:
        raise HbenchError(
            f"transformers cannot load {name}: {str(error).strip().splitlines()[0]} hbench never runs code that "
            "comes with weights; to use such a model, load it in a model file of your own."
        ) from error


def frozen_model(name: str, device: torch.device) -> Any:
    model, report = from_pretrained(AutoModel, name, dtype=torch.float32, output_loading_info=True)
    # transformers fills these with random numbers. A sentence encoder's pooler is never used.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise HbenchError(f"{name} lacks the weights {some_of(missing, 3)}. Use a complete checkpoint.")
    return model.to(device).eval().requires_grad_(False)
