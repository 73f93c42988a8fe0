"""A submission is public, so absolute paths lose their folders, which often name the user."""

import re
from pathlib import Path
from typing import Any

_ROOT = r"""(?:(?<![^\s=,"'(\[])|(?<=:)(?!//)|(?<=[^:/]/)(?=/))(?:file://)?(?:~\w*/|/|[A-Za-z]:[\\/]|\\\\)"""
_FOLDERS_IN_VALUE = re.compile(_ROOT + r"""(?:[^"\n=]*[\\/](?=[^\\/]))?(?=\S)""")
_FOLDERS_IN_PROSE = re.compile(_ROOT + r"""(?:[^\s"']*[\\/](?=[^\s\\/]))?(?=\S)""")


def setting_without_folders(value: Any) -> Any:
    """A value is one thing, so its path may hold spaces."""
    if isinstance(value, dict):
        return {setting_without_folders(name): setting_without_folders(item) for name, item in value.items()}
    if isinstance(value, list):
        return [setting_without_folders(item) for item in value]
    return _FOLDERS_IN_VALUE.sub("", _without_home(value)) if isinstance(value, str) else value


def prose_without_folders(text: str) -> str:
    return _FOLDERS_IN_PROSE.sub("", _without_home(text))


def _without_home(text: str) -> str:
    """Its last part is the user's name, and may hold a space."""
    return re.sub(rf"(?<![\w/]){re.escape(str(Path.home()))}(?![\w.-])", "~", text) if Path.home().name else text
