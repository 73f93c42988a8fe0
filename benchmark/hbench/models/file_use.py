"""The files that a model's code touches, as Python's audit events and `os.stat` show them.

Paths are text, as the model wrote them: there may be many thousands, and a relative one must stay relative.
"""

# ruff: noqa: PTH100
import os
import site
import stat
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from hbench._util.home import home, state_folder

LIBRARY_FOLDERS = tuple(
    folder + os.sep
    for folder in (
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
        *site.getsitepackages(),
        site.getusersitepackages(),
        str(Path(__file__).parents[1]),
    )
)
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib/", "/usr/share/")
_stat = os.stat
_current: "FileUse | None" = None


@dataclass
class FileUse:
    on_write: Callable[[str], None] = lambda path: None
    found: dict[str, int] = field(default_factory=dict)
    """When each file had last been changed as it was first touched. 0 if it was missing, or was replaced unread."""
    opened: set[str] = field(default_factory=set)
    """For reading."""
    examined: set[str] = field(default_factory=set)
    """Looked for. Compiled code, which raises no event, may have read these."""
    written: set[str] = field(default_factory=set)
    """With the folders that it made."""
    listed: set[str] = field(default_factory=set)
    ignored: tuple[str, ...] = field(default_factory=lambda: _ignored())

    @contextmanager
    def recording(self) -> Iterator[None]:
        global _current
        _listen()
        outer, _current, os.stat = (_current, os.stat), self, _recorded_stat
        try:
            yield
        finally:
            _current, os.stat = outer

    def add_unseen(self, named: Mapping[str, int], loading: "FileUse") -> None:
        """Adds the files that the model names, as they were beforehand, and those that it read as it loaded."""
        seen = set(map(os.path.abspath, (*self.found, *loading.opened)))
        for path, changed in named.items():
            if (changed or changed_at(path)) and os.path.abspath(path) not in seen and self._touch(path):
                self.found[path] = changed
                self.examined.add(path)
        self.found = loading.found | self.found
        self.opened |= loading.opened - loading.written
        self.examined |= loading.examined - loading.written
        self.listed |= loading.listed

    def examine(self, path: Any) -> None:
        if name := self._touch(path):
            self.examined.add(name)

    def _open(self, path: Any, flags: int) -> None:
        replaced = bool(flags & (os.O_TRUNC | os.O_EXCL))
        # tempfile opens the folder in which it makes a file, and that folder is not the model's.
        if (name := self._touch(path, replaced)) and not _is_folder(name):
            if not flags & os.O_WRONLY:
                self.opened.add(name)
            if flags & (os.O_WRONLY | os.O_RDWR) and name not in self.written:
                self.written.add(name)
                # A file that is merely open to change, as a database or a memory map is, may be the user's own.
                if replaced or flags & os.O_WRONLY or not self.found[name]:
                    self.on_write(name)

    def _touch(self, path: Any, replaced: bool = False) -> str | None:
        if not isinstance(path, str | bytes | os.PathLike):
            return None
        name = os.path.normpath(os.fsdecode(path))
        if os.path.abspath(name).startswith(self.ignored):
            return None
        if "__pycache__" in name:
            with suppress(ValueError):
                self._open(source_from_cache(name), os.O_RDONLY)
            return None
        if name not in self.found:
            self.found[name] = 0 if replaced else changed_at(name)
        return name


def changed_at(path: str) -> int:
    """In nanoseconds. 0 for a folder, and for what is missing."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := _stat(path)).st_mode):
            return status.st_mtime_ns
    return 0


def _is_folder(path: str) -> bool:
    with suppress(OSError, ValueError):
        return stat.S_ISDIR(_stat(path).st_mode)
    return False


def _ignored() -> tuple[str, ...]:
    """Libraries, and the caches of downloads and compiled kernels, which are keyed by content."""
    from tempfile import gettempdir

    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    named = (os.environ.get(name) for name in ("HF_HOME", "HF_HUB_CACHE", "TORCH_HOME"))
    ours = home() / "data" if Path.cwd().is_relative_to(home()) else home()
    folders = [
        ours,
        state_folder(),
        *map(Path, filter(None, named)),
        *(caches / name for name in ("huggingface", "torch", "clip", "matplotlib")),
    ]
    compiled = str(Path(gettempdir(), "torchinductor_"))
    return (*LIBRARY_FOLDERS, *_SYSTEM, compiled, *(os.path.abspath(folder) + os.sep for folder in folders))


def _recorded_stat(path: Any, *arguments: Any, **keywords: Any) -> os.stat_result:
    if _current and keywords.get("dir_fd") is None and keywords.get("follow_symlinks", True):
        _current.examine(path)
    return _stat(path, *arguments, **keywords)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if _current is None:
        return
    if event == "open":
        _current._open(arguments[0], arguments[2])
    elif event == "os.rename":
        _current._open(arguments[1], os.O_WRONLY | os.O_TRUNC)
    elif event == "sqlite3.connect":
        _current._open(arguments[0], os.O_RDWR)
    elif event == "os.mkdir" and not os.path.lexists(arguments[0]) and (name := _current._touch(arguments[0])):
        _current.written.add(name)
    elif event in ("os.listdir", "os.scandir") and "importlib" not in sys._getframe(1).f_code.co_filename:
        _current.listed.update(filter(None, [_current._touch(arguments[0] or ".")]))


@cache
def _listen() -> None:
    sys.addaudithook(_hear)
    for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if _stat in supported:
            supported.add(_recorded_stat)
