"""The parts of an audit that several kinds share."""

from collections.abc import Iterator, Sequence

import polars as pl

from hbench._util.errors import some_of
from hbench._util.wording import counted, plural
from hbench.core.manifest import Finding
from hbench.core.task import AnswerKey
from hbench.data.folds import fold_names, side
from hbench.kinds import find_kind
from hbench.kinds.neighbours import Copy

ROLES = ("train", "validation", "test")
"""The sides of a fold. An item may also sit a fold out."""
NOT_CHECKED = "not checked"
SUSPICIOUS = "suspicious"
"""The topic of what may be a leak, and may be honest."""


def fold_sizes(table: pl.DataFrame, column: str, unit: str) -> Finding:
    """`column` names each `unit` once."""
    sizes = {fold: [side(table, fold, role)[column].n_unique() for role in ROLES] for fold in fold_names(table)}
    listed = "; ".join(" / ".join(f"{size:,}" for size in fold) for fold in sizes.values())
    return Finding(
        topic="folds",
        text=f"{counted(len(sizes), 'fold')}, with {plural(unit)} in {' / '.join(ROLES)}: {listed}.",
        figures={f"{fold} {role}": size for fold in sizes for role, size in zip(ROLES, sizes[fold], strict=True)},
    )


def on_both_sides(table: pl.DataFrame, column: str) -> Finding:
    parted = pl.any_horizontal(
        pl.col(fold).filter(pl.col(fold).is_in(ROLES)).n_unique() > 1 for fold in fold_names(table)
    )
    values = table.drop_nulls(column).group_by(column).agg(parted.alias("on both sides"))
    shared = values.filter("on both sides")[column].sort()
    text = f"No {column} is on both sides of a fold, of {len(values):,}."
    if len(shared):
        text = f"On both sides of a fold: {len(shared):,} of {counted(len(values), column)} ({some_of(shared)})."
    return Finding(topic="overlap", text=text, figures={f"shared {plural(column)}": len(shared)}, leak=len(shared) > 0)


def copies_across_folds(table: pl.DataFrame, copies: Sequence[Copy], unit: str, how: str) -> Iterator[Finding]:
    """`how` says which copies the search finds."""
    roles = {name: rest for name, *rest in table.select("id", *fold_names(table)).iter_rows()}

    def is_parted(one: str, other: str) -> bool:
        return any(a != b and a in ROLES and b in ROLES for a, b in zip(roles[one], roles[other], strict=True))

    across = [copy for copy in copies if is_parted(*copy[:2]) and copy[2].is_proof]
    alike = [copy for copy in copies if is_parted(*copy[:2]) and not copy[2].is_proof]
    together = [copy for copy in copies if not is_parted(*copy[:2])]

    def named(pairs: Sequence[Copy]) -> str:
        return some_of(f"{one} and {other} (r = {likeness.correlation:.3f})" for one, other, likeness in pairs)

    text = f"No {unit} has a copy ({how}) on another side of a fold."
    if across:
        text = f"{counted(len(across), 'pair')} of copies ({how}) on both sides of a fold: {named(across)}."
    if together:
        text += f" Copies and look-alikes that no fold parts: {named(together)}."
    figures = {"copies": len(copies), "copies across folds": len(across)}
    yield Finding(topic="copies", text=text, figures=dict(figures), leak=bool(across))
    if alike:
        text = f"{counted(len(alike), 'pair')} on both sides of a fold may be copies, or only alike: {named(alike)}."
        yield Finding(topic=SUSPICIOUS, text=text, figures={"alike across folds": len(alike)})


def majority_classes(key: AnswerKey) -> Iterator[Finding]:
    for track in key.manifest.tracks:
        truth = find_kind(key.manifest.kind).tracks(key.manifest)[track.name].expected(key)["truth"]
        name, count = truth.value_counts().sort("count", "truth", descending=[True, False]).row(0)
        text = f"{track.name}: the majority class is {name!r}, {count / len(truth):.2%} of {len(truth):,} tested."
        if absent := [known for known in track.classes if known not in truth]:
            text += f" Never tested: {some_of(absent)}."
        yield Finding(topic="majority", text=text, figures={track.name: round(count / len(truth), 6)})
