"""hbench analyse and hbench inspect"""

from pathlib import Path
from typing import Annotated

import typer

from hbench.cli import options
from hbench.formats.rendering import Format

app = typer.Typer()

RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="The folder that `hbench evaluate` printed.")]


@app.command()
def analyse(
    run: RunPath,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where tables and plots go. By default, RUN/analysis.")
    ] = None,
    form: options.Form = Format.terminal,
    refits: Annotated[
        int, typer.Option(metavar="N", min=0, help="Also test against chance by training again, N times over.")
    ] = 0,
) -> None:
    """Analyse an EEG run in tables and plots. They follow the paper on stimulus against self-report."""
    from hbench._util.progress import say, with_progress
    from hbench.reports.finished import analyses
    from hbench.runs.run import load_run

    finished = load_run(run)
    folder = out or finished.path / "analysis"
    with options.quiet_stdout():
        found = analyses(finished, refits)
    for analysis in found:
        for table in (table for section in analysis.sections for table in section.tables):
            table.show(form)
        for section in with_progress(analysis.sections, "Drawing"):
            section.save(folder, analysis.task, form)
        for remark in analysis.left_out:
            say(remark)
    say(f"Saved the tables and plots in {folder}")


@app.command()
def inspect(
    run: RunPath,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The page to write. By default, RUN/report.html.")
    ] = None,
) -> None:
    """Show what a run got right and wrong. It writes one self-contained HTML page."""
    from hbench.reports.page import write_report
    from hbench.runs.run import load_run

    print(f"Wrote {write_report(load_run(run), out)}")
