"""A run's results as tables, one for each task."""

from collections.abc import Mapping, Sequence

from hbench._util.wording import plural, those_that_hold
from hbench.core.results import Result
from hbench.formats.rendering import Cell, Table
from hbench.kinds import find_kind
from hbench.metrics.catalog import find_metric
from hbench.runs.records import ModelFacts

ABOVE_CHANCE = "* Above chance by more than luck explains."


def score_tables(model: str, results: Sequence[Result], facts: Mapping[str, ModelFacts]) -> list[Table]:
    return [_table(model, [result for result in results if result.task == task], facts[task]) for task in facts]


def task_remarks(results: Sequence[Result]) -> list[str]:
    """The notes under a task's table of scores. Each names its tracks, unless it holds for all."""
    remarks: dict[str, list[str]] = {}
    for result in results:
        for remark in (*result.notes, *find_kind(result.kind).remarks(result)):
            remarks.setdefault(remark, []).append(result.track)
    return [text if len(tracks) == len(results) else f"{', '.join(tracks)}: {text}" for text, tracks in remarks.items()]


def _table(model: str, results: list[Result], facts: ModelFacts) -> Table:
    first, alike = results[0], all(result.seeds_alike for result in results)
    marks = {
        first.mode_label: True,
        "transductive": first.transductive,
        "synthetic data": first.synthetic,
        f"{first.seeds} seeds, which all gave the same predictions": alike,
        f"mean of {first.seeds} seeds": first.seeds > 1 and not alike,
    }
    rows: list[list[Cell]] = []
    for result in results:
        for name, estimate in result.metrics.items():
            metric, ranks = find_metric(name), name == result.ranking_metric
            track = (result.track, f"{result.units:,} {plural(result.unit)}") if ranks else ("", "")
            score = metric.text(estimate.value) + (" *" if ranks and result.above_chance else "")
            rows.append([*track, name, score, metric.interval_text(estimate), metric.text(estimate.chance)])
    notes = {
        ABOVE_CHANCE: any(result.above_chance for result in results),
        f"Model: {facts.note}": facts.note,
        facts.sharing: facts.sharing,
    }
    columns = ("Track", "Units", "Metric", "Score %", "95% interval", "Chance")
    title = f"{model} on {first.task} ({', '.join(those_that_hold(marks))})"
    return Table(title, columns, rows, those_that_hold(notes) + task_remarks(results))
