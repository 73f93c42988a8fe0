"""Inputs that hold a label or the order of the trials, told by their values alone.

A strong response can part the classes without error, so that alone is only suspicious. A code, a counter, or a
measurement from which the classes were cut is proof.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from math import lgamma, log
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

Values = NDArray[Any]
Rows = NDArray[np.intp]

CHANCE = 1e-4
"""In a small study, noise can part the classes. A pattern counts if it is this unlikely among all the inputs."""
TIED = 0.25
"""The share of trials that may lie on a threshold, as where a median split breaks ties."""
SLIPS = 0.1
"""A code may make this share of the errors of always guessing the commonest class."""
TRIALS_PER_LEVEL = 4
LEVELS_PER_CLASS = 4
"""Counts of a strong response have more."""
CUT = 0.8
"""The most that a class's nearer quartile lies from the other class, in interquartile ranges. A bell has over 1."""
FEWEST_FOR_A_CUT = 100
SPARED_ONE_IN = 10
"""One subject in so many may break a pattern, as a typing error would."""
GLANCE = 200
FEWEST = 8
"""Of samples. With fewer, a measurement could repeat by chance."""
STILL = 0.9


class Evidence(NamedTuple):
    text: str
    """The end of a sentence on the input."""
    is_proof: bool = True


class Screen:
    """Keeps what the checks need of each subject that passes by."""

    def __init__(self) -> None:
        self._features: list[Values] = []
        self._probes: list[tuple[Values, NDArray[np.bool_]]] = []
        self._count = 0

    def watch(self, subjects: Iterable[tuple[str, Values]]) -> Iterator[tuple[str, Values]]:
        for subject, trials in subjects:
            self._count = trials.shape[1]
            if trials.ndim == 2:
                self._features.append(trials)
            else:
                self._probes.append(_probe(trials))
            yield subject, trials

    def found(self, labels: pl.DataFrame) -> dict[int, Evidence]:
        """`labels` has a row for each trial that was watched, in that order."""
        if self._features:
            return in_features(np.concatenate(self._features), labels)
        return _in_channels(self._probes, labels)

    def names(self, details: Mapping[str, Any]) -> list[str]:
        return details.get("ch_names") or [f"X[:, {column}]" for column in range(self._count)]


def by_subject(labels: pl.DataFrame) -> list[Rows]:
    rows = labels.select("subject").with_row_index().group_by("subject", maintain_order=True).agg("index")
    return [np.array(own, np.intp) for own in rows["index"].to_list()]


def in_features(values: Values, labels: pl.DataFrame) -> dict[int, Evidence]:
    """The evidence against each column that has any. A row of `labels` is a trial, in time order within a subject."""
    needed, gaps = log(values.shape[1] / CHANCE), np.isnan(values)
    if not gaps.any():
        return _in_complete(values, labels, needed)
    alike = defaultdict(list)
    for column in np.flatnonzero(~gaps.all(axis=0)).tolist():
        alike[gaps[:, column].tobytes()].append(column)
    found: dict[int, Evidence] = {}
    for columns in alike.values():
        present = ~gaps[:, columns[0]]
        among = _in_complete(values[:, columns][present], labels.filter(present), needed)
        found |= {columns[at]: why for at, why in among.items()}
        if not present.all() and (coded := _codes(present[:, None], labels, needed)):
            found |= dict.fromkeys(columns, Evidence(f"{coded[0].text}, by being missing or not"))
    return found


def _in_complete(values: Values, labels: pl.DataFrame, needed: float) -> dict[int, Evidence]:
    return _separations(values, labels, needed) | _counters(values, labels, needed) | _codes(values, labels, needed)


def _separations(values: Values, labels: pl.DataFrame, needed: float) -> dict[int, Evidence]:
    subjects = by_subject(labels)
    found: dict[int, Evidence] = {}
    for label, names, classes in _labels(labels):
        for scope, groups in (("over all subjects", [np.arange(len(values))]), ("within subjects", subjects)):
            for code, name in enumerate(names):
                members = classes == code
                evidence = _parted(values, members, groups)
                if len(groups) == 1 and not any(_is_mixed(members[own]) for own in subjects):
                    # Where each subject has one class, the subjects are the independent cases.
                    inside = sum(bool(members[own[0]]) for own in subjects)
                    evidence = np.minimum(evidence, _surprise(inside, len(subjects) - inside))
                for column in np.flatnonzero(evidence > needed + log(len(names))).tolist():
                    text = f"{scope}, it sets {name!r} apart; {_example(values[:, column], members, groups, labels)}"
                    if _was_cut(values[:, column], classes, code, groups):
                        found[column] = Evidence(f"gives `{label}` away, as if that were cut from it: {text}")
                    found.setdefault(column, Evidence(f"tells `{label}` without error: {text}", is_proof=False))
    return found


