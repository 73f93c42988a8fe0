"""The global random generators, so that one seed gives one set of predictions."""

import random
import sys
from typing import Any

import numpy as np
from wrapt import register_post_import_hook

_current = 0


def seed_everything(seed: int) -> None:
    global _current
    _current = seed
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        _seed_torch(sys.modules["torch"])


def _seed_torch(torch: Any) -> None:
    torch.manual_seed(_current)


# A model may first import torch inside its own methods, after the seed was set.
if "torch" not in sys.modules:
    register_post_import_hook(_seed_torch, "torch")
