"""What sets a result apart from the others. A mark shows wherever its score does."""

import re
from dataclasses import dataclass, replace

from hbench import Result
from hbench.sdk import Division, Manifest, Standing, Status, find_kind

LONGEST_LABEL = 32


@dataclass(frozen=True)
class Mark:
    key: str
    label: str
    meaning: str
    warns: bool = True
    unranks: bool = False


ZERO_SHOT = Mark("zero-shot", "zero-shot", "The model learnt nothing from this task's training folds.", warns=False)
TRAINED = Mark("trained", "trained", "A fresh model was fitted on each fold's training data.", warns=False)
TRANSFER = Mark(
    "transfer", "transfer", "The model was fitted once, on another task. Ranked apart for each such task.", warns=False
)
SUPERVISED = Mark(
    "supervised",
    "supervised",
    "The model saw class labels, where the task gives only descriptions. A reference line, not ranked.",
    warns=False,
    unranks=True,
)
SEEN = Mark(
    "seen",
    "trained on this data",
    "The model learnt from this data set before the evaluation, so perhaps from its test items. Ranked apart.",
)
TRANSDUCTIVE = Mark("transductive", "transductive", "An output depends on the other test items. Ranked apart.")
DESIGNED = Mark(
    "designed",
    "designed on this data",
    "Its design or settings were chosen with the task's test items in view, so its score may be too high.",
)
EXTERNAL = Mark(
    "external",
    "made outside the evaluator",
    "The predictions came as a file, so hbench could not keep test labels from the model.",
)
PARTIAL = Mark(
    "partial",
    "partial predictions",
    "The predictions hold too little for the metric that ranks, such as only the first ten ranks of each query. "
    "The other scores stand. Not ranked until it is evaluated again.",
    unranks=True,
)
UNVERIFIED = Mark("unverified", "not verified", "Its scores have not been recomputed. Not ranked.", unranks=True)
REFUSED = Mark(
    "refused",
    "failed verification",
    "It failed hbench verify, so these scores are only what was claimed. Not ranked.",
    unranks=True,
)
OLDER = Mark("older", "older version", "It was made on an earlier version of the task. Not ranked.", unranks=True)
OTHER_DATA = Mark("other-data", "other data", "Its version or digest is not the task's. Not ranked.", unranks=True)
DEV = Mark("dev", "dev task", "The task is for choosing settings. Not ranked.", unranks=True)
SYNTHETIC = Mark("synthetic", "synthetic data", "The task's data is generated. Not ranked.", unranks=True)

MODES = (ZERO_SHOT, TRAINED, TRANSFER, SUPERVISED)
CAVEATS = (SEEN, TRANSDUCTIVE, DESIGNED, EXTERNAL, PARTIAL, UNVERIFIED, REFUSED, OLDER, OTHER_DATA, DEV, SYNTHETIC)
MARKS = {mark.key: mark for mark in (*MODES, *CAVEATS)}


def is_current(result: Result, manifest: Manifest | None) -> bool:
    """A task that has no pinned digest yet is known by its version alone."""
    return manifest is not None and result.data.satisfies(manifest.pinned)


def marks_of(standing: Standing, division: Division, manifest: Manifest | None, status: Status | None) -> list[Mark]:
    """`status` is None in a build without a report of verification."""
    result = standing.result
    older = manifest is not None and result.version < manifest.version
    applies = {
        SEEN: division.trained_on_data,
        TRANSDUCTIVE: division.transductive,
        DESIGNED: standing.submission.was_designed_on(result.task),
        EXTERNAL: standing.entry.external,
        PARTIAL: manifest is not None and find_kind(manifest.kind).metrics[0].name not in result.metrics,
        UNVERIFIED: status == "not verified",
        REFUSED: status == "refused",
        OLDER: older,
        OTHER_DATA: not older and not is_current(result, manifest),
        DEV: manifest is not None and manifest.suite == "dev",
        SYNTHETIC: result.synthetic or (manifest is not None and manifest.synthetic),
    }
    marks = [*_mode_marks(division), *(mark for mark in CAVEATS if applies[mark])]
    if standing.unranked and not any(mark.unranks for mark in marks):
        marks.append(Mark("unranked", "not ranked", standing.unranked))
    return marks


def note_mark(note: str) -> Mark:
    """A note that opens with a word such as "stand-in:" shows that word before it is opened."""
    topic = re.match(rf"([^:]{{1,{LONGEST_LABEL}}}):\s", note)
    return Mark("note", f"note: {topic[1]}" if topic else "note", note)


def remark_mark(remark: str) -> Mark:
    """Named after its first clause, if that is short."""
    clause = re.match(rf"([^.:]{{1,{LONGEST_LABEL}}})[.:]", remark)
    return Mark("remark", clause[1].lower() if clause else "caution", remark)


def _mode_marks(division: Division) -> list[Mark]:
    if division.mode == ZERO_SHOT.key and division.trained_on_data:
        return []
    label = division._replace(trained_on_data=False, transductive=False).label
    unknown = Mark(division.mode, label, f"The model ran in the mode {division.mode}. Ranked apart.", warns=False)
    return [replace(MARKS.get(division.mode, unknown), label=label)]
