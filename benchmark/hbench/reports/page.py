"""The page: scores, each task as its kind shows it, and provenance."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from jinja2 import Environment

from hbench._util.documents import to_json
from hbench._util.errors import HbenchError, UnavailableError
from hbench._util.files import write_atomically
from hbench._util.templating import templates
from hbench._util.wording import duration, percent
from hbench.formats.embedding import plot_address
from hbench.formats.rendering import Table
from hbench.kinds import find_kind
from hbench.reports.finished import finished_task
from hbench.runs.run import Run
from hbench.submissions.privacy import prose_without_folders, run_without_folders, setting_without_folders

MOST_ROWS = 100
MOST_COLUMNS = 32
LONGEST_TEXT = 300


def write_report(run: Run, target: Path | None = None) -> Path:
    target = (target or run.path / "report.html").absolute()
    if target.is_dir():
        target /= f"{run.path.absolute().name}.html"
    if target.suffix.lower() not in (".html", ".htm"):
        raise HbenchError(f"{target} would not open in a browser. Give --out a name that ends in .html.")
    write_atomically(target, render(run))
    return target


def render(run: Run) -> str:
    run = run_without_folders(run)
    tasks = [_task(run, name, scores) for name, scores in zip(run.facts, run.tables(), strict=True)]
    return _environment().get_template("page.html").render(run=run, tasks=tasks, provenance=list(_provenance(run)))


def _environment(*folders: Path) -> Environment:
    environment = templates(*folders, Path(__file__).with_name("templates"))
    environment.finalize = _without_folders
    environment.filters |= {"percent": percent, "address": plot_address}
    environment.globals |= {"most_rows": MOST_ROWS, "most_columns": MOST_COLUMNS, "longest_text": LONGEST_TEXT}
    return environment


def _without_folders(shown: object) -> object:
    """Applied to all that the page shows: a remark may quote a path, and an item of an own task may be named by one."""
    if type(shown) is not str or shown.startswith("data:") or not ("/" in shown or "\\" in shown):
        return shown
    return setting_without_folders(shown) if PureWindowsPath(shown).root else prose_without_folders(shown)


def _task(run: Run, name: str, scores: Table) -> dict[str, object]:
    manifest = run.task(name).manifest
    kind = find_kind(manifest.kind)
    try:
        view, missing = kind.view(finished_task(run, name)), ""
    except UnavailableError as error:
        view, missing = None, f"Only the scores are shown, because the task's labels are not at hand. {error}"
    template = view and _environment(kind.folder).get_template("view.html")
    return {"manifest": manifest, "scores": scores, "view": view, "template": template, "missing": missing}


def _provenance(run: Run) -> Iterator[tuple[str, str]]:
    plan, provenance = run.plan, run.provenance
    origin = "predictions made elsewhere" if plan.external else "a live object"
    yield "Command", provenance.command or f"None: the run is of {origin}."
    yield "Started", provenance.started
    yield "Settings", to_json(plan.settings, indent=0) if plan.settings else "the model's defaults"
    yield "Seeds", str(plan.seeds)
    yield "Model's code", plan.code_digest or "not recorded"
    for planned in plan.tasks:
        facts, media = run.facts[planned.name], planned.media_digest or "not recorded"
        words = [f"version {planned.version}", f"key {planned.digest}", f"media {media}"]
        words += [f"{duration(facts.seconds)} over all folds"] if facts.seconds is not None else []
        words += [f"{facts.parameters:,} parameters"] if facts.parameters else []
        yield planned.name, ", ".join(words)
    for label, entries in (("Hardware", provenance.hardware), ("Libraries", provenance.versions)):
        yield label, ", ".join(f"{name} {value}" for name, value in entries.items())
