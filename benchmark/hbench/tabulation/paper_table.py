"""Models by tasks, as a paper prints them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import to_builtins

from hbench._util.wording import those_that_hold
from hbench.formats.rendering import Cell, Format, Rich, Table, terminal_width
from hbench.metrics.catalog import find_metric
from hbench.submissions.contenders import Source
from hbench.tabulation.notes import MISSING, footnotes, notes_on
from hbench.tabulation.scores import Column, Score, scores_of

if TYPE_CHECKING:
    import pandas as pd

PAGE_COLUMNS, PAGE_ROWS = 6, 16
"""What one LaTeX table holds before its type gets too small, or it outgrows a page."""
LEGENDS = {
    Format.terminal: ("best", "tie"),
    Format.markdown: ("Bold", "Italic"),
    Format.csv: ("best", "tie"),
    Format.latex: ("Bold", "Underlined"),
}
Row = tuple[str, str]


@dataclass(frozen=True, repr=False)
class PaperTable:
    scores: list[Score]

    def show(self, form: Format = Format.terminal) -> None:
        if form is not Format.terminal:
            print(getattr(self, form.value)(), end="")
            return
        for part in self._parts(form, self._fitting_the_terminal(), [self._rows]):
            part.show()

    def markdown(self) -> str:
        return next(self._parts(Format.markdown, [self._columns], [self._rows])).markdown()

    def latex(self) -> str:
        """Needs the packages booktabs and graphicx. A table too large for a page comes in several."""
        parts = self._parts(Format.latex, _even(self._columns, PAGE_COLUMNS), _even(self._rows, PAGE_ROWS))
        return "\n".join(part.latex() for part in parts)

    def csv(self) -> str:
        """Each figure has a column of its own, in the unit of the other formats."""
        parts = ("", " low", " high", " sd", " seeds", " mark")
        names = [" ".join(self._heading(column)) + part for column in self._columns for part in parts]
        rows: list[list[Cell]] = []
        for row in self._rows:
            figures = [cell for column in self._columns for cell in _figures(self._cells.get((row, column)))]
            rows.append([*row, *figures, " ".join(self._remarks(row))])
        chance = [cell for c in self._columns for cell in (_scaled(c, self._chance(c)), *[None] * (len(parts) - 1))]
        return Table("", ["Model", "Mode", *names, "Notes"], [*rows, ["Chance", None, *chance, None]]).csv()

    def notes(self, form: Format = Format.terminal) -> list[str]:
        return notes_on(self.scores, *LEGENDS[form])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. Shares are fractions."""
        records = [
            {"model": s.row[0], "mode": s.row[1], "task": s.column.data.task, "digest": s.column.data.digest}
            | {"track": s.column.track, "metric": s.column.metric, **to_builtins(s.estimate), "sd": s.spread}
            | {"seeds": s.contender.result.seeds, "mark": s.mark, "synthetic": s.contender.result.synthetic}
            | {"model_note": " ".join(s.contender.remarks)}
            for s in self.scores
        ]
        return {"format_version": 1, "scores": records, "notes": self.notes()}

    def to_frame(self) -> pd.DataFrame:
        """One row for each cell."""
        import pandas as pd

        return pd.DataFrame(self.to_dict()["scores"])

    def __repr__(self) -> str:
        return self.markdown()

    def _repr_html_(self) -> str:
        return next(self._parts(Format.latex, [self._columns], [self._rows])).html()

    @cached_property
    def _cells(self) -> dict[tuple[Row, Column], Score]:
        return {(score.row, score.column): score for score in self.scores}

    @cached_property
    def _columns(self) -> list[Column]:
        return list(dict.fromkeys(score.column for score in self.scores))

    @cached_property
    def _rows(self) -> list[Row]:
        """Those of one mode together, and otherwise as they were given."""
        given = list(dict.fromkeys(s.row for s in sorted(self.scores, key=lambda s: s.contender.place)))
        modes = [mode for _, mode in given]
        return sorted(given, key=lambda row: modes.index(row[1]))

    def _of(self, column: Column) -> Score:
        return next(score for score in self.scores if score.column == column)

    def _chance(self, column: Column) -> float:
        return self._of(column).estimate.chance

    def _remarks(self, row: Row) -> list[str]:
        return list(dict.fromkeys(text for s in self.scores if s.row == row for text in s.contender.remarks))

    def _heading(self, column: Column) -> tuple[str, str, str]:
        data, metric = column.data, find_metric(column.metric)
        is_one = all(other.data == data for other in self._columns if other.data.task == data.task)
        marks = {
            "synthetic": self._of(column).contender.result.synthetic,
            f"v{data.version} {str(data.digest)[:4]}{(data.media_digest or '')[:4]}": not is_one,
        }
        task = f"{data.task} ({', '.join(held)})" if (held := those_that_hold(marks)) else data.task
        return task, column.track, metric.name + (" %" if metric.bounds[1] == 1 else "")

    def _parts(self, form: Format, across: list[list[Column]], down: list[list[Row]]) -> Iterator[Table]:
        """Each part is whole in itself, but for the notes, which come with the last."""
        blocks = [(c, r) for c in across for r in down if any((row, one) in self._cells for row in r for one in c)]
        for number, (columns, rows) in enumerate(blocks, 1):
            part = self._table(form, columns, rows)
            if len(blocks) > 1:
                later = ", with the notes in the last" if number < len(blocks) else ""
                part = replace(part, title=f"{part.title} (part {number} of {len(blocks)}{later})")
            yield replace(part, notes=self.notes(form)) if number == len(blocks) else part

    def _table(self, form: Format, columns: list[Column], rows: list[Row]) -> Table:
        numbers, has_modes = footnotes(self.scores), len({mode for _, mode in self._rows}) > 1
        metrics = {self._heading(column)[2] for column in columns}
        title = f"Scores: {min(metrics)}" if len(metrics) == 1 else "Scores"
        headings = [
            Rich(task, track if len(metrics) == 1 else f"{track}, {metric}")
            for task, track, metric in map(self._heading, columns)
        ]
        lines: list[list[Cell]] = []
        for row in (row for row in rows if any((row, column) in self._cells for column in columns)):
            name = row[0] + "".join(f" ({numbers[remark]})" for remark in self._remarks(row))
            cells = [_cell(self._cells.get((row, column)), form) for column in columns]
            lines.append([name, row[1], *cells] if has_modes else [name, *cells])
        chance = [find_metric(column.metric).text(self._chance(column)) for column in columns]
        lead = ["Model", "Mode"] if has_modes else ["Model"]
        return Table(title, [*lead, *headings], [*lines, ["Chance", *[""] * (len(lead) - 1), *chance]])

    def _fitting_the_terminal(self) -> list[list[Column]]:
        whole, width = self._table(Format.terminal, self._columns, self._rows), terminal_width()
        widths = [2 + max(map(_width, cells)) for cells in zip(whole.columns, *whole.rows, strict=True)]
        lead = min(sum(widths[: -len(self._columns)]), width // 2)
        return _even(self._columns, max(1, (width - lead) // max(widths[-len(self._columns) :])))


def table(
    *sources: Source | Sequence[Source],
    tasks: str | Sequence[str] = (),
    tracks: str | Sequence[str] = (),
    metric: str | Sequence[str] = (),
) -> PaperTable:
    """A row for each model among these runs and submissions, and a column for each track and metric."""
    given = [one for source in sources for one in (source if isinstance(source, list | tuple) else [source])]
    return PaperTable(
        scores_of(given, *([one] if isinstance(one, str) else one or () for one in (tasks, tracks, metric)))
    )


def _even(items: list[Any], most: int) -> list[list[Any]]:
    """In as few lists as may be, of like length."""
    count = -(-len(items) // most)
    return [items[-(-part * len(items) // count) : -(-(part + 1) * len(items) // count)] for part in range(count)]


def _width(cell: Cell) -> int:
    return max(len(cell.text), len(cell.detail)) if isinstance(cell, Rich) else len(str(cell))


def _cell(score: Score | None, form: Format) -> Cell:
    if score is None:
        return MISSING
    text, estimate = find_metric(score.column.metric).text, score.estimate
    value = text(estimate.value) + ("" if score.spread is None else f" ± {text(score.spread)}")
    interval = "" if estimate.low is None or estimate.high is None else f"[{text(estimate.low)}, {text(estimate.high)}]"
    if form is Format.terminal:  # A log keeps no bold type.
        value = f"{value} {score.mark}".strip()
    return Rich(value, interval, "bold" if score.mark == "best" else "underline" if score.mark else "")


def _scaled(column: Column, value: float | None) -> float | None:
    return value and round(value * (100 if find_metric(column.metric).bounds[1] == 1 else 1), 4)


def _figures(score: Score | None) -> list[Cell]:
    if score is None:
        return [None] * 6
    values = (score.estimate.value, score.estimate.low, score.estimate.high, score.spread)
    return [*(_scaled(score.column, value) for value in values), score.contender.result.seeds, score.mark]
