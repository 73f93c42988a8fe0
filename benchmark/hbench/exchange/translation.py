"""Answers made elsewhere, as the evaluator's own predictions. Messages use the ids that the user wrote."""

from collections.abc import Sequence

import polars as pl

from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench._util.shuffling import shuffled
from hbench.core.manifest import Manifest, Track
from hbench.data.store import AnswerKey
from hbench.exchange.aliases import galleries, tested_items
from hbench.exchange.reading import check_filled, numbers, spelled
from hbench.formats.tables import ROW
from hbench.kinds import scoring
from hbench.kinds.coverage import check_coverage
from hbench.metrics.ranking import CUTOFF


def translate(key: AnswerKey, rows: pl.DataFrame, requested: Sequence[str] = ()) -> pl.DataFrame:
    """`rows` is what `read_answers` gives. Its ids are an export's, or the task's own."""
    manifest = key.manifest
    retrieval = manifest.kind == "retrieval"
    check_filled(rows, "query" if retrieval else "id")
    rows = rows.drop("id", strict=False).rename({"query": "id"}) if retrieval else _one_track_a_row(rows, manifest)
    rows = rows.with_columns(seed=_seeds(rows))
    items = tested_items(key)
    exported = bool(rows["id"].str.to_lowercase().is_in(items["alias"].implode()).any())
    items = items.with_columns(written="alias" if exported else "id")
    rows = rows.with_columns(spelled("id", items["written"]))
    offered = None
    if retrieval:
        offered = galleries(key, items["fold"].unique().to_list())
        offered = offered.select("fold", "track", own="document", document="alias" if exported else "document")
    parts = []
    for track, given in _by_track(rows, manifest, requested):
        given = _covering(key, track, given, items)
        answers = _classes(track, given) if offered is None else _rankings(track, given, offered)
        parts.append(answers.with_columns(track=pl.lit(track.name)))
    return pl.concat(parts)


def _one_track_a_row(rows: pl.DataFrame, manifest: Manifest) -> pl.DataFrame:
    if "prediction" in rows.columns or {"class", "score"} <= set(rows.columns):
        return rows
    wide = [name for track in manifest.tracks if (name := track.name.lower()) in rows.columns]
    if not wide:
        raise HbenchError(
            "Beside `id`, the table needs the column `prediction`; or `class` and `score`; or a column for each "
            f"track, such as `{manifest.tracks[0].name}`."
        )
    index = [name for name in (ROW, "id", "seed") if name in rows.columns]
    return rows.unpivot(wide, index=index, variable_name="track", value_name="prediction")


def _seeds(rows: pl.DataFrame) -> pl.Expr | pl.Series:
    if "seed" not in rows.columns:
        return pl.lit(0, pl.Int64)
    seeds = numbers(rows, "seed")
    found = seeds.unique().sort().to_list()
    if found != list(range(len(found))):
        raise HbenchError(f"The seeds are {some_of(f'{seed:g}' for seed in found)}. Number them from 0, with no gap.")
    return seeds.cast(pl.Int64)


def _by_track(rows: pl.DataFrame, manifest: Manifest, requested: Sequence[str]) -> list[tuple[Track, pl.DataFrame]]:
    tracks = {track.name: track for track in manifest.tracks}
    named: list[str] = []
    if "track" in rows.columns:
        check_filled(rows, "track")
        rows = rows.with_columns(spelled("track", tracks))
        named = rows["track"].unique(maintain_order=True).to_list()
    for name in (*requested, *named):
        if name not in tracks:
            raise unknown_name(f"{manifest.name} track for outside predictions called", name, tracks)
    if named:
        if absent := [name for name in requested if name not in named]:
            raise HbenchError(f"No row is of the track {absent[0]!r}. There are: {', '.join(named)}.")
        return [(tracks[name], rows.filter(track=name)) for name in dict.fromkeys(requested or named)]
    if not requested and manifest.kind != "retrieval" and len(tracks) > 1:
        raise HbenchError(f"Say which track this is, with a column `track` or with --track: {', '.join(tracks)}.")
    return [(tracks[name], rows) for name in dict.fromkeys(requested or list(tracks)[:1])]


