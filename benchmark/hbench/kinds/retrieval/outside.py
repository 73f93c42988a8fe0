"""Rankings made elsewhere, from a table or a TREC run."""

import re
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.core.task import AnswerKey
from hbench.data.media_table import STORED_ORDER
from hbench.formats.tables import COLUMNAR, MAX_BYTES, ROW, SPREADSHEETS, read_table, read_text
from hbench.kinds.outside.aliases import aliased
from hbench.kinds.outside.translator import Translator, check_filled, in_order, numbers, spelled
from hbench.kinds.protocol import Protocol
from hbench.kinds.retrieval.key import ALL
from hbench.kinds.retrieval.protocol import RetrievalProtocol, VibrationToText
from hbench.metrics.ranking import CUTOFF

TABLES = (".csv", ".jsonl", ".ndjson", *SPREADSHEETS, *COLUMNAR)
TREC_FIELDS = ("query", "iteration", "document", "rank", "score", "tag")
TREC_LINE = re.compile(r"\S+ ([Qq]0( |$)|\w+ \S+ \d+ [-+.\d])")


class RankingTranslator(Translator):
    def read(self, path: Path) -> pl.DataFrame:
        if path.suffix.lower() not in TABLES and path.is_file() and path.stat().st_size <= MAX_BYTES:
            split = enumerate(map(str.split, read_text(path).splitlines()), 1)
            lines = [(number, fields) for number, fields in split if fields and not fields[0].startswith("#")]
            if lines and TREC_LINE.match(" ".join(lines[0][1])):
                return _trec_run(path, lines, self.tracks)
        return read_table(path, ["query", "document"], ["seed", "track", "score", "rank"])

    def from_answers(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not isinstance(rows["prediction"].dtype, pl.List):
            raise HbenchError(f"On {self.key.manifest.name}, each prediction is a list of document ids.")
        ranked = rows.rename({"id": "query", "prediction": "document"}).explode("document")
        return ranked.with_columns(rank=pl.int_range(pl.len()).over(ROW).cast(pl.String))

    def _by_id(self, rows: pl.DataFrame) -> pl.DataFrame:
        check_filled(rows, "query")
        return rows.drop("id", "prediction", strict=False).rename({"query": "id"})

    def _unnamed_track(self) -> str:
        return ALL

    def _items(self, protocol: Protocol) -> pl.DataFrame:
        assert isinstance(protocol, RetrievalProtocol)
        if not protocol.texts_ask:
            return self.items
        queries = protocol.relevant_pairs(self.key).select("fold", "caption", id="query").unique()
        return aliased(self.key, queries, "d", "caption").drop("caption")

    def _predictions(self, protocol: Protocol, given: pl.DataFrame, exported: bool) -> pl.DataFrame:
        assert isinstance(protocol, RetrievalProtocol)
        if not {"score", "rank"} & set(given.columns):
            raise HbenchError("Beside `query` and `document`, the table needs the column `score` or `rank`.")
        check_filled(given, "document")
        pairs, name = protocol.relevant_pairs(self.key), protocol.track.name
        offered = (
            self.items.rename({"id": "document"}) if protocol.texts_ask else galleries(self.key).drop("track").unique()
        )
        offered = offered.select("fold", own="document", document="alias" if exported else "document")
        gallery = offered.join(pairs.select("fold", own="document"), on=["fold", "own"], how="semi")
        # Rows that name no track may score the captions of all tracks at once, and an export does not mark copies.
        allowed = gallery if "track" in given.columns and not protocol.texts_ask else offered
        scores = numbers(given, "score") if "score" in given.columns else -numbers(given, "rank")
        given = given.select(ROW, "seed", "id", "item", "fold", spelled("document", offered["document"]), score=scores)
        if len(strangers := given.join(allowed, on=["fold", "document"], how="anti").sort(ROW)):
            raise HbenchError(
                f"Row {strangers[ROW][0]} ranks the unknown id {strangers['document'][0]}, which is not in the gallery "
                f"of its query's fold and track ({name}). Rank only that gallery."
            )
        sizes = gallery.group_by("fold").len("gallery")
        salt = STORED_ORDER if protocol.texts_ask else "ties"
        ordered = in_order(given.join(gallery, on=["fold", "document"]), "document", salt).join(sizes, on="fold")
        lists = given.select("seed", "id", "fold").unique().join(sizes, on="fold")
        counted = lists.join(ordered.group_by("seed", "id").len(), on=["seed", "id"], how="left").fill_null(0)
        if len(
            short := counted.filter(pl.col("len") < pl.col("gallery").clip(upper_bound=CUTOFF))["id"].unique().sort()
        ):
            raise HbenchError(
                f"The track {name!r} has too few documents for {some_of(short)}. Give each query its whole gallery, "
                f"or at least its best {CUTOFF}."
            )
        # A list that leaves documents out says nothing of how deep its last ones lie.
        is_whole = (counted["len"] == counted["gallery"]).all()
        first, deep = (
            ordered.filter(side) for side in (pl.col("place") <= CUTOFF, (pl.col("place") > CUTOFF) & is_whole)
        )
        relevant = deep.join(pairs.select(item="query", own="document"), on=["item", "own"], how="semi")
        return pl.concat([first, relevant]).select("seed", query="item", rank="place", document="own")


def galleries(key: AnswerKey) -> pl.DataFrame:
    """`fold`, `track`, `document` and `alias` of each caption on offer."""
    offered = (
        protocol.relevant_pairs(key).select("fold", "document", track=pl.lit(protocol.track.name)).unique()
        for protocol in VibrationToText.offered(key.manifest)
    )
    return aliased(key, pl.concat(offered), "d", "document")


def _trec_run(path: Path, lines: list[tuple[int, list[str]]], tracks: Iterable[str]) -> pl.DataFrame:
    """Tags are taken as tracks if they all are. As in trec_eval, ranks and any fields after the tag are ignored."""
    for number, fields in lines:
        if len(fields) < len(TREC_FIELDS):
            raise HbenchError(f"Line {number} of {path} is not QUERY Q0 DOCUMENT RANK SCORE TAG. Correct it.")
    rows = [[number, *fields[: len(TREC_FIELDS)]] for number, fields in lines]
    run = pl.DataFrame(rows, [ROW, *TREC_FIELDS], orient="row")
    are_tracks = run["tag"].str.to_lowercase().is_in([name.lower() for name in tracks]).all()
    answers = run.select(ROW, "query", "document", "score")
    return answers.with_columns(track=run["tag"]) if are_tracks else answers
