"""The manual's examples run, and its links and commands exist."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from hbench.cli.main import build_app

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def blocks(page):
    return re.findall(r"^```(.*)\n((?:.*\n)*?)```$", page.read_text(), re.MULTILINE)


# The pages with a transcript run in tests/manual.
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if "```python\n" in p.read_text() and "```console" not in p.read_text()],
    ids=lambda page: page.name,
)
def test_python_examples_run(page):
    """In order. A block that begins with a file's name in a comment is saved under that name instead."""
    script = ""
    for language, code in blocks(page):
        if language in ("python", "toml") and (named := re.match(r"# (\S+\.(?:py|toml))\n", code)):
            script += f"open({named[1]!r}, 'w').write({code!r})\n"
        elif language == "python":
            script += code
    Path("examples.py").write_text(script)
    done = subprocess.run([sys.executable, "examples.py"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@each_page
def test_links_lead_to_files_and_headings_that_exist(page):
    for target, anchor in re.findall(r"\]\((?!https?:|mailto:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings}


@each_page
def test_commands_and_their_options_exist(page):
    lines = [
        line
        for language, code in blocks(page)
        if language != "console"
        for line in code.replace("\\\n", " ").splitlines()
    ]
    for text in re.findall(r"(?:^|bin/|&& )hbench ([a-z].*?)(?=&&|[|>#]|$)", "\n".join(lines), re.MULTILINE):
        command, words = typer.main.get_command(build_app()), shlex.split(text)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known | {"--help"}, text
