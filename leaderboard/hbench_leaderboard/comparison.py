"""The data behind the page that compares two models.

A page or a number for each pair would grow with the square of the models. So each model gets one file of jackknife
deviations, and the browser subtracts two of them. The files are scripts, because a page under file:// cannot fetch.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from hbench.sdk import ROUNDING, Jackknife, jackknife, percent
from hbench_leaderboard.boards import Row
from hbench_leaderboard.content import ModelView, Site
from hbench_leaderboard.wording import metric_name


def comparison_files(site: Site) -> Iterator[tuple[str, str]]:
    sizes = set()
    for model in site.models:
        results = [_result(site, row) for row in model.rows]
        sizes |= {len(level) for result in results for level in result["levels"]}
        content = {"id": model.submission.id, "name": model.submission.name, "results": results}
        yield f"compare/{model.submission.id}.js", f"receiveModel({json.dumps(content, separators=(',', ':'))});\n"
    factors = {size: _factor(size) for size in sorted(sizes)}
    yield "compare.js", f"const FACTORS = {json.dumps(factors)};\nconst ROUNDING = {ROUNDING};\n"


def rival_of(site: Site, model: ModelView | None = None) -> str:
    """Whom a comparison opens with: the best other model on the first track that has one."""
    boards = (site.boards[row.place] for row in (model or site).rows if row.place in site.boards)
    others = (row.submission for board in boards for row in board.rows)
    return next((other.id for other in others if model is None or other is not model.submission), "")


def _factor(clusters: int) -> float:
    """The half-width of a standard error of one."""
    return Jackknife(0, (np.eye(1, clusters)[0],)).half_width()


def _result(site: Site, row: Row) -> dict[str, Any]:
    result = row.result
    spread = jackknife(result.per_unit, result.ranking_metric) if row.trusted else Jackknife(0, ())
    return {
        "place": json.dumps(row.place),
        "task": site.tasks[result.task].manifest.title if result.task in site.tasks else result.task,
        "track": site.track_name(result.track),
        "metric": metric_name(result.ranking_metric),
        "value": row.score.value,
        "score": percent(row.score.value),
        "aboveChance": row.above_chance,
        "marks": [vars(mark) for mark in row.marks],
        "note": row.note,
        "levels": [level.round(9).tolist() for level in spread.levels],
        "unseen": spread.unseen_variance,
    }
