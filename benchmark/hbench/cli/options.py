"""Options and output that several commands share."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hbench._util.documents import to_json
from hbench._util.errors import HbenchError
from hbench.formats.rendering import Format

if TYPE_CHECKING:
    from hbench.runs.run import Run

Json = Annotated[bool, typer.Option("--json", help="Write one JSON object to standard output, and nothing else.")]
Form = Annotated[Format, typer.Option("--format", help="How to print tables.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A keyword argument of the model.")
]
Device = Annotated[str | None, typer.Option(help="For a model that takes `device`, such as cpu or cuda.")]
Shares = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH|MODULE", help="It holds nothing learnt, so folds may share it. May be repeated."),
]
Jobs = Annotated[int, typer.Option(help="Local processes to spread the folds over.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to send the folds to.")]
RunsFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where run folders are made.")]
TaskName = Annotated[str, typer.Argument(metavar="TASK", help="A task's name, or the path of a task.toml.")]
MODEL_HELP = "A built-in's name, my_model, path/my_model.py, or package.module:attribute."


def parse_settings(pairs: list[str] | None) -> dict[str, object]:
    from hbench.models.settings import parse_setting

    settings = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise HbenchError(f"--set takes KEY=VALUE, as in --set epochs=10, and got {pair!r}.")
        if name.strip() in settings:
            raise HbenchError(f"--set gives {name.strip()} twice. Keep one, and make a run for each value to compare.")
        settings[name.strip()] = parse_setting(value)
    return settings


@contextmanager
def quiet_stdout() -> Iterator[None]:
    """What a model prints, from Python, compiled code or a worker, goes to standard error."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def show_run(run: "Run", json: bool) -> None:
    if json:
        print(to_json(run.to_dict()))
        return
    for table in run.tables():
        table.show()
    print(f"Saved in {run.path}{', as made outside the evaluator' if run.plan.external else ''}")
