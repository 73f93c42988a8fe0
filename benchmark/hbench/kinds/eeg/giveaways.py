"""Inputs that hold a label or the order of the trials, told by their values alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from math import lgamma, log
from typing import Any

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
SPARED_ONE_IN = 10
"""One subject in so many may break a pattern, as a typing error would."""
GLANCE = 200
FEWEST = 8
"""Of trials or samples. With fewer, a measurement could repeat by chance."""
STILL = 0.9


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

    def found(self, labels: pl.DataFrame) -> dict[int, str]:
        """`labels` has a row for each trial that was watched, in that order."""
        if self._features:
            return in_features(np.concatenate(self._features), labels)
        return _in_channels(self._probes, labels)

    def names(self, details: Mapping[str, Any]) -> list[str]:
        return details.get("ch_names") or [f"X[:, {column}]" for column in range(self._count)]


def by_subject(labels: pl.DataFrame) -> list[Rows]:
    rows = labels.select("subject").with_row_index().group_by("subject", maintain_order=True).agg("index")
    return [np.array(own, np.intp) for own in rows["index"].to_list()]


def in_features(values: Values, labels: pl.DataFrame) -> dict[int, str]:
    """The evidence against each column that has any. A row of `labels` is a trial, in time order within a subject."""
    needed, gaps = log(values.shape[1] / CHANCE), np.isnan(values)
    if not gaps.any():
        return _in_complete(values, labels, needed)
    alike = defaultdict(list)
    for column in np.flatnonzero(~gaps.all(axis=0)).tolist():
        alike[gaps[:, column].tobytes()].append(column)
    found: dict[int, str] = {}
    for columns in alike.values():
        present = ~gaps[:, columns[0]]
        among = _in_complete(values[:, columns][present], labels.filter(present), needed)
        found |= {columns[at]: why for at, why in among.items()}
        if not present.all() and (coded := _codes(present[:, None], labels, needed)):
            found |= dict.fromkeys(columns, f"{coded[0]}, by being missing or not")
    return found


def _in_complete(values: Values, labels: pl.DataFrame, needed: float) -> dict[int, str]:
    subjects = by_subject(labels)
    found: dict[int, str] = {}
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
                    if column not in found:
                        example = _example(values[:, column], members, groups, labels)
                        found[column] = f"gives `{label}` away: {scope}, it sets {name!r} apart; {example}"
    return _counters(values, subjects, needed) | _codes(values, labels, needed) | found


def _probe(trials: Values) -> tuple[Values, NDArray[np.bool_]]:
    """Of one subject's waveforms: each channel at the time when its trials differ most, and whether it is in steps."""
    moments = (trials.max(axis=0).astype(float) - trials.min(axis=0)).argmax(axis=1)
    values = trials[:, np.arange(trials.shape[1]), moments]
    if trials.shape[2] < FEWEST:
        return values, np.zeros(trials.shape[1], bool)
    still = (trials[..., 1:] == trials[..., :-1]).mean(axis=(0, 2))
    return values, (still >= STILL - 1 / trials.shape[2]) & (values != values[0]).any(axis=0)


def _in_channels(probes: list[tuple[Values, NDArray[np.bool_]]], labels: pl.DataFrame) -> dict[int, str]:
    """`labels` is in the order of the probes. A strong response may part the classes, so only codes count."""
    stepped = np.sum([steps for _, steps in probes], axis=0)
    triggers = {
        channel: f"moves in steps in {stepped[channel]} of {len(probes)} subjects, as a trigger does and no EEG"
        for channel in np.flatnonzero(2 * stepped > len(probes)).tolist()
    }
    return triggers | _codes(np.concatenate([values for values, _ in probes]), labels, log(len(stepped) / CHANCE))


def described(found: Mapping[int, str], names: list[str]) -> Iterator[str]:
    return (f"`{names[column]}` {found[column]}" for column in sorted(found))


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


def _levels(column: Values) -> Rows | None:
    """Each trial's level, where values repeat or gather in tight clusters, as a logged setting does."""
    distinct, levels = np.unique(column.astype(float), return_inverse=True)
    gaps = np.diff(distinct)
    wide = gaps > gaps.sum() / 20
    if len(distinct) * TRIALS_PER_LEVEL <= len(column):
        return levels
    if gaps[~wide].sum() < gaps.sum() / 4 and (wide.sum() + 1) * TRIALS_PER_LEVEL <= len(column):
        return np.r_[0, wide.cumsum()][levels]  # type: ignore[no-any-return]
    return None


def _codes(values: Values, labels: pl.DataFrame, needed: float) -> dict[int, str]:
    """Columns whose few levels each stand for one class, in any order and with a few slips."""
    subjects = by_subject(labels)
    found: dict[int, str] = {}
    for label, names, classes in _labels(labels):
        varies = any(_is_mixed(classes[rows]) for rows in subjects)
        for scope, groups in (("over all subjects", [np.arange(len(values))]), ("within subjects", subjects)):
            groups = [rows for rows in groups if _is_mixed(classes[rows])]
            allowed = SLIPS * sum(len(rows) - np.bincount(classes[rows]).max() for rows in groups)
            trials = sum(map(len, groups))
            for column in range(values.shape[1]):
                errors, evidence, most = _decoded(values[:, column], classes, groups, allowed)
                # The label under another name needs no more proof.
                renamed = len(groups) == 1 and not errors and most == len(names) and trials >= FEWEST
                if errors <= allowed and (renamed or (varies and evidence > needed)):
                    text = f"gives `{label}` away: {scope}, its {most} levels name the class of {trials - errors:,} of"
                    found.setdefault(column, f"{text} {trials:,} trials")
    return found


def _decoded(column: Values, classes: Rows, groups: list[Rows], allowed: float) -> tuple[int, float, int]:
    """The errors of reading the class from the level, the surprise of that, and the most levels in a group."""
    errors, evidence, most = 0, 0.0, 0
    for rows in groups:
        totals = np.bincount(classes[rows])
        if (levels := _levels(column[rows])) is None:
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


def _counters(values: Values, subjects: list[Rows], needed: float) -> dict[int, str]:
    rising = np.ones(values.shape[1], bool)
    for rows in subjects:
        steps = np.diff(values[rows].astype(float), axis=0)
        rising &= (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
    if sum(lgamma(len(rows) + 1) - log(2) for rows in subjects) <= needed:
        return {}
    text = "gives the order of the trials away: it rises, or falls, with every trial of every subject"
    return dict.fromkeys(np.flatnonzero(rising).tolist(), text)
