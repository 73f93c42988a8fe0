"""Captions as vectors, for the measurements that the manifests hold. No import of a task needs them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hbench.sdk import needs_extra, with_progress

BATCH = 32


def mean_embeddings(model_name: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """The mean of the encoder's last hidden states over each text's tokens, at unit length."""
    with needs_extra("baselines", "Embedding captions"):
        import torch
        from transformers import AutoModelForTextEncoding, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model_name)
    model = AutoModelForTextEncoding.from_pretrained(model_name, dtype=torch.float32).eval()
    # Texts of like length share a batch, so that little time goes on padding.
    distinct = sorted(set(texts), key=lambda text: (len(tokenizer.tokenize(text)), text))
    vectors: dict[str, NDArray[np.float32]] = {}
    for start in with_progress(range(0, len(distinct), BATCH), "Embedding"):
        batch = distinct[start : start + BATCH]
        tokens = tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            sums = (model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(dim=1)
            vectors.update(zip(batch, torch.nn.functional.normalize(sums).numpy(), strict=True))
    return np.stack([vectors[text] for text in texts])