def _covering(key: AnswerKey, track: Track, given: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """The rows of the track's items, with `fold` and the task's own id in `item`."""
    asked = items.join(scoring(key.manifest.kind).expected(key, track), on="id", how="semi")
    # An export does not say which tracks test an item, since that could give a label away.
    spare = items.join(asked, on="id", how="anti").select(id="written")
    given = given.join(spare, on="id", how="anti")
    if given.is_empty():
        raise HbenchError(f"No row is of an item that the track {track.name!r} tests. Predict every test item.")
    answered = given.select("seed", "id")
    one_row_each = key.manifest.kind != "retrieval" and "prediction" in given.columns
    check_coverage(
        asked.select("fold", id="written"), answered if one_row_each else answered.unique(), f"The track {track.name!r}"
    )
    return given.drop("fold", "item", strict=False).join(asked.select("fold", item="id", id="written"), on="id")


def _classes(track: Track, given: pl.DataFrame) -> pl.DataFrame:
    if "prediction" in given.columns:
        check_filled(given, "prediction")
        return given.select("seed", spelled("prediction", track.classes), id="item")
    check_filled(given, "class")
    given = given.with_columns(spelled("class", track.classes), score=numbers(given, "score"))
    if len(strangers := given.filter(~pl.col("class").is_in(track.classes))):
        raise unknown_name(f"{track.name} class", strangers["class"][0], track.classes)
    return _best(given.with_columns(own="class"), "class", 1).select("seed", id="item", prediction="own")


def _rankings(track: Track, given: pl.DataFrame, offered: pl.DataFrame) -> pl.DataFrame:
    if not {"score", "rank"} & set(given.columns):
        raise HbenchError("Beside `query` and `document`, the table needs the column `score` or `rank`.")
    check_filled(given, "document")
    scores = numbers(given, "score") if "score" in given.columns else -numbers(given, "rank")
    gallery = offered.filter(track=track.name).drop("track")
    # Rows that name no track may score the captions of all tracks at once.
    allowed = gallery if "track" in given.columns else offered
    given = given.select(ROW, "seed", "id", "item", "fold", spelled("document", offered["document"]), score=scores)
    if len(strangers := given.join(allowed, on=["fold", "document"], how="anti").sort(ROW)):
        raise HbenchError(
            f"Row {strangers[ROW][0]} ranks the unknown id {strangers['document'][0]}, which is not in the gallery "
            f"of its query's fold and track ({track.name}). Rank only that gallery."
        )
    best = _best(given.join(gallery, on=["fold", "document"]), "document", CUTOFF)
    depths = gallery.group_by("fold").agg(depth=pl.len().clip(upper_bound=CUTOFF))
    lists = given.select("seed", "id", "fold").unique().join(depths, on="fold")
    counted = lists.join(best.group_by("seed", "id").len(), on=["seed", "id"], how="left").fill_null(0)
    if len(short := counted.filter(pl.col("len") < pl.col("depth"))["id"].unique().sort()):
        raise HbenchError(
            f"The track {track.name!r} has too few documents for {some_of(short)}. Give each query at least its "
            f"best {CUTOFF} of that track."
        )
    return best.select("seed", query="item", rank="rank", document="own")


def _best(scored: pl.DataFrame, candidate: str, count: int) -> pl.DataFrame:
    """Of equal scores, the winner is the evaluator's: neither the file's order nor the labels have a say."""
    if len(repeated := scored.filter(scored.select("seed", "id", candidate).is_duplicated()).sort(ROW)):
        first = repeated.row(0, named=True)
        raise HbenchError(f"The {candidate} {first[candidate]} is repeated for {first['id']}. Give it once.")
    ties = pl.col("own").cast(pl.Enum(shuffled(scored["own"].unique(), "ties")))
    ordered = scored.sort(pl.col("score"), ties, descending=[True, False])
    return ordered.with_columns(rank=pl.int_range(1, pl.len() + 1).over("seed", "id")).filter(pl.col("rank") <= count)
