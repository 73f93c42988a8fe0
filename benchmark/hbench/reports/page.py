"""The page: scores, each task as its kind shows it, and provenance."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment
from jinja2.utils import htmlsafe_json_dumps
from msgspec import structs, to_builtins

from hbench._util.documents import to_json
from hbench._util.errors import HbenchError, UnavailableError
from hbench._util.files import write_atomically
from hbench._util.progress import say
from hbench._util.templating import templates
from hbench._util.wording import duration
from hbench.formats.embedding import panel_address
from hbench.formats.labels import isolated
from hbench.formats.rendering import Cell, Table
from hbench.kinds import find_kind
from hbench.kinds.finished import View
from hbench.reports.finished import finished_task
from hbench.runs.naming import setting_texts
from hbench.runs.run import Run
from hbench.submissions.privacy import run_without_folders

MOST_COLUMNS = 64
LONGEST_TEXT = 300
TEMPLATES = Path(__file__).with_name("templates")


def write_report(run: Run, target: Path | None = None, all_media: bool = False) -> Path:
    target = (target or run.path / "report.html").absolute()
    if target.is_dir():
        target /= f"{run.path.absolute().name}.html"
    if target.suffix.lower() not in (".html", ".htm"):
        raise HbenchError(f"{target} would not open in a browser. Give --out a name that ends in .html.")
    write_atomically(target, render(run, all_media))
    return target


def render(run: Run, all_media: bool = False) -> str:
    run = run_without_folders(run)
    run = replace(run, plan=structs.replace(run.plan, model=isolated(run.model)))
    tasks = [_task(run, name, scores, all_media) for name, scores in zip(run.facts, run.tables(), strict=True)]
    folders = dict.fromkeys(find_kind(result.kind).folder for result in run.results)
    files = [TEMPLATES / "page.js", *(file for folder in folders for file in folder.glob("view.js"))]
    script = "\n".join(file.read_text("utf-8") for file in files)
    # The browser runs only the script that has this digest, whatever a user's text might hold.
    digest = b64encode(sha256(script.encode()).digest()).decode()
    page = _environment().get_template("page.html")
    return page.render(run=run, tasks=tasks, provenance=list(_provenance(run)), script=script, script_digest=digest)


def _environment(*folders: Path) -> Environment:
    environment = templates(*folders, TEMPLATES)
    environment.filters |= {"address": panel_address, "as_data": _as_data, "isolated": isolated, "shown": _shown}
    environment.globals["most_columns"] = MOST_COLUMNS
    return environment


def _shown(cell: Cell) -> str:
    """A long text loses its middle, since names often differ only at their end."""
    text, half = "" if cell is None else str(cell), LONGEST_TEXT // 2
    return isolated(text if len(text) <= LONGEST_TEXT else f"{text[:half]}…{text[-half:]}")


def _as_data(view: View) -> str:
    """For the kind's script to read."""
    return htmlsafe_json_dumps(to_builtins(view), partial(to_json, indent=-1))


def _task(run: Run, name: str, scores: Table, all_media: bool) -> dict[str, object]:
    manifest = run.task(name).manifest
    kind = find_kind(manifest.kind)
    try:
        view, missing = kind.view(replace(finished_task(run, name), all_media=all_media)), ""
    except UnavailableError as error:
        say(str(error))  # It may name this machine's folders, which stay out of the page.
        view, missing = None, "Only the scores are shown, because the task's labels are not at hand."
    template = view and _environment(kind.folder).get_template("view.html")
    scores = replace(scores, title=scores.title.replace(f" on {name} ", f" on {isolated(name)} "))
    return {
        "name": name,
        "manifest": manifest,
        "scores": scores,
        "view": view,
        "template": template,
        "missing": missing,
    }


def _provenance(run: Run) -> Iterator[tuple[str, str]]:
    plan, provenance = run.plan, run.provenance
    origin = "predictions made elsewhere" if plan.external else "a live object"
    yield "Command", provenance.command or f"None: the run is of {origin}."
    yield "Started", provenance.started
    yield "Settings", ", ".join(map("=".join, setting_texts(plan.settings).items())) or "the model's defaults"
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
