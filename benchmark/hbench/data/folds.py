"""Folds over groups. The key has a column `fold_N` for each fold, which says train, validation or test."""

from collections.abc import Mapping, Sequence

import polars as pl

from hbench._util.errors import HbenchError
from hbench._util.shuffling import shuffled
from hbench.core.manifest import Fold

VALIDATION_SHARE = 0.1


def balanced_folds(sizes: Mapping[str, int], together: Sequence[Sequence[str]] = (), count: int = 5) -> list[Fold]:
    """Test folds of like size that hold each group once. Groups listed `together` never part."""
    blocks = linked_blocks(list(sizes), together)
    if len(blocks) < max(count, 3):
        raise HbenchError(
            f"{count} folds with a validation set need at least {max(count, 3)} independent groups, and there "
            f"are {len(blocks)}. Add groups, or ask for fewer folds."
        )
    weight = {name: sum(sizes[group] for group in block) for name, block in blocks.items()}
    tests: list[list[str]] = [[] for _ in range(count)]
    loads = [0] * count
    for name in sorted(shuffled(blocks, "folds"), key=weight.__getitem__, reverse=True):
        lightest = loads.index(min(loads))
        tests[lightest].append(name)
        loads[lightest] += weight[name]

    def groups(names: list[str]) -> list[str]:
        return sorted(group for name in names for group in blocks[name])

    wanted = VALIDATION_SHARE * sum(loads)
    return [
        Fold(test=groups(test), validation=groups(_validation(weight, set(test), wanted, index)))
        for index, test in enumerate(tests)
    ]


def validation_groups(sizes: Mapping[str, int], together: Sequence[Sequence[str]]) -> list[str]:
    """About a tenth of some training groups."""
    blocks = linked_blocks(list(sizes), together)
    if len(blocks) < 2:
        raise HbenchError(
            "The training split has one group, and none to validate on. Add groups, or a validation split."
        )
    weight = {name: sum(sizes[group] for group in block) for name, block in blocks.items()}
    chosen = _validation(weight, set(), VALIDATION_SHARE * sum(weight.values()), 0)
    return sorted(group for name in chosen for group in blocks[name])


def linked_blocks(names: Sequence[str], links: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    """The connected sets of names, each under its smallest member."""
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(names)
    for link in links:
        for other in link[1:]:
            sets.merge(link[0], other)
    return {min(block): sorted(block) for block in sets.subsets()}


def _validation(weight: Mapping[str, int], test: set[str], wanted: float, fold: int) -> list[str]:
    candidates = shuffled(weight.keys() - test, "validation", fold)
    chosen: list[str] = []
    total = 0
    for name in candidates[1:]:  # One block is always left to train on.
        if total + weight[name] < 1.25 * wanted and total < 0.9 * wanted:
            chosen.append(name)
            total += weight[name]
    return chosen or [min(candidates, key=weight.__getitem__)]


def with_folds(key: pl.DataFrame, folds: Sequence[Fold]) -> pl.DataFrame:
    """The key with a column for each fold, which gives every row the role of its `group`."""
    return key.with_columns(
        pl.col("group")
        .replace_strict(
            dict.fromkeys(fold.test, "test") | dict.fromkeys(fold.validation, "validation"), default="train"
        )
        .alias(f"fold_{index}")
        for index, fold in enumerate(folds)
    )


def fold_names(key: pl.DataFrame) -> list[str]:
    """The key's columns that describe folds: `fold_0`, `fold_1` and so on."""
    return [column for column in key.columns if column.startswith("fold_")]


def side(key: pl.DataFrame, fold: str, role: str) -> pl.DataFrame:
    """The key's rows whose role in this fold is "train", "validation" or "test"."""
    return key.filter(pl.col(fold) == role)
