"""The order in time of a table's trials, which its task.toml states."""

from pathlib import Path

import polars as pl

from hbench._util.errors import HbenchError
from hbench.formats.numbers import numbers_of
from hbench.kinds.eeg.own.spec import EegSpec
from hbench.kinds.eeg.own.trials import SOURCE
from hbench.kinds.reading.labels import WHERE, require_filled

TIME = "__time__"
"""The column that numbers the trials' times. Windows of one trial may share a number."""


def times_of(rows: pl.DataFrame, columns: list[str], path: Path) -> pl.Series:
    require_filled(rows, columns)
    numbers = pl.DataFrame(numbers_of(rows, columns, path), orient="row")
    return numbers.select(pl.struct(pl.all()).rank("dense").alias(TIME)).to_series()


def in_stated_order(spec: EegSpec, labels: pl.DataFrame) -> pl.DataFrame:
    """The subjects stay in their order, and so do rows of one time."""
    if TIME not in labels.columns:
        return labels
    if len(torn := labels.filter(pl.col("ps").n_unique().over("subject", TIME) > 1).sort("subject", TIME, "ps")):
        first = torn.filter(subject=torn["subject"][0], **{TIME: torn[TIME][0]})
        raise HbenchError(
            f"{first[WHERE][0]} and {first[WHERE][-1]} have the same {' and '.join(spec.time_columns)}, and other "
            "stimuli. Add to `order` the column that tells which came first, such as the session's number."
        )
    return labels.sort(pl.min(SOURCE).over("subject"), TIME, SOURCE).drop(TIME)
