"""hbench new and hbench check"""

from pathlib import Path
from typing import Annotated

import typer

from hbench._util.errors import HbenchError
from hbench._util.files import write_atomically
from hbench.cli import options
from hbench.core.registry import built_ins

app = typer.Typer()


@app.command()
def new(
    kind: Annotated[str, typer.Argument(metavar="KIND", help="A kind of task, as `hbench models` lists them.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as my_model.")],
) -> None:
    """Write a working model file to start from."""
    import shlex

    from hbench.kinds import find_kind

    if not (starter := find_kind(kind).folder / "starter.py.txt").is_file():
        raise HbenchError(f"The kind {kind} comes with no model to start from. Its package says what a model needs.")
    path = Path(name if name.endswith(".py") else f"{name}.py")
    if path.exists():
        raise HbenchError(f"{path} exists already. Choose another name.")
    if path.stem in built_ins():
        raise HbenchError(f"{path.stem} is a built-in model. Choose another name.")
    write_atomically(path, starter.read_bytes())
    model = shlex.quote(str(path.with_suffix("")))
    print(f"Wrote {path}. Next:\n  hbench check {model}\n  hbench evaluate {model}")


@app.command()
def check(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=options.MODEL_HELP)],
    settings: options.Settings = None,
    shares: options.Shares = None,
    device: options.Device = None,
) -> None:
    """Try a model and explain what is wrong with it. It runs two folds of synthetic data."""
    from hbench.authoring.check import check_model

    with options.quiet_stdout():
        lines = list(check_model(model, options.parse_settings(settings), device, shares or []))
    print(*lines, sep="\n")
