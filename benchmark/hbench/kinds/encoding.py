"""A model's encoders and similarity: called in batches, checked, and probed for dependence on the batch."""

import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hbench._util.errors import ModelError
from hbench._util.progress import with_progress
from hbench.core.inputs import Signal
from hbench.models.guard import Guarded
from hbench.models.seeding import Generators

Vectors = NDArray[Any]
Answers = dict[str, list[Any]]
Batches = Iterable[tuple[Sequence[str], list[Any]]]
TEXT_BATCH = 256
PROBED_ANSWERS = 16
# Loose enough for half precision, whose rounding varies with the batch's shape.
TOLERANCE = 0.02
REPEAT_TOLERANCE = 0.002
SPREAD_SHARE = 0.25
FEWEST_FOR_A_SPREAD = 8
ALL = slice(None)
Output = TypeVar("Output")


class Encoders:
    def __init__(self, model: Guarded, standardised: bool = False) -> None:
        """`standardised` says that each feature will be scaled by its spread, so that a small one counts as much."""
        self.model, self._standardised = model, standardised
        self._is_dependent = False
        self._widths: dict[str, int] = {}
        self._torch_device: object = None

    @property
    def transductive(self) -> bool:
        """Whether an output depends on more than its own item, as declared or as found so far."""
        return self._is_dependent or bool(self.model.attribute("transductive", False))

    def fit(self, train: Sequence[object], validation: Sequence[object]) -> None:
        self.model.call("fit", train, validation)

    def stream(self, method: str, batches: Batches, total: int) -> Iterator[Vectors]:
        """The vectors of each batch, which comes as its items' names, for messages, and the items.

        They have unit length, unless the model has its own similarity.
        """
        for vectors in self.features(method, batches, total):
            yield vectors if self.model.has("similarity") else unit_length(vectors)

    def features(
        self, method: str, batches: Batches, total: int, pack: Callable[[list[Any]], Any] = list
    ) -> Iterator[Vectors]:
        """As the model gives them. `pack` makes the method's argument of a batch's items."""
        awaits_padding = self._standardised
        for number, (names, items) in enumerate(with_progress(batches, method, total)):
            is_padded = awaits_padding and bool(_smallest(items))
            awaits_padding &= not is_padded
            encode = partial(self._encode, method, names, pack)
            yield self._probed(method, encode, items) if number == 0 or is_padded else encode(items)

    def probed_answers(self, method: str, answer: Callable[[list[Any]], Answers], items: list[Any]) -> Answers:
        """Classes by track, from a model that gives no vectors. Items that got one answer then come again, alone."""
        answers, is_guessing = unless_random(method, lambda order: answer(copies(items[order])), operator.eq)
        for track, names in answers.items():
            same = [item for item, name in zip(items, names, strict=True) if name == names[0]][:PROBED_ANSWERS]
            self._is_dependent |= (
                sum(name != names[0] for name in answer(copies(same))[track]) > 1 and not is_guessing()
            )
        return answers

    def probed_pairs(self, score: Callable[[slice, slice], Vectors]) -> Vectors:
        """A block of scores, of which `score` gives any rows and columns. The outer ones are then asked for alone."""
        together, is_guessing = unless_random(
            "score_pairs",
            lambda order: score(order, ALL),
            lambda first, second: not _moved(first, second, first, REPEAT_TOLERANCE),
        )
        parts = [(one, ALL) for one in _ends(len(together))] + [(ALL, one) for one in _ends(together.shape[1])]
        if not self.transductive and any(_moved(together[part], score(*part), together, TOLERANCE) for part in parts):
            self._is_dependent = not is_guessing()
        return together

    def texts(self, texts: Sequence[str]) -> Vectors:
        batches = [list(texts[start : start + TEXT_BATCH]) for start in range(0, len(texts), TEXT_BATCH)]
        named = (([repr(text) for text in batch], batch) for batch in batches)
        return np.concatenate(list(self.stream("encode_text", named, len(batches))))

    def similarities(self, queries: Vectors, texts: Vectors, rows: int) -> Iterator[Vectors]:
        """Queries x texts, in blocks of `rows` queries."""
        if self.model.has("similarity"):
            scores = self._probed("similarity", partial(self._own_similarity, texts=texts), list(queries))
            yield from (scores[start : start + rows] for start in range(0, len(scores), rows))
            return
        if queries.shape[1] != texts.shape[1]:
            widths = " and ".join(f"{method} {width}" for method, width in self._widths.items())
            raise ModelError(
                f"The model's vectors differ in length ({widths}), so they have no cosine. Project them into one "
                "space, or give the model a method similarity(queries, texts)."
            )
        yield from (queries[start : start + rows] @ texts.T for start in range(0, len(queries), rows))

    def _encode(self, method: str, names: Sequence[str], pack: Callable[[list[Any]], Any], items: list[Any]) -> Vectors:
        count = len(items)
        output = self.model.call(method, pack(items))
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

    def _probed(self, method: str, compute: Callable[[list[Any]], Vectors], items: list[Any]) -> Vectors:
        """A row for each item. The smallest, the first and the last are then given again, alone."""

        def rows(order: slice) -> Vectors:
            return compute(copies(items[order]))

        def differ(first: Vectors, second: Vectors, tolerance: float = REPEAT_TOLERANCE) -> bool:
            if method == "similarity":  # Its level would hide a change in its spread.
                first, second = first - first.mean(), second - second.mean()
            return _differ(first, second, tolerance)

        def same(first: Vectors, second: Vectors) -> bool:
            return not (differ(first, second) or (self._standardised and _a_feature_moved(second, first, ALL)))

        together, is_guessing = unless_random(method, rows, same)
        for one in _smallest(items) + _ends(len(items)) if not self.transductive else ():
            alone = rows(one)
            # One that does not repeat itself remembers earlier items, or has a generator of its own.
            if (self._standardised and _a_feature_moved(alone, together, one)) or (
                differ(alone, together[one]) and (differ(alone, together[one], TOLERANCE) or differ(alone, rows(one)))
            ):
                self._is_dependent = not is_guessing()
                break
        return together

    def _own_similarity(self, queries: list[Vectors], texts: Vectors) -> Vectors:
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


