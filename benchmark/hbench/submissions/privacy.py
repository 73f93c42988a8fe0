"""Submissions and reports are passed on, so the paths that a run knows lose their folders, which often name the user.

Captions, names of classes and all other text stay as they are.
"""

import dataclasses
import os
import re
import shlex
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hbench._util.home import home, mirror
from hbench.models.settings import texts_among
from hbench.runs.run import Run

_ADDRESS = r"""\b(?!file:)[a-z][a-z0-9+]{1,15}://(?!/)[^\s"']*"""
_START = r"""(?:(?<![^=,;|@"'(\[{])|(?<=:)(?!//)|(?<=\w/)(?=/))"""
_ROOT = r"(?P<root>file:///|~(?:[A-Za-z_]\w*)?[\\/]|[A-Za-z]:[\\/]+|\\{2,}|/+)"
_FOLDERS = r"""(?P<folders>(?!\s)(?:(?![,;: ][/~])[^"\n])*[\\/])?"""
_PATH = re.compile(rf"""{_ADDRESS}|{_START}{_ROOT}{_FOLDERS}(?=(?P<name>[^\s\\/"][^\\/",;]*))""")


def setting_without_folders(value: Any) -> Any:
    """Of a setting's value or a model's name, either of which may be a path, or several with a separator."""
    if isinstance(value, dict):
        return {setting_without_folders(name): setting_without_folders(item) for name, item in value.items()}
    if isinstance(value, list):
        return [setting_without_folders(item) for item in value]
    if not isinstance(value, str):
        return value
    return _PATH.sub(lambda found: "" if _is_path(found) else found[0], with_own_folders_hidden(value))


def command_without_folders(command: str) -> str:
    """A prompt is text. What is no command of a shell keeps all but this machine's own folders."""
    try:
        words = shlex.split(command)
    except ValueError:
        return with_own_folders_hidden(command)
    for option, word in pairwise(["", *words]):
        if option != "--prompt" and (public := setting_without_folders(word)) != word:
            command = command.replace(shlex.quote(word), shlex.quote(public)).replace(word, public)
    return command


def run_without_folders(run: Run) -> Run:
    """To show. It still finds its predictions and tasks, but not its model."""
    plan, command = run.plan, run.provenance.command
    named = [plan.model, plan.reference or "", *texts_among(plan.settings), *(one.reference for one in plan.references)]
    public = setting_without_folders
    return dataclasses.replace(
        run,
        plan=replace(plan, model=public(plan.model), settings=public(plan.settings), shares=public(plan.shares)),
        provenance=replace(run.provenance, command=command and command_without_folders(command)),
        facts={
            task: replace(facts, note=_without(named, facts.note), shares=public(facts.shares))
            for task, facts in run.facts.items()
        },
    )


def with_own_folders_hidden(text: str) -> str:
    """The folders known here become ~, whatever their names hold. The last part of one is often the user's name."""
    known = [str(folder) for folder in (Path.home(), Path.cwd(), home(), mirror()) if folder and folder.name]
    for folder in sorted(known, key=len, reverse=True):
        text = re.sub(rf"(?<![\w/.~]){re.escape(folder)}(?![\w-]|\.\w| \w+{re.escape(os.sep)})", "~", text)
    return text


def _without(paths: Iterable[str], note: str) -> str:
    """A model's note may quote the paths that it was given."""
    folders = {found[0] for path in paths for found in _PATH.finditer(path) if _is_path(found)}
    for folder in sorted(folders, key=len, reverse=True):
        note = note.replace(folder, "")
    return with_own_folders_hidden(note)


def _is_path(found: re.Match[str]) -> bool:
    """A slash may also begin a syllable, as in /ba/da/. A path is deep, or has a real folder or a file."""
    if not found["root"] or found["root"][0] != "/":
        return bool(found["root"])
    first, _, others = (found["folders"] or "").partition("/")
    is_deep = others and not found.string.endswith("/")
    has_suffix = re.search(r"\.[A-Za-z]\w*(:[\w.]+)?$", found["name"])
    return bool(first and (is_deep or has_suffix or first in ("home", "Users") or os.path.isdir(f"/{first}")))  # noqa: PTH112
