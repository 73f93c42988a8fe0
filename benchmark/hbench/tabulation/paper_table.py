"""Models by tasks, as a paper prints them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from math import ceil
from typing import TYPE_CHECKING, Any

from msgspec import to_builtins

from hbench._util.wording import those_that_hold
from hbench.formats.rendering import Cell, Format, Rich, Table, terminal_width
from hbench.metrics.catalog import find_metric
from hbench.submissions.contenders import Source
from hbench.tabulation.notes import MISSING, footnotes, notes_on
from hbench.tabulation.scores import Column, Row, Score, scores_of

if TYPE_CHECKING:
    import pandas as pd

PAGE_CHARACTERS, PAGE_ROWS = 95, 14
"""What one LaTeX table holds before its type gets too small, or it outgrows a page."""
LEGENDS = {
    Format.terminal: ("best", "tie"),
    Format.markdown: ("Bold", "Italic"),
    Format.csv: ("best", "tie"),
    Format.latex: ("Bold", "Underlined"),
}


@dataclass(frozen=True, repr=False)
class PaperTable:
    scores: list[Score]

    def show(self, form: Format = Format.terminal) -> None:
        if form is not Format.terminal:
            print(getattr(self, form.value)(), end="")
            return
        for part in self._parts(form, terminal_width(), len(self._rows)):
            part.show()

    def markdown(self) -> str:
        return self._table(Format.markdown, self._columns, self._rows, self.notes(Format.markdown)).markdown()

    def latex(self) -> str:
        """Needs the packages booktabs and graphicx. A table too large for a page comes in several."""
        return "\n".join(part.latex() for part in self._parts(Format.latex, PAGE_CHARACTERS, PAGE_ROWS))

    def csv(self) -> str:
        """Each figure has a column of its own, in the unit of the other formats."""
        parts = ("", " low", " high", " sd", " seeds", " mark")
        names = [" ".join(self._heading(column)) + part for column in self._columns for part in parts]
        rows: list[list[Cell]] = []
        for row in self._rows:
            figures = [cell for column in self._columns for cell in _figures(self._cells.get((row, column)))]
            rows.append([*row, *figures, " ".join(text for text, _ in self._footnotes[row])])
        chance = [cell for c in self._columns for cell in (_scaled(c, self._chance(c)), *[None] * (len(parts) - 1))]
        return Table("", ["Model", "Mode", *names, "Notes"], [*rows, ["Chance", None, *chance, None]]).csv()

    def notes(self, form: Format = Format.terminal) -> list[str]:
        return notes_on(self.scores, self._numbers, *LEGENDS[form])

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
        return self._table(Format.markdown, self._columns, self._rows, self.notes(Format.latex)).html()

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

    @cached_property
    def _footnotes(self) -> dict[Row, list[tuple[str, set[Column]]]]:
        return footnotes(self.scores)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        texts = dict.fromkeys(text for row in self._rows for text, _ in self._footnotes[row])
        return {text: number for number, text in enumerate(texts, 1)}

    def _numbered(self, row: Row, columns: list[Column]) -> dict[str, int]:
        return {text: self._numbers[text] for text, where in self._footnotes[row] if where.intersection(columns)}

    def _heading(self, column: Column) -> tuple[str, str, str]:
        data, metric = column.data, find_metric(column.metric)
        is_one = all(other.data == data for other in self._columns if other.data.task == data.task)
        marks = {
            "synthetic": self._of(column).contender.result.synthetic,
            f"v{data.version} {str(data.digest)[:4]}{(data.media_digest or '')[:4]}": not is_one,
        }
        task = f"{data.task} ({', '.join(held)})" if (held := those_that_hold(marks)) else data.task
        return task, column.track, metric.name + (" %" if metric.bounds[1] == 1 else "")

    def _parts(self, form: Format, width: int, height: int) -> Iterator[Table]:
        """On paper each part has its own notes, since it may land on another page."""
        blocks = [
            (columns, rows)
            for columns in self._across(form, width)
            for rows in _even(self._rows_with(columns), ceil(len(self._rows_with(columns)) / height))
        ]
        for number, (columns, rows) in enumerate(blocks, 1):
            notes = self.notes(form) if number == len(blocks) else []
            if form is Format.latex:
                scores = [score for score in self.scores if score.column in columns and score.row in rows]
                numbered = {text: n for row in rows for text, n in self._numbered(row, columns).items()}
                notes = notes_on(scores, numbered, *LEGENDS[form])
            part = self._table(form, columns, rows, notes)
            yield replace(part, title=f"{part.title} (part {number} of {len(blocks)})") if blocks[1:] else part

    def _across(self, form: Format, width: int) -> list[list[Column]]:
        """As many whole tasks side by side as fit. One that does not fit alone is cut evenly."""

        def fits(columns: list[Column]) -> bool:
            made = self._table(form, columns, self._rows_with(columns))
            lines = [made.columns, *(row for row in made.rows if len(row) > 1)]
            widths = [2 + max(map(_width, cells)) for cells in zip(*lines, strict=True)]
            figures = max(sum(widths[-len(columns) :]), sum(map(len, set(made.spans))))
            return len(columns) == 1 or min(sum(widths[: -len(columns)]), width // 2) + figures <= width

        blocks: list[list[Column]] = []
        for _, same in groupby(self._columns, lambda column: column.data):
            task = list(same)
            if blocks and fits(blocks[-1] + task):
                blocks[-1] += task
            else:
                cuts = (_even(task, count) for count in range(1, len(task) + 1))
                blocks += next(cut for cut in cuts if all(map(fits, cut)))
        return blocks

    def _rows_with(self, columns: list[Column]) -> list[Row]:
        return [row for row in self._rows if any((row, column) in self._cells for column in columns)]

    def _table(self, form: Format, columns: list[Column], rows: list[Row], notes: Sequence[str] = ()) -> Table:
        """LaTeX heads the rows of a mode and the columns of a task once. The others give the mode a column."""
        tasks, tracks, metrics = zip(*map(self._heading, columns), strict=True)
        on_paper, has_modes, one_metric = (
            form is Format.latex,
            len({mode for _, mode in self._rows}) > 1,
            len(set(metrics)) == 1,
        )
        lead = ["Model", "Mode"] if has_modes and not on_paper else ["Model"]
        headings = []
        for place, (task, track, metric) in enumerate(zip(tasks, tracks, metrics, strict=True)):
            again = form is Format.terminal and task in tasks[:place]
            if on_paper:
                headings.append(Rich(track, "" if one_metric else metric))
            else:
                headings.append(Rich("" if again else task, track if one_metric else f"{track}, {metric}"))
        lines: list[list[Cell]] = []
        for mode, alike in groupby(rows, lambda row: row[1]):
            lines += [[mode]] if has_modes and on_paper else []
            for row in alike:
                name = row[0] + "".join(f" ({number})" for number in self._numbered(row, columns).values())
                cells = [_cell(self._cells.get((row, column)), form) for column in columns]
                lines.append([*(name, mode)[: len(lead)], *cells])
        lines += [["no model"]] if has_modes and on_paper else []
        chance = [find_metric(column.metric).text(self._chance(column)) for column in columns]
        lines.append([*("Chance", "")[: len(lead)], *chance])
        title = f"Scores: {metrics[0]}" if one_metric else "Scores"
        return Table(title, [*lead, *headings], lines, notes, ["", *tasks] if on_paper else ())


def table(
    *sources: Source | Sequence[Source],
    tasks: str | Sequence[str] = (),
    tracks: str | Sequence[str] = (),
    metric: str | Sequence[str] = (),
) -> PaperTable:
    """A row for each model among these runs and submissions, and a column for each track and metric.

    The table has the methods `markdown`, `latex`, `csv`, `to_frame` and `to_dict`.
    """
    given: list[Any] = [one for source in sources for one in (source if isinstance(source, list | tuple) else [source])]
    return PaperTable(
        scores_of(given, *([one] if isinstance(one, str) else one or () for one in (tasks, tracks, metric)))
    )


def _even(items: list[Any], count: int) -> list[list[Any]]:
    return [items[ceil(part * len(items) / count) : ceil((part + 1) * len(items) / count)] for part in range(count)]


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
