"""hbench's scorer as a module of the `evaluate` library, which copies this file before it imports it."""

from typing import Any

import datasets
import evaluate
import polars as pl
from msgspec import to_builtins

from hbench.data.store import load_key
from hbench.formats.tables import ROW
from hbench.kinds import find_kind
from hbench.kinds.scoring import score_predictions
from hbench.own.loading import find_task

INPUTS = """
Args:
    ids: every test item of the task, over all folds.
    predictions: for each, a class's name; in retrieval, a list of document ids, best first.
    task: a task's name, or the path of a task.toml.
    track: one of its tracks.
Returns:
    Each metric as a fraction, and beside it METRIC_low, METRIC_high and METRIC_chance.
"""


class HbenchMetric(evaluate.Metric):  # type: ignore[misc]
    def _info(self) -> Any:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description="Scores predictions on a task of hbench, with 95% intervals and chance levels.",
            citation="",
            inputs_description=INPUTS,
            features=[datasets.Features(ids=text, predictions=answer) for answer in (text, datasets.List(text))],
        )

    def _compute(self, ids: list[str], predictions: list[Any], task: str, track: str) -> dict[str, float | None]:
        key = load_key(find_task(task))
        rows = pl.DataFrame({"id": list(ids), "prediction": list(predictions)}).with_row_index(ROW, 1)
        translator = find_kind(key.manifest.kind).translator(key)
        [result] = score_predictions(key, translator.translate(translator.from_answers(rows), [track]), "zero-shot")
        return {
            metric if part == "value" else f"{metric}_{part}": number
            for metric, estimate in result.metrics.items()
            for part, number in to_builtins(estimate).items()
        }
