"""Ridge regression from captions' words to points of the signal space.

The conjugate gradients stop early and magnify rounding, so `classic`'s ranks depend on the order of every sum here.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from hbench_baselines.retrieval.descriptors import Floats

STEPS = 15
Block = NDArray[np.float32]


class Ridge:
    """Conjugate gradients on many targets at once; scikit-learn solves a sparse problem target by target."""

    def __init__(self, inputs: sparse.csr_matrix, targets: Floats, penalties: ArrayLike) -> None:
        """`penalties` is one number, or one for each column of `targets`."""
        matrix = _Sparse(inputs)
        solved = _solve(matrix, (targets - targets.mean(axis=0)).astype(np.float32), np.asarray(penalties, np.float32))
        self._weights, self._twins = solved.astype(np.float64), matrix.twins
        self.size = inputs.shape[1] * targets.shape[1]
        self._offset = matrix.mean_row @ self._weights

    def __call__(self, inputs: sparse.csr_matrix) -> Floats:
        """How far each caption's signal is expected to lie from the mean one."""
        merged = _renumbered(inputs, self._twins, len(self._weights))
        return np.asarray(merged @ self._weights - self._offset)


class _Sparse:
    """Most terms occur in just the same captions as some other. Such twins get equal weights, which are kept once."""

    def __init__(self, inputs: sparse.csr_matrix) -> None:
        columns = inputs.T.tocsr()
        marks = columns @ np.random.default_rng(0).random(inputs.shape[0])
        _, firsts, self.twins = np.unique(marks, return_index=True, return_inverse=True)
        self._rows, self._columns = _renumbered(inputs, self.twins, len(firsts)), columns[firsts]
        used = self.twins[marks != 0]
        self._ones = sparse.csr_matrix((np.ones(len(used), np.float32), used, [0, len(used)]), (1, len(firsts)))
        self.mean_row = self._columns @ np.full(inputs.shape[0], 1 / inputs.shape[0]) * np.bincount(self.twins)

    def times(self, weights: Block) -> Block:
        return np.asarray(self._rows @ weights)

    def transposed_times(self, rows: Block) -> Block:
        return np.asarray(self._columns @ rows)

    def sum_of_weights(self, weights: Block) -> Block:
        return np.asarray((self._ones @ weights)[0])


def _renumbered(inputs: sparse.csr_matrix, columns: NDArray[np.intp], count: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((inputs.data, columns[inputs.indices], inputs.indptr), (inputs.shape[0], count))


def _solve(matrix: _Sparse, targets: Block, penalties: Block) -> Block:
    residual = matrix.transposed_times(targets)
    weights, direction, scratch = np.zeros_like(residual), residual.copy(), np.empty_like(residual)

    def times(left: Block, right: Block) -> Block:
        return np.multiply(left, right, out=scratch)

    error = matrix.sum_of_weights(times(residual, residual))
    for _ in range(STEPS):
        fitted = matrix.times(direction)
        curvature = matrix.transposed_times(fitted - fitted.mean(axis=0))
        curvature += times(penalties, direction)
        step = error / (matrix.sum_of_weights(times(direction, curvature)) + 1e-20)
        weights += times(step, direction)
        residual -= times(step, curvature)
        previous, error = error, matrix.sum_of_weights(times(residual, residual))
        direction *= error / (previous + 1e-20)
        direction += residual
    return weights
