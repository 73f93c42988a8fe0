"""A part of an analysis, and its files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hbench._util.errors import UnavailableError
from hbench._util.files import safe_name, write_atomically
from hbench.formats.plots import Plot
from hbench.formats.rendering import Format, Table

SUFFIXES = {Format.markdown: "md", Format.csv: "csv", Format.latex: "tex"}


@dataclass(frozen=True)
class Section:
    """One part of an analysis: some tables, and perhaps a plot."""

    name: str
    """Stands in the names of its files."""
    heading: str
    tables: Sequence[Table]
    plot: Plot | None = None

    def save(self, folder: Path, prefix: str, form: Format) -> str | None:
        """Tables in `form`, or as CSV beside a terminal's. The plot as PNG, or as PDF for LaTeX, or why it is not."""
        stem = f"{safe_name(prefix)}-{self.name}"
        for number, table in enumerate(self.tables, start=1):
            save_tables([table], folder, f"{stem}-{number}" if len(self.tables) > 1 else stem, form)
        if self.plot:
            kind = "pdf" if form is Format.latex else "png"
            try:
                write_atomically(folder / f"{stem}.{kind}", self.plot.render(kind))
            except UnavailableError as error:
                write_atomically(folder / f"{stem}.svg", self.plot.render("svg"))
                return f"{error} Until then, plots with those letters are saved as SVG, which keeps them as text."
        return None


def save_tables(tables: Sequence[Table], folder: Path, stem: str, form: Format) -> None:
    """Saves the tables in one file."""
    form = form if form in SUFFIXES else Format.csv
    write_atomically(folder / f"{stem}.{SUFFIXES[form]}", "\n".join(getattr(table, form)() for table in tables))
