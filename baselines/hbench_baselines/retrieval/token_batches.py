"""Running a text encoder so that no text's output, down to its rounding, depends on the other texts."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

LONGEST = 256  # Tokens. HapticCap's longest caption has 69 words.
PADDING = -1


def token_states(tokens: Sequence[list[int]], run: Callable[[Tensor], Tensor]) -> list[Tensor]:
    """`run` maps texts x tokens, filled up with PADDING, to a state for each token.

    A kernel's rounding follows the shape of its input, so a text's own length fixes the shape of its batch.
    """
    by_width = defaultdict(list)
    for index, ids in enumerate(tokens):
        by_width[-(-len(ids) // 4) * 4].append(index)
    outputs: dict[int, Tensor] = {}
    for width, indices in by_width.items():
        height = LONGEST // width
        for start in range(0, len(indices), height):
            rows = indices[start : start + height]
            padded = torch.full((height, width), PADDING)
            for row, index in enumerate(rows):
                padded[row, : len(tokens[index])] = torch.tensor(tokens[index])
            states = run(padded)
            outputs |= {index: states[row, : len(tokens[index])] for row, index in enumerate(rows)}
    return [outputs[index] for index in range(len(tokens))]


def attention_mask(padded: Tensor, dtype: torch.dtype, causal: bool = False) -> Tensor:
    """Spelt out in four dimensions, or the library would take another kernel for a batch without padding."""
    hidden = (padded == PADDING)[:, None, None].expand(-1, 1, padded.shape[1], -1)
    if causal:
        hidden = hidden | torch.ones_like(hidden).triu(1)
    return (hidden * -1e9).to(dtype)
