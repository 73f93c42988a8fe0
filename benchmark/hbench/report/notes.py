"""What a reader should know beside a score. Notes follow from the result, so a submission stores none."""

from collections.abc import Iterator

from msgspec.structs import replace

from hbench.core.manifest import Track
from hbench.core.results import Result, UnitConfusions
from hbench.metrics.intervals import confusion_matrix, jackknife
from hbench.metrics.paired import ROUNDING

ONE_ANSWER_SHARE = 0.95


def with_notes(result: Result, track: Track | None) -> Result:
    """`track` is None for one that this hbench does not know."""
    return replace(result, notes=list(_notes(result, track)))


def _notes(result: Result, track: Track | None) -> Iterator[str]:
    if track and track.caveat:
        yield track.caveat
    units, score = result.per_unit, result.metrics[result.ranking_metric]
    if score.value + jackknife(units, result.ranking_metric).half_width(0.999) < score.chance - ROUNDING:
        yield "Far below chance. Look for swapped labels, a flipped sign, or outputs in another order."
    if isinstance(units, UnitConfusions):
        answers = confusion_matrix(units).sum(axis=0)
        if (share := answers.max() / answers.sum()) >= ONE_ANSWER_SHARE:
            yield f"Nearly always the same answer: {units.classes[int(answers.argmax())]!r}, {share:.0%} of the time."
