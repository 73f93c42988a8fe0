"""Runs a pipeline's steps on every trial, in a way that shows that they learn nothing and treat each trial by itself.

One model's steps are fitted on batch after batch, each of one subject, with labels that are made up. Another model's
steps then transform the same trials in shuffled batches of other sizes. The two must agree on every value.
"""

import pickle
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128

from hbench.kinds.eeg.steps import Step
from hbench.kinds.eeg.subjects import Integers
from hbench.models.seeding import Generators

Values = NDArray[Any]
ROUNDINGS = 32
"""A matrix product rounds otherwise in a batch of another size, by up to so many times the type's precision."""
_BOOKKEEPING = re.compile(r"n_features_in_|features_shape_|_?(is_)?fitted_?")
LEARNS = "learns from the trials"
LOOKS_ACROSS = "looks across trials"


class Unshareable(Exception):
    """Its message ends a sentence on the step."""


class Unusable(Unshareable):
    """The step did not take what it was given, which says nothing of how it treats trials."""


def transformed(
    first: Sequence[Step],
    second: Sequence[Step],
    read: Callable[[Integers], Values],
    batches: Sequence[Integers],
    most: int,
    repeated: int | None = None,
) -> Values:
    """A row for each trial. The `batches` number them from 0, in order.

    The second model gets `most` at once, and all of them unless `repeated` is a number.
    """
    random, count = np.random.RandomState(0), sum(map(len, batches))
    fitted, asked = ([_Observed(step.transformer, random) for step in steps] for steps in (first, second))

    def through(steps: list[_Observed], rows: Integers, *methods: str) -> Values:
        values = read(rows)
        for step in steps:
            values = step.applied(values, methods)
        return values

    start = through(fitted, batches[0], "fit_transform")
    features = np.empty((count, *start.shape[1:]), start.dtype)
    for rows in batches:
        features[rows] = _shaped_as(features, start if rows is batches[0] else through(fitted, rows, "fit_transform"))
    order = random.permutation(count)[:repeated]
    # The one fit is on a large batch, since a step may learn only where it has enough trials.
    for place, rows in enumerate([*np.array_split(order[1:], -(-len(order) // most)), order[:1]]):
        again = through(asked, rows, "transform") if place else through(asked, rows, "fit", "transform")
        if not _agree(features[rows], _shaped_as(features, again), start):
            raise Unshareable(LOOKS_ACROSS)
    return features


class _Observed:
    def __init__(self, step: Any, random: np.random.RandomState) -> None:
        self._step, self._random = step, random
        self._state: int | None = None

    def applied(self, trials: Values, methods: Sequence[str]) -> Values:
        generators, given = Generators.now(), trials[0].tobytes()
        try:
            self._state = self._state or self._state_without_data(trials)
            output = [self._call(method, trials) for method in methods][-1]
            state = _state_of(self._step)
        except (Exception, SystemExit) as error:
            raise Unusable(f"raised {type(error).__name__} on a batch of {len(trials)}") from error
        if state != self._state:
            raise Unshareable(LEARNS)
        if Generators.now() != generators:
            raise Unshareable("draws random numbers")
        if trials[0].tobytes() != given:
            raise Unshareable("edits its input")
        if (
            type(output) is not np.ndarray
            or output.dtype.kind not in "biufc"
            or output.shape[:1] != trials.shape[:1]
            or not output.size
        ):
            raise Unusable("returns no NumPy array of numbers with a row for each trial")
        return output

    def _call(self, method: str, trials: Values) -> Any:
        """As a pipeline does."""
        if method == "transform":
            return self._step.transform(trials)
        labels = self._random.permutation(len(trials)) % 2
        if hasattr(self._step, method):
            return getattr(self._step, method)(trials, labels)
        return self._step.fit(trials, labels).transform(trials)

    def _state_without_data(self, trials: Values) -> int:
        """What `fit` can work out from the shape of one trial, such as a filter, is nothing learnt."""
        before = _state_of(self._step)
        with suppress(Exception):
            outline = SimpleNamespace(shape=(None, *trials.shape[1:]), ndim=trials.ndim, dtype=trials.dtype)
            self._step.fit(outline, object())
            return _state_of(self._step)
        return before


class _StatePickler(pickle.Pickler):
    """Its bytes are only ever hashed."""

    def persistent_id(self, item: Any) -> object:
        return id(item) if isinstance(item, FunctionType | type | ModuleType) else None

    def reducer_override(self, item: Any) -> Any:
        if not (hasattr(type(item), "fit") and getattr(item, "__dict__", None) is not None):
            return NotImplemented
        slots = [getattr(item, name, None) for base in type(item).__mro__ for name in getattr(base, "__slots__", ())]
        kept = {name: value for name, value in vars(item).items() if not _is_bookkeeping(name, value)}
        return type(item), (sorted(kept.items()), slots)


def _is_bookkeeping(name: str, value: object) -> bool:
    parts = value if isinstance(value, tuple) else (value,)
    return bool(_BOOKKEEPING.fullmatch(name)) and all(part is None or isinstance(part, int) for part in parts)


def _state_of(step: Any) -> int:
    digest = xxh3_128()
    pickler = _StatePickler(SimpleNamespace(write=digest.update), protocol=4)
    pickler.fast = True  # Equal parts then give equal bytes, whether or not they are one object.
    pickler.dump(step)
    return digest.intdigest()


def _shaped_as(features: Values, batch: Values) -> Values:
    if (batch.shape[1:], batch.dtype) != (features.shape[1:], features.dtype):
        raise Unshareable(LOOKS_ACROSS)
    return batch


def _agree(first: Values, second: Values, typical: Values) -> bool:
    if np.array_equal(first, second):
        return True
    precision = ROUNDINGS * np.finfo(first.dtype).eps if first.dtype.kind in "fc" else 0
    sizes = np.median(np.nan_to_num(np.abs(typical * 1.0), posinf=0), axis=0)
    return bool(np.isclose(first, second, precision, precision * sizes, equal_nan=True).all())
