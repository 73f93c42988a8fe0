"""The first steps of a pipeline, computed once for all folds, tracks and seeds where that changes nothing."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from hbench._util.shuffling import permutation
from hbench.kinds.eeg.flat import Flattened
from hbench.kinds.eeg.ring import open_ring
from hbench.kinds.eeg.steps import Step, leading_steps, without
from hbench.kinds.eeg.subjects import Integers, Subjects
from hbench.kinds.eeg.trialwise import LEARNS, Unshareable, Unusable, Values, transformed
from hbench.kinds.protocol import Assignment
from hbench.models.guard import Guarded

SAMPLE = 24
"""Trials on which each step is tried first."""
BATCH_BYTES = 2**21
SHUFFLED_BATCH_BYTES = 2**22
CUTS = (np.s_[:, :2], np.s_[..., :8])
"""A few channels, or else a few samples, so that all trials of a large task fit into one batch."""
MOST_BYTES = 2 * 10**9
"""Of shared features. Each worker keeps them twice over in a temporary file."""


@dataclass
class Shared:
    subjects: Subjects
    """With the steps' outputs in place of the trials."""
    steps: list[Step]
    """Of a model that was never fitted."""
    remarks: list[str]
    seeds: set[int] = field(default_factory=set)
    pickled: bytes | None = None
    """The steps. They cannot be pickled later, once a fold has imported their module again."""

    def rest_of(self, model: Guarded) -> Guarded:
        return Guarded(without(model.inner, [step.path for step in self.steps])) if self.steps else model

    def holds_for(self, model: Guarded) -> bool:
        """Whether another seed's model begins with the very same steps."""
        return not self.steps or (self.pickled is not None and self.pickled == _pickled(model, len(self.steps)))


def _pickled(model: Guarded, steps: int) -> bytes | None:
    import cloudpickle

    with suppress(Exception):
        return bytes(cloudpickle.dumps(leading_steps(model.inner)[:steps]))
    return None


def shared_steps(assignment: Assignment, subjects: Subjects, model: Guarded) -> Shared:
    """`model` is a fresh one, and stays so. Only the latest task's features are kept."""
    memo = assignment.memo
    if memo is None or assignment.mode != "trained":
        return Shared(subjects, [], [])
    data, known = memo.pop(Shared, (None, None))
    if data is not assignment.data or not (assignment.seed in known.seeds or known.holds_for(model)):
        del known
        known = _Finder(assignment.spare_model or assignment.fresh_model, subjects, model).shared()
        known.pickled = _pickled(model, len(known.steps)) if known.steps else None
    known.seeds.add(assignment.seed)
    memo[Shared] = assignment.data, known
    return known  # type: ignore[no-any-return]


class _Finder:
    def __init__(self, fresh: Callable[[], Guarded], subjects: Subjects, model: Guarded) -> None:
        self._fresh, self._subjects, self._is_flat = fresh, subjects, isinstance(model, Flattened)
        self._steps, self._count = leading_steps(model.inner), len(subjects.groups)
        self._obstacle = ""

    def shared(self) -> Shared:
        if not self._steps:
            return Shared(self._subjects, [], [])
        subjects, count = self._subjects, 0
        for length in reversed(self._promising()):
            try:
                self._try_all_at_once(length)
                subjects, count = subjects.with_inputs(self._features(length)), length
                break
            except Unshareable as reason:
                self._note(length - 1, reason)
            except OSError as error:
                self._obstacle = f"The steps' outputs cannot be kept in the temporary folder ({error.strerror})."
        names = ", ".join(step.label for step in self._steps[:count])
        remarks = filter(None, [names and f"Computed once for all folds: {names}.", self._obstacle])
        # Building a model also sets the generators back, so the fold begins as if nothing had been tried.
        return Shared(subjects, self._new_steps(count), list(remarks))

    def _promising(self) -> list[int]:
        """The numbers of steps that pass on a sample, and whose outputs would fit into memory."""
        values, lengths = self._read(permutation(self._count, "sample")[:SAMPLE]), []
        halves = np.array_split(np.arange(len(values)), 2)
        pairs = zip(self._new_steps(), self._new_steps(), strict=False)
        with warnings.catch_warnings(action="ignore"):
            for place, (first, second) in enumerate(pairs):
                try:
                    values = transformed([first], [second], values.__getitem__, halves, SAMPLE)
                except Unshareable as reason:
                    self._note(place, reason)
                    break
                if values[:1].nbytes * self._count <= MOST_BYTES:
                    lengths.append(place + 1)
        return lengths

    def _try_all_at_once(self, length: int) -> None:
        """A step may treat a batch as large as a fold in another way. One that takes no cut cannot be asked."""
        if self._are_known(length) or self._fitting_into(SHUFFLED_BATCH_BYTES) >= self._count:
            return
        for cut in CUTS:
            narrow = np.concatenate([self._read(rows)[cut].copy() for rows in self._batches()])
            first, second, whole = self._new_steps(length), self._new_steps(length), [np.arange(self._count)]
            with warnings.catch_warnings(action="ignore"), suppress(Unusable):
                transformed(first, second, narrow.__getitem__, whole, SAMPLE, SAMPLE)
                return

    def _features(self, length: int) -> Values:
        most, repeated = self._fitting_into(SHUFFLED_BATCH_BYTES), SAMPLE if self._are_known(length) else None
        return transformed(
            self._new_steps(length), self._new_steps(length), self._read, self._batches(), most, repeated
        )

    def _are_known(self, length: int) -> bool:
        return all(step.is_known for step in self._steps[:length])

    def _batches(self) -> list[Integers]:
        """None holds two subjects, so that not even an unnoticed fault could carry one into another's features."""
        edges, most = (
            np.flatnonzero(np.diff(self._subjects.groups, prepend=-1, append=-1)),
            self._fitting_into(BATCH_BYTES),
        )
        subjects = (np.arange(start, stop) for start, stop in pairwise(edges))
        return [batch for rows in subjects for batch in np.array_split(rows, -(-len(rows) // most))]

    def _fitting_into(self, size: int) -> int:
        return max(4, size // self._read(np.array([0])).nbytes)

    def _read(self, rows: Integers) -> Values:
        """From a new map each time, so that what was read does not stay in this process's memory."""
        trials = np.asarray(open_ring(self._subjects.data)[rows])
        return trials.reshape(len(trials), -1) if self._is_flat else trials

    def _new_steps(self, count: int | None = None) -> list[Step]:
        return leading_steps(self._fresh().inner)[:count]

    def _note(self, place: int, reason: Unshareable) -> None:
        """Nobody expects a step that learns to be shared, nor one that cannot be fitted on a few trials."""
        is_expected = str(reason) == LEARNS or reason.__cause__ is not None
        self._obstacle = "" if is_expected else f"{self._steps[place].label} runs in every fold, since it {reason}."
