"""Which models may get features with gaps. Arithmetic on NaN raises nothing, and ends in a wrong score."""

from msgspec import Struct

from hbench.core.manifest import Manifest
from hbench.kinds.eeg.flat import takes_only_tables
from hbench.models.guard import Guarded


class Gaps(Struct):
    missing_values: int = 0


def unfit_for_gaps(model: Guarded, manifest: Manifest) -> str | None:
    if not (count := manifest.choices_as(Gaps).missing_values) or model.attribute("takes_missing", False):
        return None
    # scikit-learn's own estimators refuse NaN themselves, and those that follow its rules say if they take it.
    tagged = model.has("__sklearn_tags__") and model.call("__sklearn_tags__").input_tags.allow_nan
    if tagged or takes_only_tables(model.inner):
        return None
    return (
        f"does not say that it takes missing values, and {manifest.name} has {count:,}. If it handles NaN, give it "
        "the attribute `takes_missing = True`. Otherwise fill them in inside the model, or list other `features`."
    )
