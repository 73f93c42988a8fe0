"""A model's encoders and similarity: called in batches, checked, and probed for dependence on the batch."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hbench._util.errors import ModelError
from hbench._util.progress import with_progress
from hbench.models.guard import Guarded

Vectors = NDArray[Any]
TEXT_BATCH = 256
PROBED_ITEMS = 2
# Loose enough for half precision, whose rounding varies with the batch's shape.
TOLERANCE = 0.02


class Encoders:
    def __init__(self, model: Guarded) -> None:
        self.model = model
        self.transductive = bool(model.attribute("transductive", False))
        self._widths: dict[str, int] = {}
        self._torch_device: object = None

    def stream(self, method: str, batches: Iterable[tuple[Sequence[str], list[Any]]], total: int) -> Iterator[Vectors]:
        """The vectors of each batch, which comes as its items' names, for messages, and the items.

        They have unit length, unless the model has its own similarity.
        """
        for number, (names, items) in enumerate(with_progress(batches, method, total)):
            probed = [item.copy() if hasattr(item, "copy") else item for item in items[:PROBED_ITEMS]]
            vectors = self._encode(method, names, items)
            if number == 0 and len(items) > 1:
                self._probe(method, names, probed, vectors)
            yield vectors if self.model.has("similarity") else unit_length(vectors)

    def texts(self, texts: Sequence[str]) -> Vectors:
        batches = [list(texts[start : start + TEXT_BATCH]) for start in range(0, len(texts), TEXT_BATCH)]
        named = (([repr(text) for text in batch], batch) for batch in batches)
        return np.concatenate(list(self.stream("encode_text", named, len(batches))))

    def similarities(self, queries: Vectors, texts: Vectors, rows: int) -> Iterator[Vectors]:
        """Queries x texts, in blocks of `rows` queries."""
        if self.model.has("similarity"):
            scores = self._own_similarity(queries, texts)
            self._probe_similarity(queries, texts, scores)
            yield from (scores[start : start + rows] for start in range(0, len(scores), rows))
            return
        if queries.shape[1] != texts.shape[1]:
            widths = " and ".join(f"{method} {width}" for method, width in self._widths.items())
            raise ModelError(
                f"The model's vectors differ in length ({widths}), so they have no cosine. Project them into one "
                "space, or give the model a method similarity(queries, texts)."
            )
        yield from (queries[start : start + rows] @ texts.T for start in range(0, len(queries), rows))

    def _encode(self, method: str, names: Sequence[str], items: list[Any]) -> Vectors:
        count = len(items)
        output = self.model.call(method, items)
        self._torch_device = output.device if hasattr(output, "detach") else None
        vectors = as_floats(output, method)
        if vectors.ndim != 2 or len(vectors) != count or not vectors.size:
            raise ModelError(
                f"{method} returned the shape {vectors.shape} for {count} item{'s' * (count > 1)}. It must return "
                f"one vector for each item: ({count}, dimensions)."
            )
        if self._widths.setdefault(method, vectors.shape[1]) != vectors.shape[1]:
            raise ModelError(
                f"{method} returned vectors of length {self._widths[method]}, and then of {vectors.shape[1]}. It is "
                "called in batches: learn a vocabulary in fit, and pool over time rather than pad."
            )
        if not (finite := np.isfinite(vectors).all(axis=1)).all():
            raise ModelError(
                f"{method} returned NaN or infinity for {names[int(finite.argmin())]}. Look for a division by zero "
                "or a logarithm of zero."
            )
        return vectors

    def _probe(self, method: str, names: Sequence[str], items: list[Any], together: Vectors) -> None:
        for row, item in enumerate(items):
            alone = self._encode(method, names[row:], [item])
            # A model that never repeats itself is random, which is no evidence of dependence.
            if _differ(alone[0], together[row]) and not _differ(alone, self._encode(method, names[row:], [item])):
                self.transductive = True

    def _own_similarity(self, queries: Vectors, texts: Vectors) -> Vectors:
        arguments = [np.array(queries), np.array(texts)]
        if self._torch_device is not None:
            arguments = [sys.modules["torch"].as_tensor(array, device=self._torch_device) for array in arguments]
        scores = as_floats(self.model.call("similarity", *arguments), "similarity")
        if scores.shape != (len(queries), len(texts)):
            raise ModelError(
                f"similarity returned the shape {scores.shape}. It must return queries x texts: "
                f"{(len(queries), len(texts))}."
            )
        if not np.isfinite(scores).all():
            raise ModelError("similarity returned NaN or infinity. Look for a vector of length zero.")
        return scores

    def _probe_similarity(self, queries: Vectors, texts: Vectors, together: Vectors) -> None:
        for row in (0, len(queries) - 1) if len(queries) > 1 and not self.transductive else ():
            alone = self._own_similarity(queries[[row]], texts)[0]
            if _differ(alone - alone.mean(), together[row] - together[row].mean()):
                self.transductive |= not _differ(alone, self._own_similarity(queries[[row]], texts)[0])


def as_floats(output: Any, method: str) -> Vectors:
    """A NumPy, SciPy or torch output as float32, or float64 if it has that precision."""
    if isinstance(output, list | tuple) and output and hasattr(output[0], "detach"):
        output = [as_floats(row, method) for row in output]
    elif hasattr(output, "detach"):
        output = output.detach().cpu()
        output = output if output.element_size() == 8 else output.float()
    elif hasattr(output, "toarray"):
        output = output.toarray()
    try:
        array = np.asarray(output)
        if array.dtype.kind not in "OUSc":
            return array.astype(np.float64 if array.dtype.itemsize >= 8 else np.float32)
    except (ValueError, TypeError):
        raise ModelError(f"{method} returned rows of different lengths. Return one rectangular array.") from None
    raise ModelError(f"{method} returned {type(output).__name__}, not real numbers. Return a NumPy or torch array.")


def unit_length(vectors: Vectors) -> Vectors:
    """A zero vector stays zero. Scaling by the largest entry first keeps the squares in range."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    scaled = vectors / np.where(largest > 0, largest, 1)
    return np.asarray(scaled / np.maximum(np.linalg.norm(scaled, axis=-1, keepdims=True), 1))


def _differ(first: Vectors, second: Vectors) -> bool:
    first, second = first.astype(np.float64), second.astype(np.float64)
    return bool(np.linalg.norm(first - second) > TOLERANCE * max(np.linalg.norm(first), np.linalg.norm(second)) + 1e-6)
