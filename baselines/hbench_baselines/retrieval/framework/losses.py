"""The two losses. Each takes one unit vector a pair from either side, and the pairs' items and categories."""

import torch
from torch import Tensor


def cross_modal(vibrations: Tensor, texts: Tensor, items: Tensor, categories: Tensor, temperature: float) -> Tensor:
    """Supervised contrast of signals with captions, in both directions.

    A signal has one vector for all categories, so its captions of another category cannot be negatives.
    """
    logits = vibrations @ texts.T / temperature
    positive = items[:, None] == items
    return (_contrast(logits, positive) + _contrast(logits.T, positive)) / 2


def paper(vibrations: Tensor, texts: Tensor, items: Tensor, categories: Tensor, temperature: float) -> Tensor:
    """Equation 1, which contrasts concatenated pairs, with all other pairs of the batch in its denominator.

    Each product is vibration . vibration + text . text. No term compares a signal with a caption.
    """
    joined = torch.cat([vibrations, texts], dim=1)
    itself = torch.eye(len(joined), dtype=torch.bool, device=joined.device)
    positive = (items[:, None] == items) & (categories[:, None] == categories) & ~itself
    return _contrast((joined @ joined.T / temperature).masked_fill(itself, -1e9), positive)


def _contrast(logits: Tensor, positive: Tensor) -> Tensor:
    """An anchor without a positive adds nothing."""
    return -((logits.log_softmax(dim=1) * positive).sum(dim=1) / positive.sum(dim=1).clamp(1)).mean()


BY_NAME = {"cross-modal": cross_modal, "paper": paper}
