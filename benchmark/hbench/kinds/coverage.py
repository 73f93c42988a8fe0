"""Predictions must cover a track exactly: every id, once, for every seed."""

import polars as pl

from hbench._util.errors import HbenchError, some_of


def check_coverage(expected: pl.DataFrame, given: pl.DataFrame, where: str) -> None:
    """`expected` has `id` and `fold`; `given` has `seed` and `id`, and should have each pair once."""
    unknown = given.join(expected, on="id", how="anti")["id"].unique().sort()
    if len(unknown):
        raise HbenchError(f"{where} has unknown ids: {some_of(unknown)}. Predict the task's own test items.")
    repeated = given.filter(given.select("seed", "id").is_duplicated())["id"].unique().sort()
    if len(repeated):
        raise HbenchError(f"{where} has repeated ids: {some_of(repeated)}. Give each one once.")
    for (seed,), rows in given.partition_by("seed", as_dict=True).items():
        missing = expected.join(rows, on="id", how="anti")
        if not missing.is_empty():
            covered = expected.join(rows, on="id", how="semi")["fold"]
            folds = sorted(set(missing["fold"]) - set(covered))
            what = f"whole folds ({some_of(folds)})" if folds else f"items ({some_of(missing['id'].sort())})"
            raise HbenchError(f"{where} is missing {what} for seed {seed}. A result needs every test item.")
