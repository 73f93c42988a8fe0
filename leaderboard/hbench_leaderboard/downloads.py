"""Every score as CSV and as JSON: for the whole site, for each task, and for the rows that a table shows."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

from msgspec.structs import asdict

from hbench.sdk import Metric, Table, to_json
from hbench_leaderboard.content import Site
from hbench_leaderboard.rows import Row

COLUMNS = (
    *("model", "id", "task", "version", "digest", "track", "mode", "trained_on_data", "transductive", "external"),
    *("verification", "rank_best", "rank_worst", "unranked", "above_chance", "seeds", "units", "seconds"),
    *("parameters", "note", "media_digest", "division", "designed_on_data"),
)
SHOWN_COLUMNS = (
    *("model", "task", "version", "track", "division", "designed_on_data", "external", "verification"),
    *("rank_best", "rank_worst", "unranked", "above_chance", "seconds", "parameters", "note"),
)
ESTIMATE = ("value", "low", "high", "chance")


def download_files(site: Site) -> Iterator[tuple[str, str]]:
    yield from _files("data/results", site.rows)
    for name, task in site.tasks.items():
        if task.rows:
            yield from _files(f"data/tasks/{name}", task.rows)


def csv_header(metrics: Sequence[Metric[Any]]) -> str:
    scores = [metric.name + ("" if part == "value" else f"_{part}") for metric in metrics for part in ESTIMATE]
    return _line([*SHOWN_COLUMNS, *scores])


def csv_lines(rows: Sequence[Row], metrics: Sequence[Metric[Any]]) -> str:
    """One for each result. A table's row carries its own, so that the browser only has to join them."""
    lines = []
    for row in rows:
        facts = dict(zip(COLUMNS, _facts(row), strict=True))
        estimates = (row.result.metrics.get(metric.name) for metric in metrics)
        scores = [getattr(estimate, part, None) for estimate in estimates for part in ESTIMATE]
        lines.append(_line([*(facts[column] for column in SHOWN_COLUMNS), *scores]))
    return "".join(lines)


def _line(cells: Sequence[Any]) -> str:
    return Table("", cells, []).csv()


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
        *(result.mode, row.division.trained_on_data, row.division.transductive, row.entry.external),
        *(row.status or "not checked", *(row.ranks or (None, None)), row.unranked, row.above_chance),
        *(result.seeds, result.units, row.entry.facts.seconds, row.parameters, row.note, result.media_digest),
        *(row.division.label, row.submission.was_designed_on(result.task)),
    )
