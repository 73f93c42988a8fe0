"""Names and numbers as a page prints them."""

from typing import Any

from hbench.sdk import Metric


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_prose(metric: Metric[Any]) -> str:
    """Its label within a sentence. An abbreviation keeps its capitals."""
    return metric.label.lower() if metric.label[1:].islower() else metric.label


def scale_of(metric: Metric[Any]) -> float:
    """100 for a metric that is shown in percent."""
    return float(metric.text(1))


def unit_of(metric: Metric[Any]) -> str:
    return "%" if scale_of(metric) == 100 else ""


def with_unit(value: float, metric: Metric[Any]) -> str:
    return metric.text(value) + unit_of(metric)


def titled(metric: Metric[Any]) -> str:
    """The title of an axis or a column."""
    return ", ".join(
        filter(None, (metric.label, unit_of(metric), "" if metric.higher_is_better else "lower is better"))
    )


def rough_count(count: int) -> str:
    for size, unit in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= 0.9995 * size:
            return f"{float(f'{count / size:.3g}'):g} {unit}"
    return str(count)
