"""One table, rendered for the terminal, Markdown, CSV, LaTeX or HTML. A user's text stays text in each."""

import csv
import html
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from typing import Literal

from hbench.formats.latex import latex_text

_NUMBER = r"[-+]?(\d+(,\d{3})*(\.\d+)?|\.\d+|inf)([eE][-+]?\d+)?%?"
_FIGURES = re.compile(rf"{_NUMBER}(( to | ± |, | [(\[]){_NUMBER}[)\]]?)*( \([a-z ]+\))?|-")
"""A number, alone or with its interval."""


@dataclass(frozen=True)
class Rich:
    """A cell whose text may stand out, and whose detail is set below it where there is little room."""

    text: str
    detail: str = ""
    style: Literal["", "bold", "underline"] = ""

    def __str__(self) -> str:
        return f"{self.text} {self.detail}".strip()


Cell = str | int | float | Rich | None


class Format(StrEnum):
    """The forms in which a table can be printed."""

    terminal = "terminal"
    markdown = "markdown"
    csv = "csv"
    latex = "latex"


@dataclass(frozen=True)
class Table:
    """Rows of text and numbers that print in any `Format`. Users' text is escaped in each."""

    title: str
    columns: Sequence[str | Rich]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    spans: Sequence[str] = ()
    """For LaTeX: a heading above each column, of which equal neighbours join. A row of one cell is a heading too."""

    def show(self, form: Format = Format.terminal) -> None:
        """Print to standard output."""
        if form is Format.terminal:
            self._print()
        else:
            print(getattr(self, form.value)())

    def markdown(self) -> str:
        def line(cells: Sequence[Cell]) -> str:
            return f"| {' | '.join(map(_markdown, cells))} |"

        lines = [f"**{_markdown(self.title)}**", "", line(self.columns), "|---" * len(self.columns) + "|"]
        return "\n".join([*lines, *map(line, self.rows), *(f"\n{_markdown(note)}" for note in self.notes), ""])

    def csv(self) -> str:
        """The header and the rows alone, so that any program reads it."""
        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="\n").writerows(map(_csv, row) for row in (self.columns, *self.rows))
        return buffer.getvalue()

    def latex(self) -> str:
        """Needs the booktabs package. With graphicx, a table that is too wide is scaled to fit."""

        def line(cells: Sequence[Cell]) -> str:
            if len(cells) == 1 < len(self.columns):
                return rf"\addlinespace\multicolumn{{{len(self.columns)}}}{{l}}{{\emph{{{_latex(cells[0])}}}}} \\"
            return " & ".join(map(_latex, cells)) + r" \\"

        return "\n".join(
            [
                r"% Needs \usepackage{booktabs,graphicx}",
                r"\begin{table}[htbp]",
                r"\centering",
                rf"\caption{{{_latex(self.title)}}}",
                r"\providecommand{\resizebox}[3]{#3}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{'l' * len(self.columns)}}}",
                *(
                    r"\toprule",
                    *self._latex_spans(),
                    line(self.columns),
                    r"\midrule",
                    *map(line, self.rows),
                    r"\bottomrule",
                ),
                r"\end{tabular}}",
                r"\par\smallskip\footnotesize\raggedright",
                *(rf"{_latex(note)}\par" for note in self.notes),
                "\\end{table}\n",
            ]
        )

    def _latex_spans(self) -> list[str]:
        cells, rules, end = [], "", 0
        for text, same in groupby(self.spans):
            start, end = end + 1, end + len(list(same))
            cells.append(rf"\multicolumn{{{end - start + 1}}}{{l}}{{{_latex(text)}}}")
            rules += rf"\cmidrule(lr){{{start}-{end}}}" if text else ""
        return [" & ".join(cells) + r" \\", rules] if cells else []

    def html(self) -> str:
        def line(cells: Sequence[Cell], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{_html(cell)}</{tag}>' for cell in cells)}</tr>"

        head = f"<caption>{html.escape(self.title)}</caption><thead>{line(self.columns, 'th')}</thead>"
        notes = "".join(f"<p><small>{html.escape(note)}</small></p>" for note in self.notes)
        return f"<table>{head}<tbody>{''.join(line(row, 'td') for row in self.rows)}</tbody></table>{notes}"

    def _print(self) -> None:
        from rich import box, console, table, text

        terminal = console.Console(markup=False, highlight=False, emoji=False, width=terminal_width())

        def shown(cell: Cell) -> text.Text:
            if not isinstance(cell, Rich):
                return text.Text(_text(cell))
            return text.Text.assemble((_text(cell.text), cell.style), cell.detail and f"\n{_text(cell.detail)}")

        grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        names_fit = all(len(_text(row[0])) <= terminal.width // 3 for row in self.rows)
        for number, column in enumerate(self.columns):
            grid.add_column(shown(column), overflow="fold", no_wrap=names_fit and number == 0)
        for row in self.rows:
            grid.add_row(*map(shown, row))
        terminal.print(_text(self.title), style="bold")
        terminal.print(grid)
        for note in self.notes:
            terminal.print(_text(note), style="dim")
        terminal.print()


def terminal_width() -> int:
    from rich.console import Console

    terminal = Console()
    return terminal.width if terminal.is_terminal else 200  # A log or a pipe has no edge to wrap at.


def _text(cell: Cell) -> str:
    """On one line, without the control characters that could steer a terminal."""
    text = "" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else str(cell)
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def _html(cell: Cell) -> str:
    if not isinstance(cell, Rich):
        return html.escape(_text(cell))
    text = {"": "{}", "bold": "<b>{}</b>", "underline": "<u>{}</u>"}[cell.style].format(_html(cell.text))
    return f"{text}<br><small>{_html(cell.detail)}</small>" if cell.detail else text


def _markdown(cell: Cell) -> str:
    if isinstance(cell, Rich):
        stars = {"": "", "bold": "**", "underline": "*"}[cell.style]
        return f"{stars}{_markdown(cell.text)}{stars} {_markdown(cell.detail)}".strip()
    return re.sub(r"[\\`*|<>&~$]|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|^#", r"\\\g<0>", _text(cell))


def _latex(cell: Cell) -> str:
    if not isinstance(cell, Rich):
        return latex_text(_text(cell))
    text = {"": "%s", "bold": r"\textbf{%s}", "underline": r"\underline{%s}"}[cell.style] % _latex(cell.text)
    if not cell.detail:
        return text
    return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{text}\\[-2pt]\scriptsize {_latex(cell.detail)}\end{{tabular}}"


def _csv(cell: Cell) -> Cell:
    """A spreadsheet runs text that begins like a formula. Numbers are left as they are."""
    if not isinstance(cell, str | Rich):
        return cell
    text = _text(cell)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _FIGURES.fullmatch(text)
    return f"'{text}" if is_formula else text
