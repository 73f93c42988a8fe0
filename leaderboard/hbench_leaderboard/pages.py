"""The HTML pages. Every value is escaped, and every link within the site is relative."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment

from hbench.sdk import (
    all_kinds,
    counted,
    duration,
    find_metric,
    percent,
    plural,
    setting_texts,
    templates,
    to_json,
    with_progress,
)
from hbench_leaderboard import charts, wording
from hbench_leaderboard.boards import axis_of
from hbench_leaderboard.comparison import rival_of
from hbench_leaderboard.content import Site, marks_among, remarks_on
from hbench_leaderboard.downloads import csv_header, csv_lines
from hbench_leaderboard.links import Links
from hbench_leaderboard.marks import MARKS


def page_files(site: Site, links: Links) -> Iterator[tuple[str, str]]:
    environment = _environment(site, links)

    def page(path: str, template: str, **subject: object) -> tuple[str, str]:
        return path, environment.get_template(template).render(path=path, root="../" * path.count("/"), **subject)

    for name in ("index.html", "models.html", "compare.html", "submit.html", "about.html"):
        yield page(name, name)
    for name, task in site.tasks.items():
        yield page(f"tasks/{name}.html", "task.html", task=task)
    for model in with_progress(site.models, "Models' pages", len(site.models)):
        yield page(f"models/{model.submission.id}.html", "model.html", model=model)


def _environment(site: Site, links: Links) -> Environment:
    environment = templates(Path(__file__).with_name("templates"))
    words = (
        wording.capitalised,
        duration,
        wording.rough_count,
        wording.titled,
        wording.in_prose,
        wording.unit_of,
        wording.with_unit,
    )
    drawings = (charts.confusions, charts.cost_chart, charts.subject_chart, axis_of)
    helpers = (site.track_name, site.caveats, counted, find_metric, percent, plural, marks_among, remarks_on)
    formats = (to_json, setting_texts, csv_header, csv_lines)
    environment.filters |= {function.__name__: function for function in (*words, *drawings, *helpers, *formats)}
    environment.globals |= {
        "site": site,
        "links": links,
        "version": version("hbench"),
        "rival_of": rival_of,
        "KINDS": all_kinds(),
        "MARKS": MARKS,
    }
    return environment
