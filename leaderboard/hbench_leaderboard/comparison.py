"""The data behind the page that compares two models.

A page or a number for each pair would grow with the square of the models. So each model gets one file of jackknife
deviations, and the browser subtracts two of them. The files are scripts, because a page under file:// cannot fetch.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import product
from typing import Any

from hbench import Result
from hbench.sdk import ALPHA, ROUNDING, find_metric, jackknife
from hbench_leaderboard.content import ModelView, Site
from hbench_leaderboard.rows import Place, Row
from hbench_leaderboard.wording import scale_of, titled


def comparison_files(site: Site) -> Iterator[tuple[str, str]]:
    compared = _compared_metrics(site.rows)
    for model in site.models:
        results = [_result(site, row, compared[row.place]) for row in model.rows]
        content = {"id": model.submission.id, "name": model.submission.name, "results": results}
        yield f"compare/{model.submission.id}.js", f"receiveModel({json.dumps(content, separators=(',', ':'))});\n"
    metrics = {name: _metric(name) for name in sorted(set().union(*compared.values()))}
    constants = {"ALPHA": ALPHA, "ROUNDING": ROUNDING, "METRICS": metrics}
    yield "compare.js", "".join(f"const {name} = {json.dumps(value)};\n" for name, value in constants.items())


def rival_of(site: Site, model: ModelView | None = None) -> str:
    """Whom a comparison opens with: the best other model on the first track that has one."""
    boards = (site.boards[row.place] for row in (model or site).rows if row.place in site.boards)
    others = (row.submission for board in boards for row in board.rows)
    return next((other.id for other in others if model is None or other is not model.submission), "")


def _compared_metrics(rows: list[Row]) -> dict[Place, set[str]]:
    """Two results are compared on the first metric that both have."""
    held: dict[Place, set[tuple[str, ...]]] = defaultdict(set)
    for row in rows:
        held[row.place].add(tuple(row.result.metrics))
    return {
        place: {name for one, other in product(lists, lists) for name in [m for m in one if m in other][:1]}
        for place, lists in held.items()
    }


def _metric(name: str) -> dict[str, Any]:
    metric = find_metric(name)
    return {
        "title": titled(metric),
        "scale": scale_of(metric),
        "decimals": len(metric.text(1).partition(".")[2]),
        "span": metric.bounds[1] - metric.bounds[0],
        "sign": metric.advantage(1),
    }


def _result(site: Site, row: Row, compared: Collection[str]) -> dict[str, Any]:
    result = row.result
    return {
        "place": json.dumps(row.place),
        "at": f"{result.task}.{result.track}",
        "task": site.task_title(result.task),
        "track": site.track_name(result),
        "trusted": row.trusted,
        "againstChance": row.against_chance,
        "marks": [
            {"key": m.key, "label": m.label, "meaning": m.meaning, "warns": m.warns} for m in row.marks + row.remarks
        ],
        "scores": {name: _score(result, name, row.trusted) for name in result.metrics if name in compared},
    }


def _score(result: Result, name: str, trusted: bool) -> dict[str, Any]:
    metric, estimate = find_metric(name), result.metrics[name]
    shown = {"value": estimate.value, "text": metric.text(estimate.value), "interval": metric.interval_text(estimate)}
    if not trusted:
        return shown
    spread = jackknife(result.per_unit, name)
    return shown | {"levels": [level.round(9).tolist() for level in spread.levels], "unseen": spread.unseen_variance}
