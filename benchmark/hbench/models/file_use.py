"""The files that a model's code touches, as Python's audit events and `os.stat` show them.

Paths are text, as the model wrote them: there may be many thousands, and a relative one must stay relative.
"""

# ruff: noqa: PTH100
import os
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.util import source_from_cache
from pathlib import Path
from tempfile import gettempdir
from types import FrameType
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import wrapt

from hbench._util.home import home
from hbench.models.own_code import LIBRARY_FOLDERS, is_own

REPLACE = os.O_WRONLY | os.O_TRUNC
MODES = {"r": os.O_RDONLY, "r+": os.O_RDWR, "a": os.O_RDWR, "w": REPLACE, "w-": REPLACE, "x": REPLACE}
COMPILED = {
    "torch": {"save": "w", "jit.load": "r"},
    "h5py": {"File.__init__": "r"},
    "safetensors": {"safe_open": "r"},
    **{f"safetensors.{name}": {"safe_open": "r", "serialize_file": "w"} for name in ("numpy", "torch", "flax")},
    "polars": {f"{verb}_{form}": "r" for verb in ("read", "scan") for form in ("csv", "parquet", "ipc")},
    "pyarrow.parquet": {"read_table": "r"},
    "xgboost": {"Booster.load_model": "r", "Booster.save_model": "w"},
    "lightgbm": {"Booster.__init__": "r", "Booster.save_model": "w"},
}
"""Functions that open a file in compiled code, which raises no audit event, each with its usual mode."""
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib/", "/usr/share/")
_SAVING_LIBRARIES = ("hbench.models.file_use", "numpy", "joblib", "torch.serialization", "safetensors", "wrapt")
_stat = os.stat
_current: "FileUse | None" = None
_in_hook = threading.local()


@dataclass
class FileUse:
    on_open: Callable[[str, int], None] = lambda path, flags: None
    """Gets the absolute path and the flags beforehand. What it raises, the model gets."""
    on_rename: Callable[[str, str], None] = lambda old, new: None
    opened: set[str] = field(default_factory=set)
    """For reading."""
    examined: set[str] = field(default_factory=set)
    """Looked for. Compiled code may have read these."""
    written: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)
    caches: tuple[str, ...] = field(default_factory=lambda: _caches())
    """Libraries keep their downloads and compiled kernels in these folders."""
    callers_threads: frozenset[threading.Thread] = field(default_factory=lambda: frozenset(threading.enumerate()))

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Inside another recording, that one goes on."""
        global _current
        _listen()
        outer, _current, os.stat = (_current, os.stat), _current or self, _recorded_stat
        self.callers_threads -= {threading.current_thread()}
        try:
            yield
        finally:
            _current, os.stat = outer

    def is_cached(self, path: str) -> bool:
        """huggingface_hub names its folders in this way wherever it is told to keep them."""
        return path.startswith(self.caches) or f"{os.sep}models--" in path

    def _open(self, path: Any, flags: int) -> None:
        if not (name := _name_of(path)) or _is_folder(name):
            return
        if not self.is_cached(absolute := os.path.abspath(name)):
            if not flags & os.O_WRONLY:
                self.opened.add(name)
            if flags & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT):
                self.written.add(name)
        elif not _is_called_by_user():
            return
        self.on_open(absolute, flags)

    def _rename(self, old: Any, new: Any) -> None:
        if (name := _name_of(new)) and not self.is_cached(os.path.abspath(name)):
            self.written.add(name)
        if name:
            self.on_rename(os.path.abspath(os.fsdecode(old)), os.path.abspath(name))

    def _connect(self, database: Any) -> None:
        """SQLite may keep its latest rows in a second file."""
        name = os.fsdecode(database)
        name = url2pathname(urlsplit(name).path) if name.startswith("file:") else name
        if name not in ("", ":memory:"):
            for path in (name, f"{name}-wal"):
                self._open(path, os.O_RDWR)

    def _add(self, paths: set[str], path: Any) -> None:
        if (name := _name_of(path)) and not self.is_cached(os.path.abspath(name)):
            paths.add(name)


def changed_at(path: str) -> int:
    """In nanoseconds. 0 for a folder, and for what is missing."""
    status = file_status(path)
    return status.st_mtime_ns if status else 0


def file_status(path: str) -> os.stat_result | None:
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := _stat(path)).st_mode):
            return status
    return None


def _is_folder(path: str) -> bool:
    with suppress(OSError, ValueError):
        return stat.S_ISDIR(_stat(path).st_mode)
    return False


def _name_of(path: Any) -> str | None:
    """Bytecode stands for its source. None for a descriptor, and for a file of a library or of the system."""
    if not isinstance(path, str | bytes | os.PathLike):
        return None
    name = os.path.normpath(os.fsdecode(path))
    if os.path.abspath(name).startswith(LIBRARY_FOLDERS + _SYSTEM):
        return None
    with suppress(ValueError):
        return source_from_cache(name) if "__pycache__" in name else name
    return None


def _caches() -> tuple[str, ...]:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    named = (os.environ.get(name) for name in ("HF_HOME", "HF_HUB_CACHE", "TORCH_HOME", "KERAS_HOME", "MNE_DATA"))
    folders = [
        *([home() / "data", home() / "features"] if Path.cwd().is_relative_to(home()) else [home()]),
        *map(Path, filter(None, named)),
        *(shared / name for name in ("huggingface", "torch", "torch_extensions", "clip", "whisper", "matplotlib")),
        *(Path.home() / name for name in (".keras", ".triton", ".mne", "mne_data", "nltk_data")),
    ]
    return (str(Path(gettempdir(), "torchinductor_")), *(os.path.abspath(folder) + os.sep for folder in folders))


def _is_called_by_user() -> bool:
    """Whether the user's own code opens the file, by itself or through a library that only saves and loads."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if not (module.startswith(_SAVING_LIBRARIES) or module.partition(".")[0] in sys.stdlib_module_names):
            return is_own(module)
        frame = frame.f_back
    return False