def unless_random(
    method: str, ask: Callable[[slice], Output], same: Callable[[Output, Output], bool]
) -> tuple[Output, Callable[[], bool]]:
    """The output for all items, and a test of whether the model only guesses. `ask` gives the model a slice of them.

    A guess reads nothing of any item, which is no fault. Randomness in a real answer is one.
    """
    before, forwards, backwards = Generators.now(), ALL, slice(None, None, -1)
    output = ask(forwards)

    def is_guessing() -> bool:
        before.restore()
        return np.array_equal(np.asarray(output), np.asarray(ask(backwards)))

    if Generators.now() != before and not same(output, ask(forwards)) and not is_guessing():
        raise ModelError(
            f"{method} gave other outputs for the same inputs, because it draws random numbers. Look for dropout, "
            "augmentation or sampling that is left on: call .eval() once the model is built and trained, and decode "
            "greedily."
        )
    return output, is_guessing


def _ends(count: int) -> list[slice]:
    """The first and the last, unless one is all there is."""
    return [slice(0, 1), slice(count - 1, count)] if count > 1 else []


def _moved(first: Vectors, second: Vectors, block: Vectors, tolerance: float) -> bool:
    """Against the block's spread. Scores of different blocks are ranked together, so a change of level counts."""
    return bool(np.abs(first - second).mean() > tolerance * block.std() + 1e-6 * np.abs(block).max())


def _a_feature_moved(alone: Vectors, together: Vectors, one: slice) -> bool:
    """By a good part of its own spread. Rounding moves one that hardly varies by more, so those get a wider margin."""
    spreads = together.std(axis=0, dtype=np.float64)
    if len(together) < FEWEST_FOR_A_SPREAD or not spreads.any():
        return False
    usual = np.quantile(spreads[spreads > 0], 0.5, method="lower")
    margin = SPREAD_SHARE * spreads + TOLERANCE * (np.abs(together).max(axis=0) + usual)
    return bool((np.abs(alone - together[one]) > margin).any())


def copies(items: list[Any]) -> list[Any]:
    """A model may edit what it gets."""
    return [unshared(item) if isinstance(item, Signal) else copy(item) for item in items]


def unshared(signal: Signal) -> Signal:
    """The same signal. Samples that are first decoded through it are its own, and are let go with it."""
    twin = Signal.__new__(Signal)
    vars(twin).update(vars(signal))
    return twin


def _smallest(items: list[Any]) -> list[slice]:
    """The item that padding would change most, if they differ in size."""
    sizes = list(map(_size, items))
    return [slice(place := sizes.index(min(sizes)), place + 1)] if len(set(sizes)) > 1 else []


def _size(item: Any) -> Any:
    if isinstance(item, Signal):
        return len(unshared(item).samples)
    return len(item) if isinstance(item, str) else np.prod(item.size)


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
    """The vectors, each scaled to length 1. A zero vector stays zero.

    Scaling by the largest entry first keeps the squares in range.
    """
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    scaled = vectors / np.where(largest > 0, largest, 1)
    return np.asarray(scaled / np.maximum(np.linalg.norm(scaled, axis=-1, keepdims=True), 1))


def _differ(first: Vectors, second: Vectors, tolerance: float) -> bool:
    first, second = first.astype(np.float64), second.astype(np.float64)
    return bool(np.linalg.norm(first - second) > tolerance * max(np.linalg.norm(first), np.linalg.norm(second)) + 1e-6)
