"""What could flatter a retrieval score: raters, captions or waveforms that cross a fold."""

from collections.abc import Iterator

from hbench.core.manifest import Finding
from hbench.core.task import AnswerKey
from hbench.data.folds import fold_names, side
from hbench.data.store import TaskData
from hbench.kinds.findings import NOT_CHECKED, copies_across_folds, fold_sizes, on_both_sides
from hbench.kinds.retrieval.duplicates import find_copies
from hbench.kinds.retrieval.signals import signals_of


def of_key(key: AnswerKey) -> Iterator[Finding]:
    table = key.table
    yield fold_sizes(table, "signal", "signal")
    for column in ("signal", "group", "rater"):
        if column in table.columns and table[column].count():
            yield on_both_sides(table, column)
    if "rater" in table.columns and (unsigned := table["rater"].null_count()):
        text = f"{unsigned:,} of {len(table):,} captions name no rater, who may be on both sides of a fold."
        yield Finding(topic=NOT_CHECKED, text=text)
    tested = seen = 0
    for fold in fold_names(table):
        gallery = set(side(table, fold, "test")["document"])
        tested += len(gallery)
        seen += len(gallery.intersection(side(table, fold, "train")["document"]))
    yield Finding(
        topic="captions",
        text=f"{seen / tested:.2%} of the galleries' {tested:,} captions were also written for a training signal.",
        figures={"seen in training": round(seen / tested, 6)},
    )


def of_media(frozen: TaskData) -> Iterator[Finding]:
    media, table = frozen.open_media(), frozen.key.table
    originals = dict(table.select("id", "signal").iter_rows())
    ids = [name for name in media.index["id"] if name in originals]
    copies = find_copies(dict(zip(ids, signals_of(media, ids), strict=True)))
    undeclared = [copy for copy in copies if originals[copy[0]] != originals[copy[1]]]
    yield from copies_across_folds(table, undeclared, "signal", "rescaled, inverted, shifted, reversed or resampled")
