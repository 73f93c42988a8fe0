"""The one fold that a lab's own `split` column makes."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.core.manifest import Fold
from hbench.data.folds import validation_groups
from hbench.kinds.neighbours import Copy
from hbench.kinds.reading.dataset import Remarks
from hbench.kinds.reading.labels import WHERE, folded, is_missing
from hbench.kinds.reading.rows import places_of
from hbench.kinds.reading.spec import GroupedSpec

ROLES = (
    dict.fromkeys(("train", "training"), "train")
    | dict.fromkeys(("validation", "valid", "val", "dev"), "validation")
    | dict.fromkeys(("test", "testing", "eval", "evaluation"), "test")
)
"""The words that `datasets` knows."""
OR_DRAW = "To have folds drawn instead, set folds = 5."


def without_skipped(spec: GroupedSpec, rows: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    if not spec.splits:
        return rows
    if "split" not in rows.columns:
        raise HbenchError("task.toml has `splits`, and the data has no `split`. Name that column in `columns`.")
    kept = rows.filter(_roles(spec, rows).ne_missing("skip"))
    if kept.is_empty():
        raise HbenchError("`splits` skips every row. Give some another role.")
    if len(kept) < len(rows):
        notes.append(f"Left out, as `splits` says: {len(rows) - len(kept):,} of {len(rows):,} rows.")
    return kept


def has_own_split(spec: GroupedSpec, rows: pl.DataFrame, tracks: Mapping[str, pl.Expr], notes: list[str]) -> bool:
    if "split" not in rows.columns or "split" in tracks:
        return False
    if spec.folds is not None:
        notes.append("The data's own split is not used, since the task sets `folds`.")
    elif rows["split"].n_unique() == 1:
        notes.append("The data has one split only, so folds are drawn.")
    return spec.folds is None and rows["split"].n_unique() > 1


def own_fold(
    spec: GroupedSpec,
    rows: pl.DataFrame,
    search: Callable[[], Sequence[Copy]],
    tracks: Mapping[str, pl.Expr],
    remarks: Remarks,
) -> Fold:
    """`tracks` tells each track's rows."""
    rows, notes = _with_roles(spec, rows), remarks.notes
    _require_one_side(spec, rows)
    for name, belongs in tracks.items():
        if rows.filter(belongs, role="test")["file"].n_unique() < 2:
            raise HbenchError(f"The track {name!r} needs at least two files in the test split. {OR_DRAW}")
    roles, groups, places = dict(rows["file", "role"].rows()), dict(rows["file", "group"].rows()), places_of(rows)
    copies = search()
    for is_proof, fault in ((True, "One recording is"), (False, "These may be copies, or only alike, and are")):
        if crossing := [
            f"{places[one]} in {roles[one]} and {places[other]} in {roles[other]} [{likeness.evidence}]"
            for one, other, likeness in copies
            if roles[one] != roles[other] and likeness.is_proof == is_proof
        ]:
            found = f"{fault} on both sides of your split: {some_of(crossing)}."
            if is_proof and spec.copies != "allow":
                remarks.refusals.append(
                    f'{found} Remove the copy. If they are meant to be alike, set copies = "allow".'
                )
            else:
                notes.append(found)
    sides = {role: Counter(groups[name] for name in roles if roles[name] == role) for role in ROLES.values()}
    counts = ", ".join(f"{side.total():,} {role}" for role, side in sides.items() if side)
    notes.append(f"The data's own split is the one fold, with these files: {counts}. {OR_DRAW}")
    if not (validation := sorted(sides["validation"])):
        links = [[groups[one], groups[other]] for one, other, _ in copies if roles[one] == roles[other] == "train"]
        validation = validation_groups(sides["train"], links)
        notes.append(f"It has no validation set, so {len(validation):,} of its training groups validate.")
    return Fold(test=sorted(sides["test"]), validation=validation)


def _roles(spec: GroupedSpec, rows: pl.DataFrame) -> pl.Series:
    known = ROLES | {folded(name): role for name, role in spec.splits.items()}
    roles = {name: known.get(folded(name)) for name in rows["split"].drop_nulls().unique()}
    return rows["split"].replace_strict(roles, default=None, return_dtype=pl.String)


def _with_roles(spec: GroupedSpec, rows: pl.DataFrame) -> pl.DataFrame:
    if len(gaps := rows.filter(is_missing("split"))):
        raise HbenchError(f"Of no split, where others have one: {some_of(gaps[WHERE], 3)}. Give each one. {OR_DRAW}")
    rows = rows.with_columns(role=_roles(spec, rows))
    if len(strange := rows.filter(pl.col("role").is_null())):
        names = strange["split"].unique().sort()
        raise HbenchError(
            f"`split` is {strange['split'][0]!r} in {strange[WHERE][0]}. {OR_DRAW} Or say in task.toml whether each "
            f"such value is train, validation, test or skip:\n{_line(spec, names[:20], '?')}"
        )
    for role in (role for role in ("train", "test") if role not in rows["role"]):
        held = rows.filter(role="validation")["split"].unique().sort()
        remedy = f" Or, in task.toml:\n{_line(spec, held, role)}" if len(held) else ""
        raise HbenchError(f"The data's own split has no {role} rows. {OR_DRAW}{remedy}")
    return rows


def _require_one_side(spec: GroupedSpec, rows: pl.DataFrame) -> None:
    torn = rows.filter(pl.col("role").n_unique().over("group") > 1)
    if torn.is_empty():
        return
    name = torn["group"][0]
    sides = torn.filter(group=name).unique("role", keep="first", maintain_order=True)
    places = " and ".join(f"{role} in {where}" for role, where in sides["role", WHERE].rows())
    others = f", as are {count:,} more" if (count := torn["group"].n_unique() - 1) else ""
    remedy = ""
    if "test" not in torn["role"]:
        line = _line(spec, rows.filter(role="validation")["split"].unique().sort(), "train")
        remedy = f" To have only the validation set drawn, put in task.toml:\n{line}"
    raise HbenchError(
        f"The {'file' if name in rows['file'] else 'group'} {name!r} is on both sides of your split ({places})"
        f"{others}. Keep each on one side. {OR_DRAW}{remedy}"
    )


def _line(spec: GroupedSpec, names: pl.Series, role: str) -> str:
    stated = {**spec.splits, **dict.fromkeys(names, role)}
    pairs = (f'{json.dumps(name, ensure_ascii=False)} = "{to}"' for name, to in stated.items())
    return f"splits = {{ {', '.join(pairs)} }}"
