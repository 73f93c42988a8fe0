"""Calls into a model. An exception there becomes one message that shows the user's own line."""

import copy
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hbench._util.errors import HbenchError, ModelError
from hbench.models.own_code import LIBRARY_FOLDERS

_NOT_THE_USERS = (*LIBRARY_FOLDERS, "<frozen", "<string>")
_PACKAGE = Path(__file__).parents[1]


@contextmanager
def users_code(doing: str) -> Iterator[None]:
    try:
        yield
    except HbenchError:
        raise
    except (Exception, SystemExit) as error:
        raise ModelError(_explain(doing, error)) from error


def _explain(doing: str, error: BaseException) -> str:
    lines = [f"{doing} raised {type(error).__name__}: {error}"]
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not Path(f.filename).is_relative_to(_PACKAGE)]
    own = [frame for frame in frames if not frame.filename.startswith(_NOT_THE_USERS)]
    if isinstance(error, SyntaxError):
        lines.append(f"  at {error.filename}, line {error.lineno}:\n    {(error.text or '').strip()}")
    elif frames:
        frame = (own or frames)[-1]
        lines.append(f"  at {frame.filename}, line {frame.lineno}, in {frame.name}:\n    {frame.line}")
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        lines.append("The model ran out of memory. Give it smaller batches, or use fewer --jobs.")
    lines.append("Set HBENCH_DEBUG=1 for the whole traceback.")
    return "\n".join(lines)


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # A compiled function need not have a signature.
        return {}


class Guarded:
    def __init__(self, inner: Any) -> None:
        self.inner = inner

    def attribute(self, name: str, default: Any = None) -> Any:
        with users_code(f"The model's {name}"):
            return getattr(self.inner, name, default)

    def has(self, method: str) -> bool:
        return callable(self.attribute(method)) or (method == "predict" and self._is_classifier())

    def _is_classifier(self) -> bool:
        """Some of scikit-learn's, such as a StackingClassifier, hide `predict` until they are fitted."""
        base = sys.modules.get("sklearn.base")
        return bool(base and isinstance(self.inner, base.BaseEstimator) and base.is_classifier(self.inner))

    def call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        with users_code(f"The model's {method}"):
            return getattr(self.inner, method)(*arguments, **keywords)

    def accepted(self, method: str, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the keywords that the method's signature names."""
        named = parameters_of(getattr(self.inner, method))
        return {name: value for name, value in keywords.items() if name in named}

    def copy(self) -> "Guarded":
        try:
            return Guarded(copy.deepcopy(self.inner))
        except Exception as error:
            raise ModelError(
                f"The model cannot be copied ({error}), and each fold needs a fresh one. Give its class, or a "
                "function that builds it."
            ) from error
