"""hbench data publish and hbench model-card"""

from pathlib import Path
from typing import Annotated

import typer

from hbench._util.documents import to_json
from hbench._util.errors import HbenchError
from hbench._util.progress import say
from hbench.cli import data, options
from hbench.own.loading import find_task

app = typer.Typer()


@data.commands.command()
def publish(
    task: options.TaskName,
    repo: Annotated[str, typer.Option(metavar="OWNER/NAME", help="A data set repository, made if need be.")],
    pin: Annotated[bool, typer.Option("--pin", help="Write the revision into the task's manifest.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the files, and upload nothing.")] = False,
) -> None:
    """Push a task's frozen splits to the Hugging Face Hub, and print the revision to pin."""
    from hbench.hub import publishing

    found = find_task(task)
    if pin and found.fingerprint:
        raise HbenchError(f"{task} is your own task, which has no manifest to pin a copy in. Leave --pin out.")
    if not found.manifest.redistributable:
        say(f"No stated licence covers all of {found.name}, so its copy holds only ids and splits.")
    if dry_run:
        with publishing.bundled(found, repo) as paths:
            print(*(f"{path.stat().st_size:>13,}  {name}" for name, path in paths.items()), sep="\n")
        return
    copy = publishing.publish(found, repo)
    print(to_json({"hub": copy}))
    if pin:
        publishing.pin(found, copy)
    say(f"Published revision {copy.revision}. " + (f"Pinned in {found.path}." if pin else "--pin records it."))


@app.command()
def model_card(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder made by `evaluate` or `score`.")],
    name: Annotated[str | None, typer.Option(help="The model's name on the card.")] = None,
) -> None:
    """Print a run's scores as the metadata of a Hub model card."""
    from hbench.hub.model_card import card_metadata
    from hbench.runs.run import load_run

    print(card_metadata(load_run(run), name))
