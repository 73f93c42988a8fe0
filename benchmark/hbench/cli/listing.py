"""hbench tasks and hbench models"""

import typer

from hbench._util.documents import to_json
from hbench.cli import options
from hbench.core import registry
from hbench.core.manifest import Manifest
from hbench.core.task import Task
from hbench.data.location import is_prepared
from hbench.formats.rendering import Table

app = typer.Typer()


@app.command()
def tasks(json: options.Json = False) -> None:
    """List the tasks. With size, chance level, licence and whether their data is at hand."""
    listed = registry.tasks().values()
    if json:
        shown = ("name", "version", "kind", "suite", "counts", "chance", "licence", "unseen")
        entries = [{name: getattr(task.manifest, name) for name in shown} | {"data": _state(task)} for task in listed]
        print(to_json({"format_version": 1, "tasks": entries}))
        return
    rows = [
        (
            task.name,
            task.manifest.suite,
            _size(task.manifest),
            _chance(task.manifest),
            _licence(task.manifest),
            _state(task),
        )
        for task in listed
    ]
    notes = [
        "Chance is in percent, for the first track's ranking metric. Demo tasks are synthetic.",
        "evaluate prepares data by itself. Where it says 'your files', run: hbench data prepare TASK --from DIR",
    ]
    Table("Tasks", ("Task", "Suite", "Size", "Chance", "Licence", "Data"), rows, notes).show()


@app.command()
def models(json: options.Json = False) -> None:
    """List the built-in models."""
    rows = [
        (
            f"{model.name}:{model.argument}" if model.argument else model.name,
            list(model.targets),
            model.extra,
            model.summary,
        )
        for model in registry.built_ins().values()
        if not model.wraps_networks
    ]
    if json:
        entries = [dict(zip(("name", "kinds", "extra", "summary"), row, strict=True)) for row in rows]
        print(to_json({"format_version": 1, "models": entries}))
        return
    cells = [(name, ", ".join(kinds), *rest) for name, kinds, *rest in rows]
    Table("Models", ("Model", "Kind", "Extra", "What it is"), cells, ["`hbench new` starts your own."]).show()


def _size(manifest: Manifest) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in list(manifest.counts.items())[:2])


def _chance(manifest: Manifest) -> str:
    chance = manifest.chance.get(manifest.tracks[0].name)
    return f"{100 * next(iter(chance.values())):.1f}" if chance else "unknown"


def _licence(manifest: Manifest) -> str:
    return manifest.licence.partition(". ")[0].rstrip(".")


def _state(task: Task) -> str:
    if is_prepared(task):
        return "at hand"
    if task.manifest.synthetic:
        return "generated"
    return "your files" if task.manifest.unseen else "to fetch"
