"""Folds over a lab's groups, with no recording on both sides."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.core.manifest import Fold
from hbench.data.folds import balanced_folds, linked_blocks
from hbench.kinds.neighbours import Copy
from hbench.kinds.reading.lab_split import has_own_split, own_fold
from hbench.kinds.reading.labels import one_spelling, require_filled
from hbench.kinds.reading.rows import places_of, require_one
from hbench.kinds.reading.spec import GroupedSpec

Copies = Sequence[Copy]


def with_groups(rows: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    if "group" not in rows.columns:
        notes.append(
            "There are no groups, so each file counts as independent. If files share an object, a session or "
            "raters, scores will be too high and intervals too narrow: give those files one `group`."
        )
        return rows.with_columns(group="file")
    require_filled(rows, ["group"])
    rows = one_spelling(rows, ["group"], notes)
    require_one(rows, "group", ", so it would be on both sides of a split. Keep it in one group.")
    return rows


def groups_of(rows: pl.DataFrame) -> dict[str, str]:
    return dict(rows["file", "group"].rows())


def draw_folds(
    spec: GroupedSpec, rows: pl.DataFrame, search: Callable[[], Copies], tracks: Mapping[str, pl.Expr], notes: list[str]
) -> list[Fold]:
    """`search` reads every file. It comes after the count of the groups, which is refused at once."""
    if has_own_split(spec, rows, tracks, notes):
        return [own_fold(spec, rows, search, tracks, notes)]
    groups = groups_of(rows)
    sizes = Counter(groups.values())
    _require_groups(spec, list(sizes), "")
    copies = [(one, other, likeness) for one, other, likeness in search() if groups[one] != groups[other]]
    if spec.fold_count == 1:
        return [Fold(test=sorted(sizes), validation=[])]
    ungrouped = (rows["group"] == rows["file"]).all()
    policy = spec.copies or ("together" if ungrouped else "refuse")
    if copies:
        places = places_of(rows)
        pairs = (f"{places[one]} and {places[other]} [{likeness.evidence}]" for one, other, likeness in copies)
        report_copies(pairs, "group", policy, notes)
    links = [[groups[one], groups[other]] for one, other, _ in copies if policy == "together"]
    _require_groups(spec, list(linked_blocks(list(sizes), links)), " once copies are kept together")
    folds = balanced_folds(sizes, links, spec.fold_count)
    if any(len(fold.test) + len(fold.validation) == len(sizes) for fold in folds):
        raise HbenchError(f"With {spec.fold_count} folds, one has no group to train on. Raise `folds`, or add groups.")
    return folds


def report_copies(pairs: Iterable[str], unit: str, policy: str, notes: list[str]) -> None:
    found = f"One recording is in two {unit}s: {some_of(pairs)}."
    if policy == "refuse":
        keep = ', or set copies = "together" in task.toml to keep their groups in one fold' if unit == "group" else ""
        raise HbenchError(
            f"{found} It would be on both sides of a split. Remove the copy{keep}. If they are meant to be alike, "
            'set copies = "allow".'
        )
    outcomes: Mapping[str, str] = {
        "together": "They stay in one fold.",
        "allow": "They may be on both sides of a fold.",
    }
    notes.append(f"{found} {outcomes[policy]}")


def _require_groups(spec: GroupedSpec, groups: list[str], when: str) -> None:
    needed = 2 if spec.fold_count == 1 else max(spec.fold_count, 3)
    if len(groups) < needed:
        remedy = spec.fewer_groups_remedy(len(groups))
        raise HbenchError(
            f"Too few groups: folds = {spec.fold_count} needs at least {needed}, and {spec.name} has "
            f"{len(groups)}{when} ({some_of(sorted(groups))}). Add groups{remedy}."
        )
