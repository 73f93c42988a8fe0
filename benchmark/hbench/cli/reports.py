"""hbench analyse and hbench inspect"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hbench.cli import options
from hbench.formats.rendering import Format

if TYPE_CHECKING:
    from hbench.runs.run import Run

app = typer.Typer()

RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="The folder that `hbench evaluate` printed.")]
MovedTo = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="Where an own task of the run is now, if it cannot be found. May be repeated."),
]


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
    moved_to: MovedTo = None,
) -> None:
    """Analyse an EEG run in tables and plots. They follow the paper on stimulus against self-report."""
    from hbench._util.progress import say, with_progress
    from hbench.reports.finished import analyses

    finished = _opened(run, moved_to)
    folder = out or finished.path / "analysis"
    with options.quiet_stdout():
        found = analyses(finished, refits)
    for analysis in found:
        for table in (table for section in analysis.sections for table in section.tables):
            table.show(form)
        unsaved = [section.save(folder, analysis.task, form) for section in with_progress(analysis.sections, "Drawing")]
        for remark in [*analysis.left_out, *[remark for remark in unsaved if remark][:1]]:
            say(remark)
    say(f"Saved the tables and plots in {folder}")


@app.command()
def inspect(
    run: RunPath,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The page to write. By default, RUN/report.html.")
    ] = None,
    all_media: Annotated[
        bool, typer.Option("--all-media", help="Include every sound and wrong image, however large the page gets.")
    ] = False,
    moved_to: MovedTo = None,
) -> None:
    """Show what a run got right and wrong. It writes one self-contained HTML page."""
    from hbench.reports.page import write_report

    print(f"Wrote {write_report(_opened(run, moved_to), out, all_media)}")


def _opened(path: Path, places: list[Path] | None) -> "Run":
    from hbench.runs.run import load_run
    from hbench.runs.task_search import take_in

    run = load_run(path)
    for place in places or ():
        take_in(place, run.plan.tasks)
    return run
