"""scikit-learn's own estimators take only trials x features, so they get waveforms flattened."""

from typing import Any

from hbench.models.guard import Guarded


def takes_only_tables(estimator: Any) -> bool:
    """Whether the step that first sees the trials is scikit-learn's, and not the user's or pyRiemann's."""
    if not type(estimator).__module__.startswith("sklearn.") or type(estimator).__name__ == "FunctionTransformer":
        return False
    for members in ("steps", "transformer_list", "estimators"):
        if steps := getattr(estimator, members, None):
            return takes_only_tables(next(step for _, step in steps if step not in (None, "passthrough", "drop")))
    inner = getattr(estimator, "estimator", None)
    return inner is None or takes_only_tables(inner)


class Flattened(Guarded):
    def call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        trials, *rest = arguments
        return super().call(method, trials.reshape(len(trials), -1), *rest, **keywords)
