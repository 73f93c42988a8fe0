"""The benchmark suite for touch. Names are imported on first use, so that the command line starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hbench._util.errors import HbenchError
    from hbench.core.inputs import Signal, TouchPair, VibrationPair
    from hbench.core.registry import BuiltIn
    from hbench.core.results import Result
    from hbench.core.task import Task
    from hbench.runs.evaluation import evaluate, resume
    from hbench.runs.run import Run, load_run

__all__ = [
    "BuiltIn",
    "HbenchError",
    "Result",
    "Run",
    "Signal",
    "Task",
    "TouchPair",
    "VibrationPair",
    "evaluate",
    "load_run",
    "resume",
]
_MODULES = ("errors", "task", "registry", "results", "inputs", "runs.run", "evaluation")


def __getattr__(name: str) -> Any:
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"hbench.{module}"), name, None):
            return found
    raise AttributeError(f"module 'hbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
