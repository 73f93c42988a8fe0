"""hbench table"""

from pathlib import Path
from typing import Annotated

import typer

from hbench._util.documents import to_json
from hbench._util.progress import say
from hbench.cli import options
from hbench.formats.rendering import Format

app = typer.Typer()


@app.command()
def table(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs or submissions.")],
    task: Annotated[list[str] | None, typer.Option(help="Only these tasks.")] = None,
    track: Annotated[list[str] | None, typer.Option(help="Only these tracks.")] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(help="Any of ours or of ranx's. May be repeated. By default, the ranking metric."),
    ] = None,
    form: options.Form = Format.terminal,
    json: options.Json = False,
) -> None:
    """Models by tasks, with intervals, the spread over seeds, and the best and its ties."""
    from hbench.tabulation import paper_table

    made = paper_table.table(*runs, tasks=task or (), tracks=track or (), metric=metric or ())
    if json:
        print(to_json(made.to_dict()))
        return
    made.show(form)
    if form is Format.csv:
        say("\n".join(made.notes(form)))