def _was_cut(column: Values, classes: Rows, code: int, groups: list[Rows]) -> bool:
    """Whether a class and the next are dense up to their border. Those of a response thin out towards each other."""
    step = np.diff(np.unique(column.astype(float))).min()
    column = column + step * np.random.RandomState(0).rand(len(column))  # A rating of 4 fills the room up to 5.
    ratios, trials = [], 0
    for rows, sign in product(groups, (1, -1)):
        values, labels = sign * column[rows], classes[rows]
        if len(own := values[labels == code]) < TRIALS_PER_LEVEL:
            continue
        beyond = (values > np.median(own)) & (labels != code)
        following = labels[np.where(beyond, values, np.inf).argmin()]
        if len(above := values[beyond & (labels == following)]) >= TRIALS_PER_LEVEL:
            quartiles = [np.quantile(away, [0.25, 0.75]) for away in (above.min() - own, above - own.max())]
            ratios.append([near / (far - near) for near, far in quartiles])
            trials += len(own) + len(above)
    return trials >= FEWEST_FOR_A_CUT and bool(np.quantile(ratios, 0.5, axis=0, method="lower").max() < CUT)


def _probe(trials: Values) -> tuple[Values, NDArray[np.bool_]]:
    """Of one subject's waveforms: each channel where trials differ most, then its peak; and whether it steps."""
    highest, lowest = trials.max(axis=0).astype(float), trials.min(axis=0)
    values = trials[:, np.arange(trials.shape[1]), (highest - lowest).argmax(axis=1)]
    both = np.c_[values, np.maximum(trials.max(axis=2), -trials.min(axis=2))]
    if trials.shape[2] < FEWEST:
        return both, np.zeros(trials.shape[1], bool)
    still = (trials[..., 1:] == trials[..., :-1]).mean(axis=(0, 2))
    return both, (still >= STILL - 1 / trials.shape[2]) & (values != values[0]).any(axis=0)


def _in_channels(probes: list[tuple[Values, NDArray[np.bool_]]], labels: pl.DataFrame) -> dict[int, Evidence]:
    """`labels` is in the order of the probes. Only a channel that moves in steps can hold a rating."""
    values, stepped = np.concatenate([both for both, _ in probes]), np.sum([steps for _, steps in probes], axis=0)
    needed, found = log(values.shape[1] / CHANCE), {}
    for channel in np.flatnonzero(2 * stepped > len(probes)).tolist():
        text = f"moves in steps in {stepped[channel]} of {len(probes)} subjects, as a trigger does"
        parted = _separations(values[:, channel :: len(stepped)], labels, needed).values()
        found[channel] = next((Evidence(f"{text}, and {why.text}") for why in parted), Evidence(text, is_proof=False))
    return found | {column % len(stepped): why for column, why in _codes(values, labels, needed).items()}


def described(found: Mapping[int, Evidence], names: list[str]) -> Iterator[str]:
    return (f"`{names[column]}` {found[column].text}" for column in sorted(found))


def _labels(labels: pl.DataFrame) -> Iterator[tuple[str, list[str], Rows]]:
    for label in ("ps", "sr"):
        if label in labels.columns:
            names, classes = np.unique(labels[label].to_numpy().astype(str), return_inverse=True)
            yield label, names.tolist(), classes


def _is_mixed(classes: Values) -> bool:
    return bool((classes != classes[0]).any())


def _orders(counts: Values) -> float:
    """The logarithm of the number of ways to arrange so many trials of each class."""
    return lgamma(counts.sum() + 1) - sum(lgamma(count + 1) for count in counts.tolist())


def _surprise(inside: int, outside: int) -> float:
    """Minus the logarithm of the chance that noise puts `inside` trials side by side."""
    return max(0.0, _orders(np.array([inside, outside])) - log(outside + 1))


