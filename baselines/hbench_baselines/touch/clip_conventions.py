"""What OpenCLIP's weights do not hold: the activation and the image preprocessing that they were trained with."""

from dataclasses import dataclass

import open_clip

from hbench import HbenchError
from hbench.sdk import unknown_name

DEFAULT = "default"
"""Stands for a training with OpenCLIP's defaults, where a tag stands for that tag's."""


@dataclass(frozen=True)
class Conventions:
    quick_gelu: bool
    mean: tuple[float, ...] = open_clip.OPENAI_DATASET_MEAN
    std: tuple[float, ...] = open_clip.OPENAI_DATASET_STD
    interpolation: str = "bicubic"
    resize_mode: str = "shortest"

    @classmethod
    def of(cls, architecture: str, tag: str) -> "Conventions":
        # A tag names QuickGELU where its architecture does not, but is silent where that does.
        quick_gelu = open_clip.get_model_config(architecture).get("quick_gelu", False)
        if tag == DEFAULT:
            return cls(quick_gelu)
        stated = open_clip.get_pretrained_cfg(architecture, tag)
        preprocessing = (stated[name] for name in ("mean", "std", "interpolation", "resize_mode"))
        return cls(quick_gelu or stated.get("quick_gelu", False), *preprocessing)

    def __str__(self) -> str:
        activation = "QuickGELU" if self.quick_gelu else "GELU"
        return f"{activation}, pixel mean {self.mean[0]:.3g}, {self.interpolation} resize ({self.resize_mode})"


def conventions_of_file(architecture: str, like: str | None) -> Conventions:
    """`like` may be left out only where every known training of the architecture agrees."""
    tags = [DEFAULT, *open_clip.list_pretrained_tags_by_model(architecture)]
    if like is not None:
        if like not in tags:
            raise unknown_name(f"{architecture} tag", like, tags)
        return Conventions.of(architecture, like)
    known: dict[Conventions, list[str]] = {}
    for tag in tags:
        known.setdefault(Conventions.of(architecture, tag), []).append(tag)
    if len(known) > 1:
        lines = "".join(
            f"\n  --set like={first}    {conventions}{'; as are ' + ', '.join(others) if others else ''}"
            for conventions, (first, *others) in known.items()
        )
        raise HbenchError(
            f"A file of weights does not say which activation and preprocessing it was trained with, and those of "
            f"{architecture} differ. Add the tag that it is or was tuned from, or `{DEFAULT}` if it was trained with "
            f"OpenCLIP's defaults:{lines}"
        )
    return next(iter(known))
