"""A lab's vibrations and captions as a task."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of
from hbench._util.progress import with_progress
from hbench.core.inputs import Signal
from hbench.core.manifest import Fold, Track
from hbench.core.task import Media, MediaFile
from hbench.formats.audio import MAX_RATE, decode_audio, encode_wav
from hbench.formats.numbers import numbers_of
from hbench.kinds.reading.dataset import Dataset, Remarks, digest_of_named, readable
from hbench.kinds.reading.embedded import path_of
from hbench.kinds.reading.lab_split import without_skipped
from hbench.kinds.reading.labels import WHERE, natural_order, one_spelling, with_gaps_empty
from hbench.kinds.reading.rows import note_unused, places_of, require_one, with_files_found
from hbench.kinds.reading.source import Source
from hbench.kinds.reading.splitting import Copies, draw_folds, with_groups
from hbench.kinds.retrieval.in_batch import IN_BATCH
from hbench.kinds.retrieval.key import with_documents
from hbench.kinds.retrieval.own import traces
from hbench.kinds.retrieval.own.captions import one_caption_each
from hbench.kinds.retrieval.own.spec import RetrievalSpec
from hbench.kinds.retrieval.text_to_vibration import TEXT_TO_VIBRATION

REQUIRED, OPTIONAL = ("file", "text"), ("group", "category", "rater", "rate", "split")
MAX_CATEGORIES = 50
ALL = "all"


def files(spec: RetrievalSpec, root: Path) -> list[Path]:
    return Source(spec, root, REQUIRED, OPTIONAL).files()


def read(spec: RetrievalSpec, root: Path) -> Dataset:
    source = Source(spec, root, REQUIRED, OPTIONAL)
    notes: list[str] = []
    rows, root = source.rows(notes), source.root
    note_unused(rows, [*REQUIRED, *OPTIONAL], notes)
    rows = with_files_found(one_caption_each(without_skipped(spec, rows, notes), notes), "file", root)
    rows = with_gaps_empty(rows, ["category", "rater", "rate"], notes)
    rows = _with_categories(one_spelling(with_groups(spec, rows, notes), ["rater"], notes), notes)
    if "rater" in rows.columns:
        crossing = rows.filter(pl.col("group").n_unique().over("rater") > 1)["rater"].drop_nulls().unique().sort()
        if len(crossing):
            notes.append(f"Raters in several groups, whose wording a model can learn: {some_of(crossing)}.")
    recordings = _Recordings(spec, root, rows)
    key = rows.select(pl.col("^(group|category|text|rater)$"), id="file", signal="file").unique()
    categories = sorted(set(rows["category"]) - {ALL}, key=natural_order)
    members = {ALL: pl.lit(True)} | {name: pl.col("category") == name for name in categories}

    def check(remarks: Remarks) -> list[Fold]:
        return draw_folds(spec, rows, recordings.copies, members, remarks)

    tracks = [Track(name=name, unit="signal") for name in (ALL, *categories)]
    return Dataset(with_documents(key), tracks, recordings.media, check, notes)


def _with_categories(rows: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """A caption without one is in the track `all` alone."""
    if "category" not in rows.columns:
        return rows.with_columns(category=pl.lit(ALL))
    category = pl.col("category")
    rows = one_spelling(rows, ["category"], notes)
    rows = rows.with_columns(category=pl.when(category.str.to_lowercase() != ALL).then(category).otherwise(pl.lit(ALL)))
    if (count := rows["category"].n_unique()) > MAX_CATEGORIES:
        raise HbenchError(f"`category` has {count:,} values. Each is a track, so the limit is {MAX_CATEGORIES}.")
    is_derived = category.str.to_lowercase().is_in([IN_BATCH, TEXT_TO_VIBRATION])
    for faulty, problem in (
        (category.str.contains("@") | is_derived, "is a name that hbench keeps for itself. Rename it"),
        ((category != ALL) & (pl.col("file").n_unique().over(category) < 2), "has one signal. A track needs two"),
    ):
        for name, where in rows.filter(faulty)["category", WHERE].rows()[:1]:
            raise HbenchError(f"The category {name!r} in {where} {problem}.")
    return rows


class _Recordings:
    """Audio is frozen as it is, and a trace as a WAV file of its one vibration."""

    def __init__(self, spec: RetrievalSpec, root: Path, rows: pl.DataFrame) -> None:
        self.axes, self.places = spec.axes, places_of(rows)
        self.paths = {name: path_of(root, name) for name in self.places}
        traced = [name for name in self.places if Path(name).suffix.lower() in traces.SUFFIXES]
        stated: dict[str, float] = {}
        if "rate" in rows.columns and len(rated := rows.drop_nulls("rate")):
            rated = rated.with_columns(rate=numbers_of(rated, ["rate"], root / spec.table)[:, 0])
            require_one(rated, "rate", ". Give it one.")
            stated = dict(rated["file", "rate"].rows())
        self.rates = {name: round(stated.get(name, spec.rate or 0)) for name in traced}
        if unrated := [self.places[name] for name, rate in self.rates.items() if not 1 <= rate <= MAX_RATE]:
            raise HbenchError(
                f"A trace needs its rate in hertz, from 1 to {MAX_RATE:,}: {some_of(unrated, 3)}. State `rate` in "
                "task.toml, or in a column of the table."
            )

    def decoded(self, name: str) -> tuple[NDArray[np.float32], int]:
        if rate := self.rates.get(name):
            return traces.read_trace(self.paths[name], self.places[name], rate, self.axes), rate
        return decode_audio(self.paths[name].read_bytes(), self.places[name])

    def copies(self) -> Copies:
        from hbench.kinds.retrieval.duplicates import find_copies

        def signal(name: str) -> Signal:
            checked = Signal.of(*self.decoded(name))
            return Signal(lambda: self.decoded(name)[0], checked.rate, checked.digest)

        return find_copies(dict(readable(with_progress(list(self.places), "Checking signals"), signal)))

    def media(self) -> Media:
        def frozen(name: str) -> MediaFile:
            samples, rate = self.decoded(name)
            if name in self.rates:
                return MediaFile(name, encode_wav(samples, rate), ".wav", rate)
            return MediaFile(name, self.paths[name].read_bytes(), Path(name).suffix.lower(), rate)

        digest = digest_of_named(self.paths, self.rates, self.axes)
        return Media(digest, map(frozen, self.places))
