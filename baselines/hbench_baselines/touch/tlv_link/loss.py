"""The joint loss of the paper's section 4.3."""

import torch
from torch.nn.functional import cross_entropy, normalize


def symmetric_loss(first: torch.Tensor, second: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    """The sum of the contrastive losses in both directions. `scale` is one over the temperature."""
    logits = scale * normalize(first.float()) @ normalize(second.float()).T
    matches = torch.arange(len(logits), device=logits.device)
    return cross_entropy(logits, matches) + cross_entropy(logits.T, matches)


def joint_loss(
    touch: torch.Tensor,
    language: torch.Tensor,
    vision: torch.Tensor | None,
    seen: list[int],
    scale: torch.Tensor,
    alpha: float,
    beta: float,
) -> torch.Tensor:
    """`vision` has one row for each of the rows `seen`, those with a camera image."""
    loss = symmetric_loss(touch, language, scale)
    if vision is None:
        return loss
    return (
        loss + alpha * symmetric_loss(vision, language[seen], scale) + beta * symmetric_loss(touch[seen], vision, scale)
    )
