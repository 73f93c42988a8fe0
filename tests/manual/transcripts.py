"""Runs a tutorial as its reader would. In a `console` block, `$ ` starts a command, and the rest is its output."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
TUTORIALS = {page.stem: page for page in (*sorted(DOCS.glob("tutorials/*.md")), DOCS / "extending.md")}
TRANSCRIPT = re.compile(r"^```console\n(?:.*\n)*?```$", re.MULTILINE)
FILE = re.compile(r"^```\w+(?: (\S+\.json)\n|\n# (\S+\.(?:py|toml))\n)((?:.*\n)*?)```$", re.MULTILINE)
DECIMAL = re.compile(r"(-?\d+\.\d+)")
PROGRAMS = 'python() { "$PYTHON" "$@"; }; hbench() { python -m hbench "$@"; }; set -o pipefail; '


def output_of(command, folder):
    """Without what depends on the cache, the clock or the folder."""
    done = subprocess.run(
        ["bash", "-c", PROGRAMS + command],
        cwd=folder,
        env=os.environ | {"PYTHON": sys.executable, "COLUMNS": "100", "PYTHONUNBUFFERED": "1", "NO_COLOR": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}"
    text = done.stdout.replace(str(folder.resolve()), "/home/you/tutorial")
    lines = re.sub(r"\d{8}-\d{6}", "20270102-120000", text).splitlines()
    return "".join(line.rstrip() + "\n" for line in lines if not line.startswith(("Preparing ", "Waiting ")))


def save_files(page, folder):
    """Each block that names a file, in a first comment or after its language. A package is registered as pip would."""
    for name, commented, code in re.findall(FILE, page):
        path = folder / (name or commented)
        path.parent.mkdir(exist_ok=True)
        path.write_text(code)
    if (folder / "pyproject.toml").exists():
        groups = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"]
        lines = (f"[{group}]\n{name} = {target}\n" for group in groups for name, target in groups[group].items())
        (info := folder / "example-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: example\nVersion: 1\n")
        (info / "entry_points.txt").write_text("".join(lines))


def replayed(page, folder):
    """The page with today's output."""

    def replay(block):
        commands = re.findall(r"^\$ (.*)", block[0], re.MULTILINE)
        return "```console\n" + "".join(f"$ {command}\n{output_of(command, folder)}" for command in commands) + "```"

    save_files(page, folder)
    return TRANSCRIPT.sub(replay, page)


def split_decimals(page):
    """Its words without their layout, and the decimals between them."""
    parts = DECIMAL.split(" ".join(re.sub("─+", "─", page).split()))
    return parts[::2], parts[1::2]


def agree(shown, real):
    """A decimal may differ by 3 in its last digit, or a p-value by 0.02, since processors round differently."""
    (words, figures), (real_words, real_figures) = split_decimals(shown), split_decimals(real)
    return words == real_words and all(
        abs(float(a) - float(b)) <= (0.35 if len(a.partition(".")[2]) == 1 else 0.02)
        for a, b in zip(figures, real_figures, strict=True)
    )
