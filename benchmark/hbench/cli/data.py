"""hbench data"""

from pathlib import Path
from typing import Annotated

import typer

from hbench.cli import options
from hbench.registry import find_task

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Prepare, audit, freeze, export or publish a task's data.")
app.add_typer(commands, name="data")

Source = Annotated[
    Path | None, typer.Option("--from", metavar="DIR", help="A folder that holds the upstream files.")
]


@commands.command()
def prepare(task: options.TaskName, source: Source = None) -> None:
    """Build a task's frozen data. `evaluate` does so by itself where it can."""
    from hbench.data.store import load_frozen

    frozen = load_frozen(find_task(task), source)
    print(f"{frozen.key.manifest.name} is ready in {frozen.folder}")
    print(f"key digest   {frozen.key.digest}\nmedia digest {frozen.media_digest}")
