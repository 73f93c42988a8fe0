"""A run's results as tables, one for each task."""

from collections.abc import Iterator, Mapping, Sequence

from hbench._util.wording import plural
from hbench.core.results import Estimate, Result
from hbench.formats.rendering import Cell, Table
from hbench.runs.records import ModelFacts


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def with_interval(estimate: Estimate) -> str:
    return f"{percent(estimate.value)} [{percent(estimate.low)}, {percent(estimate.high)}]"


def score_tables(model: str, results: Sequence[Result], facts: Mapping[str, ModelFacts]) -> list[Table]:
    return [_table(model, [result for result in results if result.task == task], facts[task]) for task in facts]


def _table(model: str, results: list[Result], facts: ModelFacts) -> Table:
    first = results[0]
    marks = [first.mode, *["transductive"] * first.transductive, *["synthetic data"] * first.synthetic]
    marks += [f"mean of {first.seeds} seeds"] * (first.seeds > 1)
    rows: list[list[Cell]] = [
        [
            *((result.track, f"{result.units:,} {plural(result.unit)}") if number == 0 else ("", "")),
            metric,
            percent(estimate.value) + " *" * (number == 0 and estimate.low > estimate.chance),
            f"{percent(estimate.low)} to {percent(estimate.high)}",
            percent(estimate.chance),
        ]
        for result in results
        for number, (metric, estimate) in enumerate(result.metrics.items())
    ]
    notes = ["* The ranking metric's interval lies above chance."] * any(str(row[3]).endswith("*") for row in rows)
    notes += [f"Model: {facts.note}"] if facts.note else []
    notes += task_remarks(results)
    columns = ("Track", "Units", "Metric", "Score %", "95% interval", "Chance")
    return Table(f"{model} on {first.task} ({', '.join(marks)})", columns, rows, notes)


def task_remarks(results: Sequence[Result]) -> list[str]:
    """Each names its tracks, unless it holds for all."""
    remarks: dict[str, list[str]] = {}
    for result in results:
        for remark in _remarks(result):
            remarks.setdefault(remark, []).append(result.track)
    return [text if len(tracks) == len(results) else f"{', '.join(tracks)}: {text}" for text, tracks in remarks.items()]


def _remarks(result: Result) -> Iterator[str]:
    yield from result.notes
    details = result.details
    if "match_ratio" in details:
        yield f"Reports match the stimulus in {percent(details['match_ratio'])}% of trials."
    if "control" in details:
        # A constant answer for each subject has chance's balanced accuracy, so plain accuracy says more.
        control = Estimate(**details["control"]["accuracy"])
        yield f"The same reports without EEG give an accuracy of {with_interval(control)}."
    for column, scores in details.get("accuracy_by", {}).items():
        yield f"Accuracy by {column}: {', '.join(f'{name} {percent(value)}' for name, value in scores.items())}."
