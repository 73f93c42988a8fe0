"""The benchmark suite for touch. Names are imported on first use, so that the command line starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hbench.errors import HbenchError
    from hbench.evaluation import evaluate, resume
    from hbench.inputs import Signal, TouchPair, VibrationPair
    from hbench.registry import BuiltIn
    from hbench.results import Result
    from hbench.runs.run import Run, load_run
    from hbench.task import Task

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
