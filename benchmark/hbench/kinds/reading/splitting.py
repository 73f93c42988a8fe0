"""Folds over a lab's groups, with no recording on both sides."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.core.manifest import Fold
from hbench.data.folds import balanced_folds, linked_blocks
from hbench.kinds.neighbours import Copy
from hbench.kinds.reading.dataset import Remarks
from hbench.kinds.reading.lab_split import has_own_split, own_fold
from hbench.kinds.reading.labels import one_spelling, require_filled
from hbench.kinds.reading.rows import places_of, require_one
from hbench.kinds.reading.slips import possible_slips
from hbench.kinds.reading.spec import GroupedSpec

Copies = Sequence[Copy]
OUTCOMES = {
    "refuse": 'It would be on both sides of a split. Remove the copy, or set copies = "together" in task.toml to keep '
    'their groups in one fold. If they are meant to be alike, set copies = "allow".',
    "together": "They stay in one fold.",
    "allow": "They may be on both sides of a fold.",
}


def with_groups(spec: GroupedSpec, rows: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    if "group" not in rows.columns:
        notes.append(
            "There are no groups, so each file counts as independent. If files share an object, a session or "
            "raters, scores will be too high and intervals too narrow: give those files one `group`."
        )
        return rows.with_columns(group="file")
    require_filled(rows, ["group"])
    rows = one_spelling(rows, ["group"], notes)
    require_one(rows, "group", ", so it would be on both sides of a split. Keep it in one group.")
    notes += possible_slips(spec, rows, "group")
    return rows


def groups_of(rows: pl.DataFrame) -> dict[str, str]:
    return dict(rows["file", "group"].rows())


def draw_folds(
    spec: GroupedSpec, rows: pl.DataFrame, search: Callable[[], Copies], tracks: Mapping[str, pl.Expr], remarks: Remarks
) -> list[Fold]:
    """`search` reads every file. It comes after the count of the groups, which is refused at once."""
    if has_own_split(spec, rows, tracks, remarks.notes):
        return [own_fold(spec, rows, search, tracks, remarks)]
    groups = groups_of(rows)
    sizes = Counter(groups.values())
    _require_groups(spec, list(sizes), "")
    copies = [(one, other, likeness) for one, other, likeness in search() if groups[one] != groups[other]]
    if spec.fold_count == 1:
        return [Fold(test=sorted(sizes), validation=[])]
    policy, places = spec.copies or ("together" if (rows["group"] == rows["file"]).all() else "refuse"), places_of(rows)

    def named(pairs: Copies) -> str:
        return some_of(f"{places[one]} and {places[other]} [{likeness.evidence}]" for one, other, likeness in pairs)

    def links(pairs: Copies) -> list[list[str]]:
        return [[groups[one], groups[other]] for one, other, _ in pairs]

    if proven := [copy for copy in copies if copy[2].is_proof]:
        found = f"One recording is in two groups: {named(proven)}. {OUTCOMES[policy]}"
        (remarks.refusals if policy == "refuse" else remarks.notes).append(found)
    together = proven if policy == "together" else []
    if alike := [copy for copy in copies if not copy[2].is_proof]:
        # That costs honest data nothing, unless it would join more than a fold holds.
        blocks = linked_blocks(list(sizes), links([*together, *alike])).values()
        largest = max((sum(sizes[group] for group in block) for block in blocks if len(block) > 1), default=0)
        joins = (
            policy != "allow" and len(blocks) >= max(spec.fold_count, 3) and largest <= sizes.total() / spec.fold_count
        )
        together = [*together, *alike] if joins else together
        outcome = OUTCOMES["together" if joins else "allow"]
        remarks.notes.append(f"These may be copies, or only alike: {named(alike)}. {outcome}")
    _require_groups(spec, list(linked_blocks(list(sizes), links(together))), " once copies are kept together")
    folds = balanced_folds(sizes, links(together), spec.fold_count)
    if any(len(fold.test) + len(fold.validation) == len(sizes) for fold in folds):
        raise HbenchError(f"With {spec.fold_count} folds, one has no group to train on. Raise `folds`, or add groups.")
    return folds


def _require_groups(spec: GroupedSpec, groups: list[str], when: str) -> None:
    needed = 2 if spec.fold_count == 1 else max(spec.fold_count, 3)
    if len(groups) < needed:
        remedy = spec.fewer_groups_remedy(len(groups))
        raise HbenchError(
            f"Too few groups: folds = {spec.fold_count} needs at least {needed}, and {spec.name} has "
            f"{len(groups)}{when} ({some_of(sorted(groups))}). Add groups{remedy}."
        )
