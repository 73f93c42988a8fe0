"""The work behind some tables, with each distinct run once, and how long it may take."""

from collections.abc import Sequence
from dataclasses import dataclass

from hbench.sdk import Table, duration
from hbench_baselines.papers.declaration import Exhibit
from hbench_baselines.papers.footnotes import Footnotes
from hbench_baselines.papers.sources import Absent, Bench, Source


@dataclass(frozen=True)
class Step:
    source: Source
    cells: list[str]
    """The number of the table of each cell that reads it."""


def steps_of(exhibits: Sequence[Exhibit]) -> list[Step]:
    steps: dict[str, Step] = {}
    for exhibit in exhibits:
        for cell in exhibit.cells:
            if not isinstance(cell.source, Absent):
                steps.setdefault(cell.source.label, Step(cell.source, [])).cells.append(exhibit.number)
    return list(steps.values())


def plan_table(title: str, steps: Sequence[Step], bench: Bench) -> Table:
    bases, rows = Footnotes(), []
    missing = [step for step in steps if not step.source.is_finished(bench)]
    for step in steps:
        cost = step.source.cost
        time = f"{duration(cost.seconds)} {bases.mark(cost.basis)}" if step in missing else "finished"
        rows.append((step.source.label, ", ".join(dict.fromkeys(step.cells)), len(step.cells), time))
    total = duration(sum(step.source.cost.seconds for step in missing))
    summary = (
        f"{len(missing)} of {len(steps)} steps are left: about {total} in one process, without downloads, if all their "
        f"data and weights can be had. Finished runs and folds under {bench.out} are kept."
    )
    return Table(f"Plan for {title}", ("Step", "Tables", "Cells", "Estimate"), rows, [*bases.lines(), summary])
