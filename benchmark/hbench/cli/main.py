"""The `hbench` command. Commands import what they need only when they run."""

import atexit
import errno
import gc
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from hbench._util.errors import HbenchError
from hbench._util.progress import say
from hbench.cli import authoring, data, evaluate, listing, reports, sharing, table
from hbench.cli.supervisor import continue_in_child
from hbench.core.registry import entry_points_of

RUNS_MODELS = {"evaluate", "check", "fit", "reproduce", "analyse"}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"hbench {version('hbench')}")
        raise typer.Exit


def _options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """The benchmark suite for touch. Start with: hbench evaluate classic --suite demo"""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in (evaluate, listing, authoring, reports, sharing, table, data):
        app.add_typer(module.app)
    for point in entry_points_of("hbench.commands"):
        app.add_typer(point.load())
    return app


def _tune_process() -> None:
    """Together, these take a third off a scikit-learn run on two cores."""
    # NumPy and SciPy each bring an OpenBLAS, whose idle threads otherwise spin against the other's.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # Imports make many objects and little garbage, and nothing needs collecting at exit.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)


def main() -> None:
    _tune_process()
    if RUNS_MODELS.intersection(sys.argv[1:2]):
        continue_in_child()
    try:
        build_app()(prog_name="hbench")
    except (HbenchError, OSError) as error:
        if os.environ.get("HBENCH_DEBUG"):
            raise
        say("\n".join([f"Error: {_describe(error)}", *getattr(error, "__notes__", ())]))
        sys.exit(1)


def _describe(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full ({error}). Free some space, or move HBENCH_HOME or --out to another disk."
    return f"{error}. Check the path and its permissions."
