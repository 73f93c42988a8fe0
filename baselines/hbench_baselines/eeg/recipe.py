"""How a network is trained. The defaults are those of the PS against SR paper, section 2.7."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from hbench_baselines.settings import checked_settings

LARGEST = 1e9  # Keeps infinity out.
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[float, Meta(gt=0, le=LARGEST)]
NotNegative = Annotated[float, Meta(ge=0, le=LARGEST)]


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    epochs: Annotated[int, Meta(ge=1)] = 50
    batch_size: Annotated[int, Meta(ge=2)] = 32
    learning_rate: Positive = 1e-3
    plateau_patience: Count = 10
    plateau_factor: Annotated[float, Meta(gt=0, lt=1)] = 0.5
    clip_norm: Positive | None = 1.0
    standardize: bool = True
    class_weights: bool = True
    noise: NotNegative = 0.005

    # The paper gives no value for these. The weight decay is that of its released code.
    noise_copies: Count = 1
    weight_decay: NotNegative = 1e-3
    validation_fraction: Annotated[float, Meta(ge=0, lt=1)] = 0.1

    adapt_epochs: Count = 10
    adapt_learning_rate: Positive = 1e-4

    # These change the speed, not what is computed.
    fast: bool = True
    cuda_graphs: bool = False
    # torch has 32 streams for each GPU, and folds must not share one.
    folds_at_once: Annotated[int, Meta(ge=1, le=32)] | None = None

    def for_adaptation(self) -> "Recipe":
        return msgspec.structs.replace(
            self, epochs=self.adapt_epochs, learning_rate=self.adapt_learning_rate, cuda_graphs=False
        )


RECIPE_SETTINGS = Recipe.__struct_fields__


def split_settings(settings: Mapping[str, Any]) -> tuple[Recipe, dict[str, Any]]:
    """The recipe, and the settings that are left for the network's constructor."""
    ours = {key: value for key, value in settings.items() if key in RECIPE_SETTINGS}
    return checked_settings(Recipe, ours), {key: value for key, value in settings.items() if key not in ours}
