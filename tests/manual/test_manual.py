"""The manual builds, its reference is current, and its tutorials print what they show."""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from manual import reference
from manual.transcripts import DOCS, TUTORIALS, agree, replayed

REFRESH = "Run: python tests/manual/refresh.py"


@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_prints_what_it_shows(name, request):
    if name != "extending":
        request.getfixturevalue("mirror")
    shown = TUTORIALS[name].read_text()
    real = replayed(shown, Path.cwd())
    if not agree(shown, real):
        assert real == shown, f"{REFRESH} {name}"


@pytest.mark.parametrize(
    ("real", "agrees"),
    [
        ("ps   61.4 *  p = 0.031", True),
        ("ps 62.3 * p = 0.030", False),
        ("ps 61.3 * p = 0.130", False),
        ("ps 61.3 p = 0.030", False),
        ("sr 61.3 * p = 0.030", False),
    ],
)
def test_only_rounding_may_differ_from_what_is_shown(real, agrees):
    assert agree("ps 61.3 * p = 0.030", real) == agrees


@pytest.mark.parametrize(("page", "module"), reference.MODULES.items())
def test_every_public_name_has_one_entry(page, module):
    names, public = reference.ENTRY.findall((DOCS / page).read_text()), import_module(module)
    assert sorted(names) == public.__all__, f"Give each name a heading in its group of docs/{page}. {REFRESH}"
    assert all(getattr(public, name) is not None for name in names)


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_is_current(page):
    assert (DOCS / page).read_text() == reference.generated(page), REFRESH


def test_it_builds_without_a_warning_and_loads_nothing_from_other_hosts():
    """Sphinx warns of a broken link, and of a page that the front page does not list."""
    command = [sys.executable, "-m", "sphinx", "--fail-on-warning", "--quiet", DOCS, "manual"]
    repository = {"HBENCH_REPOSITORY": "https://example.org/lab/hbench"}
    done = subprocess.run(command, env=os.environ | repository, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    loads = re.compile(r"""(?:\bsrc=|<link[^>]*href=|url\(|@import )["']?(?:https?:)?//""")
    files = [*Path("manual").rglob("*.html"), *Path("manual").rglob("*.css")]
    assert [file for file in files if loads.search(file.read_text())] == []
    front = Path("manual/index.html").read_text()
    assert 'href="https://example.org/lab/hbench/blob/HEAD/CONTRIBUTING.md"' in front and "toctree-l1" in front
