"""Our values beside the paper's, with one row for each cell."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hbench.sdk import Format, Section, Table, safe_name, save_tables, with_progress
from hbench_baselines.papers.declaration import Exhibit, Reading
from hbench_baselines.papers.footnotes import Footnotes
from hbench_baselines.papers.running import Filled

COLUMNS = ("Row", "Column", "Ours", "95% interval", "Reported", "Chance", "State")
ROWS_ON_A_PAGE = 36


@dataclass(frozen=True)
class Reproduced:
    paper: str
    exhibit: Exhibit
    cells: Sequence[Filled]

    @property
    def title(self) -> str:
        return f"{self.paper}, {self.exhibit.label}: {self.exhibit.title}"

    @property
    def figures(self) -> list[tuple[str, Section]]:
        """Each once, with its task."""
        found = (cell.reading.figure for cell in self.cells if cell.reading and cell.reading.figure)
        return list({(task, section.name): (task, section) for task, section in found}.values())

    def tables(self, form: Format) -> Iterator[Table]:
        """A LaTeX table cannot break across pages, so there a long one comes in parts."""
        step = ROWS_ON_A_PAGE if form is Format.latex else len(self.cells)
        for start in range(0, len(self.cells), step):
            table = self._table(self.cells[start : start + step])
            yield replace(table, title=f"{table.title} (continued)") if start else table
        yield from (table for _, section in self.figures for table in section.tables)

    def save(self, folder: Path, form: Format) -> None:
        """Always as CSV, which names each cell's run."""
        stem = safe_name(self.exhibit.label.lower())
        save_tables([as_records([self])], folder, stem, Format.csv)
        if form in (Format.markdown, Format.latex):
            save_tables(list(self.tables(form)), folder, stem, form)
        for task, section in with_progress(self.figures, "Drawing"):
            section.save(folder, f"{stem}-{task}", form)

    def _table(self, cells: Sequence[Filled]) -> Table:
        details, rows, previous = Footnotes(), [], None
        for filled in cells:
            row, *figures = _figures(filled)
            rows.append(
                ["" if row == previous else row, *figures, f"{filled.status} {details.mark(filled.detail)}".strip()]
            )
            previous = row
        return Table(self.title, COLUMNS, rows, [*details.lines(), *self.exhibit.notes])


def as_records(reproduced: Sequence[Reproduced]) -> Table:
    """All cells as one table, in which each row stands alone."""
    rows = [
        [
            part.paper,
            part.exhibit.label,
            *_figures(filled),
            filled.status,
            filled.detail,
            str(filled.run.path) if filled.run else "",
            " ".join(facts.note for facts in filled.run.facts.values()) if filled.run else "",
        ]
        for part in reproduced
        for filled in part.cells
    ]
    return Table("Cells", ("Paper", "Table", *COLUMNS, "Detail", "Run", "Model's note"), rows)


def tally(reproduced: Sequence[Reproduced]) -> str:
    counts = Counter(filled.status for part in reproduced for filled in part.cells)
    return f"{counts.total():,} cells. " + "; ".join(f"{status}: {count:,}" for status, count in counts.items()) + "."


def _figures(filled: Filled) -> list[str]:
    cell, ours = filled.cell, filled.reading or Reading("")
    return [cell.row, cell.column, ours.value, ours.interval, cell.reported or "missing", ours.chance]
