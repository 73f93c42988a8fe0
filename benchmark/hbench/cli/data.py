"""hbench data"""

from pathlib import Path
from typing import Annotated

import typer

from hbench.cli import options
from hbench.formats.rendering import Format
from hbench.own.loading import find_task, find_task_to_audit

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Prepare, audit, freeze, export or publish a task's data.")
app.add_typer(commands, name="data")

Source = Annotated[Path | None, typer.Option("--from", metavar="DIR", help="A folder that holds the upstream files.")]


@commands.command()
def prepare(task: options.TaskName, source: Source = None) -> None:
    """Build a task's frozen data. `evaluate` does so by itself where it can."""
    from hbench.kinds import load_task_data

    frozen = load_task_data(find_task(task), source)
    print(f"{frozen.key.manifest.name} is ready in {frozen.folder}")
    print(f"key digest   {frozen.key.digest}\nmedia digest {frozen.media_digest}")


@commands.command()
def audit(
    task: options.TaskName,
    source: Source = None,
    form: options.Form = Format.terminal,
    as_json: options.Json = False,
) -> None:
    """Report a task's sizes and chance levels, and its leaks and shortcuts."""
    from hbench._util.documents import to_json
    from hbench.authoring.audit import audit_task

    with options.quiet_stdout():
        report = audit_task(find_task_to_audit(task), source)
    if as_json:
        print(to_json(report))
    else:
        for table in report.tables():
            table.show(form)


@commands.command()
def freeze(
    task: options.TaskName,
    source: Source = None,
    new_version: Annotated[
        bool, typer.Option("--new-version", help="Raise the manifest's version, so that its digests may change.")
    ] = False,
) -> None:
    """Pin a task's folds and digests in its manifest, with its sizes, chance levels and audit."""
    from hbench.authoring.freezing import freeze_task

    path, manifest = freeze_task(find_task(task), source, new_version)
    print(f"{manifest.name} version {manifest.version} is pinned in {path}")
    print(f"key digest   {manifest.key_digest}\nmedia digest {manifest.media_digest or 'none: not at hand'}")
    for finding in manifest.audit:
        if finding.leak:
            print(f"Leak: {finding.text}")
