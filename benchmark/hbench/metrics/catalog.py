"""Every metric by its name: ours, those of installed packages, and ranx's."""

from functools import cache
from typing import Any

from hbench._util.errors import unknown_name
from hbench.core.registry import installed
from hbench.metrics import by_ranx
from hbench.metrics.classification import ACCURACY, BALANCED_ACCURACY, MACRO_F1
from hbench.metrics.metric import Metric
from hbench.metrics.ranking import AT_CUTOFF, AUC, MAP
from hbench.metrics.roc import ROC_AUC


@cache
def declared_metrics() -> dict[str, Metric[Any]]:
    return installed("hbench.metrics", (MAP, AUC, *AT_CUTOFF, BALANCED_ACCURACY, ACCURACY, MACRO_F1, ROC_AUC))


def find_metric(name: str) -> Metric[Any]:
    """A built-in or installed metric, or one of ranx's, by its name."""
    if name in declared_metrics():
        return declared_metrics()[name]
    if by_ranx.NAME.fullmatch(name):
        return by_ranx.ranx_metric(name)
    raise unknown_name("metric", name, [*declared_metrics(), "or one of ranx's, such as mrr and hit_rate@5"])
