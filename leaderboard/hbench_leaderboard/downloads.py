"""Every score as CSV and as JSON, for the whole site and for each task."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

from msgspec.structs import asdict

from hbench.sdk import Table, to_json
from hbench_leaderboard.boards import Row
from hbench_leaderboard.content import Site

COLUMNS = (
    *("model", "id", "task", "version", "digest", "track", "mode", "trained_on_data", "transductive", "external"),
    *("verification", "rank_best", "rank_worst", "unranked", "above_chance", "seeds", "units", "seconds"),
    *("parameters", "note", "media_digest"),
)
ESTIMATE = ("value", "low", "high", "chance")


def download_files(site: Site) -> Iterator[tuple[str, str]]:
    yield from _files("data/results", site.rows)
    for name, task in site.tasks.items():
        if task.rows:
            yield from _files(f"data/tasks/{name}", task.rows)


def _files(stem: str, rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
    results, lines = [], []
    for row in rows:
        facts = _facts(row)
        results.append(dict(zip(COLUMNS, facts, strict=True)) | {"metrics": row.result.metrics})
        lines += [(*facts, metric, *asdict(estimate).values()) for metric, estimate in row.result.metrics.items()]
    yield f"{stem}.csv", Table("Results", (*COLUMNS, "metric", *ESTIMATE), lines).csv()
    yield f"{stem}.json", to_json({"format_version": 1, "hbench": version("hbench"), "results": results})


def _facts(row: Row) -> tuple[Any, ...]:
    result = row.result
    return (
        *(row.submission.name, row.submission.id, result.task, result.version, result.digest, result.track),
        *(*row.division[:3], row.entry.external),
        *(row.status or "not checked", *(row.ranks or (None, None)), row.unranked, row.above_chance),
        *(result.seeds, result.units, row.entry.facts.seconds, row.parameters, row.note, result.media_digest),
    )
