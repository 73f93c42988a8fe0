"""hbench data export and hbench score"""

from pathlib import Path
from typing import Annotated

import typer

from hbench.cli import data, options
from hbench.core.results import Mode
from hbench.own.loading import find_task

app = typer.Typer()


@data.commands.command()
def export(
    task: options.TaskName,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder. By default, TASK-export.")] = None,
) -> None:
    """Write a task's inputs as files for MATLAB, R or JAX."""
    from hbench.exchange.export import export_task

    found = find_task(task)
    folder = out or Path(f"{found.name}-export")
    export_task(found, folder)
    print(f"Wrote {folder}. Its README.md says what to predict.")


@app.command()
def score(
    task: options.TaskName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of predictions, or a TREC run.")],
    name: Annotated[str | None, typer.Option(help="The model's name. By default, the file's.")] = None,
    track: Annotated[list[str] | None, typer.Option(help="The track, if the file does not say.")] = None,
    mode: Annotated[Mode, typer.Option(help="What the model learnt from the fold's training set.")] = "trained",
    transductive: Annotated[
        bool, typer.Option("--transductive", help="An answer depended on other test items.")
    ] = False,
    train_on: Annotated[
        str | None, typer.Option(metavar="TASK", help="The task that it was fitted on instead.")
    ] = None,
    out: options.RunsFolder = Path("runs"),
    json: options.Json = False,
) -> None:
    """Score predictions made elsewhere, and keep them as a run."""
    from hbench.exchange.external_run import score_file

    run = score_file(
        find_task(task),
        file,
        name=name,
        tracks=track or (),
        mode=mode,
        transductive=transductive,
        source=find_task(train_on) if train_on else None,
        out=out,
    )
    options.show_run(run, json)