def _parted(values: Values, members: NDArray[np.bool_], groups: list[Rows]) -> Values:
    """For each column, the surprise that no other trial lies among the members' values, in nearly every group."""
    groups = [rows for rows in groups if _is_mixed(members[rows])]
    evidence = np.zeros(values.shape[1])
    spare = np.full(values.shape[1], len(groups) // SPARED_ONE_IN)
    for rows in groups:
        if not len(live := np.flatnonzero(spare >= 0)):
            break
        own, others = values[np.ix_(rows[members[rows]], live)], rows[~members[rows]]
        low, high = own.min(axis=0), own.max(axis=0)
        first = values[np.ix_(others[:GLANCE], live)]
        spare[live] -= 1
        for at in np.flatnonzero(~((first > low) & (first < high)).any(axis=0)):
            rest = values[others, live[at]]
            tied = rest[(rest == low[at]) | (rest == high[at])]
            ties = int(np.isin(own[:, at], tied).sum())
            if ties + len(tied) <= TIED * len(rows) and not ((rest > low[at]) & (rest < high[at])).any():
                spare[live[at]] += 1
                evidence[live[at]] += _surprise(len(own) - ties, len(rest) - len(tied))
    return np.where(spare >= 0, evidence, 0)


def _example(column: Values, members: NDArray[np.bool_], groups: list[Rows], labels: pl.DataFrame) -> str:
    def among(rows: Rows) -> int:
        own, rest = column[rows[members[rows]]], column[rows[~members[rows]]]
        return int(((rest > own.min()) & (rest < own.max())).sum())

    rows = min((rows for rows in groups if _is_mixed(members[rows])), key=among)
    own, rest = column[rows[members[rows]]], column[rows[~members[rows]]]
    where = f"in {labels['subject'][int(rows[0])]} " if len(groups) > 1 else ""
    return f"{where}that class has {own.min():g} to {own.max():g}, and the rest {rest.min():g} to {rest.max():g}"


def _levels(column: Values, classes: int) -> Rows | None:
    """Each trial's level, where values repeat or gather in tight clusters, as a logged setting does."""
    distinct, levels = np.unique(column.astype(float), return_inverse=True)
    gaps = np.diff(distinct)
    wide = gaps > gaps.sum() / 20
    if len(distinct) <= min(len(column) / TRIALS_PER_LEVEL, classes * LEVELS_PER_CLASS):
        return levels
    if gaps[~wide].sum() < gaps.sum() / 4 and wide.sum() < min(classes, len(column) / TRIALS_PER_LEVEL):
        return np.r_[0, wide.cumsum()][levels]  # type: ignore[no-any-return]
    return None


def _codes(values: Values, labels: pl.DataFrame, needed: float) -> dict[int, Evidence]:
    """Columns whose few levels each stand for one class, in any order. One level for each class may have slips."""
    subjects = by_subject(labels)
    found: dict[int, Evidence] = {}
    for label, names, classes in _labels(labels):
        varies = any(_is_mixed(classes[rows]) for rows in subjects)
        for scope, groups in (("over all subjects", [np.arange(len(values))]), ("within subjects", subjects)):
            groups = [rows for rows in groups if _is_mixed(classes[rows])]
            allowed = SLIPS * sum(len(rows) - np.bincount(classes[rows]).max() for rows in groups)
            trials = sum(map(len, groups))
            for column in range(values.shape[1]):
                errors, evidence, most = _decoded(values[:, column], classes, groups, allowed)
                # The label under another name needs less proof.
                renamed = len(groups) == 1 and not errors and most == len(names) and evidence > needed - log(10)
                if errors <= allowed * (most <= len(names)) and (renamed or (varies and evidence > needed)):
                    text = f"gives `{label}` away: {scope}, its {most} levels name the class of {trials - errors:,} of"
                    found.setdefault(column, Evidence(f"{text} {trials:,} trials"))
    return found


def _decoded(column: Values, classes: Rows, groups: list[Rows], allowed: float) -> tuple[int, float, int]:
    """The errors of reading the class from the level, the surprise of that, and the most levels in a group."""
    errors, evidence, most = 0, 0.0, 0
    for rows in groups:
        totals = np.bincount(classes[rows])
        if (levels := _levels(column[rows], len(totals))) is None:
            errors += len(rows) - totals.max()
        else:
            counts = np.zeros((levels.max() + 1, len(totals)), int)
            np.add.at(counts, (levels, classes[rows]), 1)
            errors += len(rows) - counts.max(axis=1).sum()
            if errors <= allowed:
                evidence += _orders(totals) - sum(map(_orders, counts)) - len(counts) * log(len(totals))
                most = max(most, len(counts))
        if errors > allowed:
            break
    return int(errors), evidence, most


def _counters(values: Values, labels: pl.DataFrame, needed: float) -> dict[int, Evidence]:
    subjects, rising = by_subject(labels), np.ones(values.shape[1], bool)
    for rows in subjects:
        steps = np.diff(values[rows].astype(float), axis=0)
        rising &= (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
    if sum(lgamma(len(rows) + 1) - log(2) for rows in subjects) <= needed:
        return {}
    text = "gives the order of the trials away: it rises, or falls, with every trial of every subject"
    return dict.fromkeys(np.flatnonzero(rising).tolist(), Evidence(text))