def _record(action: Callable[[FileUse], None]) -> None:
    use = _current
    if use and not getattr(_in_hook, "is_set", False) and threading.current_thread() not in use.callers_threads:
        _in_hook.is_set = True
        try:
            action(use)
        finally:
            _in_hook.is_set = False


def _recorded_stat(path: Any, *arguments: Any, **keywords: Any) -> os.stat_result:
    if keywords.get("dir_fd") is None and keywords.get("follow_symlinks", True):
        _record(lambda use: use._add(use.examined, path))
    return _stat(path, *arguments, **keywords)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if _current is None:
        return
    if event == "open":
        _record(lambda use: use._open(arguments[0], arguments[2]))
    elif event == "os.rename":
        _record(lambda use: use._rename(*arguments[:2]))
    elif event == "sqlite3.connect":
        _record(lambda use: use._connect(arguments[0]))
    elif event in ("os.listdir", "os.scandir") and "importlib" not in sys._getframe(1).f_code.co_filename:
        _record(lambda use: use._add(use.listed, arguments[0] or "."))


def _on_compiled_call(mode: str, function: Any, _: object, arguments: Any, keywords: Any) -> Any:
    if texts := [one for one in (*arguments, *keywords.values()) if isinstance(one, str | os.PathLike)]:
        flags = MODES[next((text for text in texts[1:] if text in MODES), mode)]
        _record(lambda use: use._open(texts[0], flags))
    return function(*arguments, **keywords)


def _watch_compiled(functions: dict[str, str], module: Any) -> None:
    for name, mode in functions.items():
        with suppress(AttributeError):  # Another release of the library may lack it.
            wrapt.wrap_function_wrapper(module, name, partial(_on_compiled_call, mode))


@cache
def _listen() -> None:
    sys.addaudithook(_on_audit_event)
    for module, functions in COMPILED.items():
        wrapt.register_post_import_hook(partial(_watch_compiled, functions), module)
    for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if _stat in supported:
            supported.add(_recorded_stat)
