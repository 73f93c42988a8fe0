"""A discriminant for subjects whom it has never seen: each subject's offset is a random effect."""

from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import log_softmax, ndtri, softmax
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression

from hbench import HbenchError

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

CLIPPED = 0.01  # At each end of a feature's values.
LANDMARKS = 150
KERNEL_GAMMA = 0.3  # Multiplies two trials' mean squared difference in scores.
LINEAR_PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3)
KERNEL_PENALTIES = (0.0003, 0.001, 0.003, 0.01, 0.1)
INNER_FOLDS = 5
BOOTSTRAP_DRAWS = 200

# The prior: offsets vary as a subject's trials do, with this share of their variance. It counts as so many subjects.
OFFSET_VARIANCE = 0.4
PRIOR_SUBJECTS = 50


class MixedLda:
    """Mixed-effects discriminant analysis, on the features' ranks and z-scores, and a smooth kernel of them."""

    needs = "features"

    def fit(self, X: NDArray[Any], y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        X = _table(X)
        self.classes_, labels = np.unique(y, return_inverse=True)
        subjects = _subjects(groups, labels)
        self.scales_ = [_scales(column) for column in X.T]
        scores = self._scores(X, groups)
        distinct = np.unique(scores, axis=0)  # Sorted too, so the trials' order picks no landmark.
        landmarks = min(LANDMARKS, len(distinct))
        self.kernel_ = Nystroem(gamma=KERNEL_GAMMA / X.shape[1], n_components=landmarks, random_state=0).fit(distinct)

        basis, weights = self._basis(scores), _metric_weights(labels, subjects)
        pairs = list(product(LINEAR_PENALTIES, KERNEL_PENALTIES))
        penalties = np.repeat(pairs, [distinct.shape[1], landmarks], axis=1)
        self.slopes_ = _averaged_slopes(basis - basis.mean(0), labels, subjects, weights, penalties)
        self.thresholds_ = LogisticRegression().fit(basis @ self.slopes_, labels, weights)
        self.parameters = int(self.slopes_.size + self.thresholds_.coef_.size + self.thresholds_.intercept_.size)
        return self

    def predict(self, X: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(1)])

    def predict_proba(self, X: NDArray[Any]) -> Floats:
        return np.asarray(self.thresholds_.predict_proba(self._basis(self._scores(_table(X))) @ self.slopes_))

    def _scores(self, X: Floats, groups: ArrayLike | None = None) -> Floats:
        scores = [
            np.where(np.isfinite(column), np.interp(column, values, scale), 0)
            for column, (values, scales) in zip(X.T, self.scales_, strict=True)
            for scale in scales
        ]
        return np.asarray(np.column_stack(scores) / np.sqrt(2))  # Together, a feature's two have a variance of 1.

    def _basis(self, scores: Floats) -> Floats:
        return np.hstack([scores, self.kernel_.transform(scores)])


def _table(X: NDArray[Any]) -> Floats:
    if np.ndim(X) != 2:
        raise HbenchError(
            f"This model needs features (trials x features), but the data has the shape {np.shape(X)}. "
            "For waveforms, use the model `classic` or `xdawn`."
        )
    return np.asarray(X, dtype=float)


def _subjects(groups: ArrayLike | None, labels: Integers) -> Integers:
    """Numbered from 0. A lone subject's trials are dealt out, class by class, so that some can be held out."""
    if groups is not None and len(np.unique(groups)) > 1:
        return np.unique(groups, return_inverse=True)[1]
    return labels.argsort(kind="stable").argsort() % INNER_FOLDS


def _scales(column: Floats) -> tuple[Floats, list[Floats]]:
    """A feature's values, and their scores on two scales. Ranks undo skew, and z-scores keep a gap between classes."""
    known = column[np.isfinite(column)]
    if not len(known):
        known = np.zeros(1)
    values, at, counts = np.unique(known, return_inverse=True, return_counts=True)
    middle_ranks = (counts.cumsum() - counts / 2) / len(known)  # Shared by ties, such as latencies at a window's end.
    clipped = values.clip(*np.quantile(known, [CLIPPED, 1 - CLIPPED], method="nearest"))
    clipped -= clipped[0]  # So that a constant is exactly 0.
    return values, [ndtri(middle_ranks), (clipped - clipped[at].mean()) / (clipped[at].std() or 1)]


def _metric_weights(labels: Integers, subjects: Integers) -> Floats:
    """What each trial counts in the subjects' mean balanced accuracy, scaled to a mean of 1."""
    counts = np.zeros((subjects.max() + 1, labels.max() + 1))
    np.add.at(counts, (subjects, labels), 1)
    weights: Floats = 1 / (counts[subjects, labels] * np.count_nonzero(counts, axis=1)[subjects])
    weights /= weights.mean()
    return weights


def _averaged_slopes(basis: Floats, labels: Integers, subjects: Integers, weights: Floats, penalties: Floats) -> Floats:
    """Basis x classes: the mean over the penalties, each weighed by its likelihood on held-out subjects."""
    classes, folds = np.eye(labels.max() + 1)[labels], subjects % INNER_FOLDS
    likelihoods = np.zeros((subjects.max() + 1, len(penalties)))
    for fold in np.unique(folds):
        held = folds == fold
        means, covariance = _mixed_model(basis[~held], classes[~held], subjects[~held])
        slopes = _slopes(means, covariance, penalties)
        scores = basis[held] @ slopes - np.einsum("cb,pbc->pc", means + means.mean(0), slopes)[:, None] / 2
        of_trials = (log_softmax(scores, axis=2) * classes[held]).sum(2) * weights[held]
        np.add.at(likelihoods, subjects[held], of_trials.T)
    # A subject's trials are not independent evidence, so the shares are averaged over a bootstrap of the subjects.
    draws = np.random.default_rng(0).exponential(size=(BOOTSTRAP_DRAWS, len(likelihoods)))
    shares = softmax(draws @ likelihoods, axis=1).mean(0)
    return np.tensordot(shares, _slopes(*_mixed_model(basis, classes, subjects), penalties), 1)


def _mixed_model(basis: Floats, classes: Floats, subjects: Integers) -> tuple[Floats, Floats]:
    """Each class's mean, and the covariance about it of a new subject's trial. `classes` is one-hot."""
    _, subjects, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    averaging = csr_array((1 / sizes[subjects], (subjects, np.arange(len(subjects)))))

    # Generalised least squares. Taking most of a subject's mean away leaves mainly contrasts within subjects.
    taken = 1 - (1 + OFFSET_VARIANCE * sizes[:, None]) ** -0.5
    design, response = (values - (taken * (averaging @ values))[subjects] for values in (classes, basis))
    means = np.linalg.pinv(design) @ response

    residuals = basis - classes @ means
    offsets = averaging @ residuals
    residuals -= offsets[subjects]
    within = residuals.T @ residuals / max(1, len(basis) - len(sizes))
    between = (offsets.T @ offsets + PRIOR_SUBJECTS * OFFSET_VARIANCE * within) / (len(sizes) + PRIOR_SUBJECTS)
    return means, within + between


def _slopes(means: Floats, covariance: Floats, penalties: Floats) -> Floats:
    """Penalties x basis x classes."""
    effects = (means - means.mean(0)).T
    return np.stack([solve(covariance + np.diag(penalty), effects, assume_a="pos") for penalty in penalties])
