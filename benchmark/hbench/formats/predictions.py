"""The predictions file of a run or a submission: gzipped CSV, read with a bound on its size."""

import gzip
import zlib
from pathlib import Path

import polars as pl

from hbench._util.errors import HbenchError
from hbench._util.files import write_atomically

MAX_UNPACKED_BYTES = 1_000_000_000
NUMERIC = {"seed": pl.Int64, "rank": pl.Int64, "margin": pl.Float32}
PROBABILITY = "p_"
"""Before a class's name, the column of its probabilities."""
PROBABILITIES = pl.selectors.starts_with(PROBABILITY)


def write_predictions(path: Path, predictions: pl.DataFrame) -> None:
    """Equal predictions give equal bytes."""
    leading = [name for name in ("seed", "track", "query", "id", "rank") if name in predictions.columns]
    ordered = predictions.select(*leading, pl.exclude(leading)).sort(leading)
    write_atomically(path, gzip.compress(ordered.write_csv().encode(), compresslevel=6, mtime=0))


def read_predictions(path: Path, max_unpacked_bytes: int = MAX_UNPACKED_BYTES) -> pl.DataFrame:
    try:
        with gzip.open(path) as file:
            content = bytearray()
            while len(content) <= max_unpacked_bytes and (block := file.read(1 << 20)):
                content += block
        if len(content) > max_unpacked_bytes:
            raise HbenchError(f"{path} unpacks to more than {max_unpacked_bytes / 1e6:g} MB, which is the limit.")
        # Polars would unpack a second layer by itself, past the limit.
        if not content.startswith(b"seed,"):
            raise HbenchError(f"{path} does not begin with the header of a predictions file. Make it again.")
        table = pl.read_csv(bytes(content), infer_schema=False)
        table = table.cast({PROBABILITIES: pl.Float64})
        return table.cast({name: kind for name, kind in NUMERIC.items() if name in table.columns})
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError) as error:
        reason = str(error).partition("\n")[0]
        raise HbenchError(f"{path} is missing or damaged ({reason}). Make it again.") from None
