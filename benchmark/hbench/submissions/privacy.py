"""Submissions and reports are passed on, so absolute paths lose their folders, which often name the user."""

import dataclasses
import os
import re
import shlex
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hbench._util.home import home, mirror
from hbench.runs.run import Run

_ADDRESS = r"""\b(?!file:)[a-z][a-z0-9+]{1,15}://(?!/)[^\s"']*"""
_START = r"""(?:(?<![^\s=,;|<>@"'`\u2018\u201c(\[{])|(?<=:)(?!//)|(?<=\w/)(?=/))"""
_SURE_ROOT = r"(?:file:///|~(?:[A-Za-z_]\w*)?[\\/]|[A-Za-z]:[\\/]+)"
_ROOT = rf"(?:{_SURE_ROOT}|/+|\\{{2,}})"
_NAME = r"""(?:(?![,;:=][\\/])[^\s\\/"'`<>|]|(?<=\w)'(?=\w)){1,255}"""
_WORDS = r"[\w-]+(?: [\w()-]+){1,3}"
_FILE = rf"(?={_NAME}\.[A-Za-z])(?!{_NAME}[\\/])"
# A slash after a space is as often prose, as in "8 /12 Hz". So a path must lead to a file, or through a folder.
_IN_PROSE = (
    rf"{_START}(?:{_ROOT}(?:(?:{_NAME}|{_WORDS})[\\/]+)*{_FILE}"
    rf"|(?:{_ROOT}(?!\d)(?:{_NAME}[\\/]+)+|{_SURE_ROOT}(?:{_NAME}[\\/]+)*)(?={_NAME}))"
)
_IN_VALUE = rf"""(?<!\s){_START}{_ROOT}(?![\s\d])(?:(?![,;: ][/~])[^"\n])*[\\/](?=[^\s\\/"])"""
_FOLDERS_IN_PROSE = re.compile(rf"({_ADDRESS})|{_IN_PROSE}")
_FOLDERS_IN_VALUE = re.compile(rf"({_ADDRESS})|{_IN_VALUE}|{_IN_PROSE}")


def setting_without_folders(value: Any) -> Any:
    """A value is one thing, so its path may hold any number of spaces."""
    if isinstance(value, dict):
        return {setting_without_folders(name): setting_without_folders(item) for name, item in value.items()}
    if isinstance(value, list):
        return [setting_without_folders(item) for item in value]
    return _FOLDERS_IN_VALUE.sub(r"\1", _shortened(value)) if isinstance(value, str) else value


def prose_without_folders(text: str) -> str:
    return _FOLDERS_IN_PROSE.sub(r"\1", _shortened(text))


def run_without_folders(run: Run) -> Run:
    """To show. It still finds its predictions and tasks, but not its model."""
    command = run.provenance.command
    return dataclasses.replace(
        run,
        plan=replace(
            run.plan, model=setting_without_folders(run.model), settings=setting_without_folders(run.plan.settings)
        ),
        provenance=replace(
            run.provenance, command=command and shlex.join(setting_without_folders(shlex.split(command)))
        ),
        facts={task: replace(facts, note=prose_without_folders(facts.note)) for task, facts in run.facts.items()},
    )


def _shortened(text: str) -> str:
    """The folders known here become ~, whatever their names hold. The last part of one is often the user's name."""
    known = [str(folder) for folder in (Path.home(), Path.cwd(), home(), mirror()) if folder and folder.name]
    for folder in sorted(known, key=len, reverse=True):
        text = re.sub(rf"(?<![\w/.~]){re.escape(folder)}(?![\w-]|\.\w| \w+{re.escape(os.sep)})", "~", text)
    return text
