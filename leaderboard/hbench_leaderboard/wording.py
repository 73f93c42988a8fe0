"""Names and numbers as a page prints them."""

from hbench.sdk import find_metric


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def metric_name(metric: str) -> str:
    return find_metric(metric).label


def rough_count(count: int) -> str:
    for size, unit in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= 0.9995 * size:
            return f"{float(f'{count / size:.3g}'):g} {unit}"
    return str(count)
