"""What sets a result apart from the others. A mark shows wherever its score does."""

from dataclasses import dataclass

from hbench import Result
from hbench.sdk import Division, Manifest, Standing, Status


@dataclass(frozen=True)
class Mark:
    key: str
    label: str
    meaning: str
    warns: bool = False


ZERO_SHOT = Mark("zero-shot", "zero-shot", "The model learnt nothing from this task's training folds.")
TRAINED = Mark("trained", "trained", "A fresh model was fitted on each fold's training data.")
SUPERVISED = Mark(
    "supervised", "supervised", "The model saw class labels, where the task gives only descriptions. A reference line."
)
SEEN = Mark(
    "seen",
    "trained on this data",
    "The model learnt from this data set before the evaluation, so perhaps from its test items. Ranked apart.",
    warns=True,
)
TRANSDUCTIVE = Mark(
    "transductive", "transductive", "An output depends on the other test items. Ranked apart.", warns=True
)
EXTERNAL = Mark(
    "external",
    "made outside the evaluator",
    "The predictions came as a file, so hbench could not keep test labels from the model.",
    warns=True,
)
UNVERIFIED = Mark("unverified", "not verified", "Its scores have not been recomputed. Not ranked.", warns=True)
REFUSED = Mark("refused", "failed verification", "hbench verify refused this entry. Not ranked.", warns=True)
OLDER = Mark("older", "older version", "It was made on an earlier version of the task. Not ranked.", warns=True)
OTHER_DATA = Mark("other-data", "other data", "Its version or digest is not the task's. Not ranked.", warns=True)
SYNTHETIC = Mark("synthetic", "synthetic data", "The task's data is generated. Not ranked.", warns=True)

MARKS = (
    ZERO_SHOT,
    TRAINED,
    SUPERVISED,
    SEEN,
    TRANSDUCTIVE,
    EXTERNAL,
    UNVERIFIED,
    REFUSED,
    OLDER,
    OTHER_DATA,
    SYNTHETIC,
)


def is_current(result: Result, manifest: Manifest | None) -> bool:
    """A task that has no pinned digest yet is known by its version alone."""
    return manifest is not None and result.data.satisfies(manifest.pinned)


def marks_of(standing: Standing, division: Division, manifest: Manifest | None, status: Status | None) -> list[Mark]:
    """`status` is None in a build without a report of verification."""
    result = standing.result
    older = manifest is not None and result.version < manifest.version
    applies = {
        ZERO_SHOT: division.mode == "zero-shot" and not division.trained_on_data,
        TRAINED: division.mode == "trained",
        SUPERVISED: division.mode == "supervised",
        SEEN: division.trained_on_data,
        TRANSDUCTIVE: division.transductive,
        EXTERNAL: standing.entry.external,
        UNVERIFIED: status == "not verified",
        REFUSED: status == "refused",
        OLDER: older,
        OTHER_DATA: not older and not is_current(result, manifest),
        SYNTHETIC: result.synthetic or (manifest is not None and manifest.synthetic),
    }
    return [mark for mark in MARKS if applies[mark]]
