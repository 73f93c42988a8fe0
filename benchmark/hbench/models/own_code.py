"""Tells the user's own modules from libraries, and runs them from the source that they had when a run began."""

import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from os import sep
from pathlib import Path
from types import CodeType

from hbench.core.registry import extension_packages

LIBRARY_FOLDERS = tuple(
    folder + sep
    for folder in {
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
        *(entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))),
        *site.getsitepackages(),
        site.getusersitepackages(),
        str(Path(__file__).parents[1]),
    }
)
# An editor keeps its debugger outside those folders. transformers writes a model's downloaded code into its cache.
_OTHER_LIBRARIES = ("pydev", "_pydev", "debugpy", "transformers_modules")


def is_own(module: str) -> bool:
    """Whether an imported module is the user's: a script, a notebook, or Python source outside the libraries."""
    package = sys.modules.get(module.partition(".")[0])
    if package is None or module == "__main__":
        return True
    about = getattr(package, "__dict__", {})
    return _is_own_place(module, about.get("__file__") or next(iter(about.get("__path__") or ()), ""))


@cache
def _is_own_place(module: str, place: str) -> bool:
    return (
        Path(place).is_absolute()
        and not place.startswith(LIBRARY_FOLDERS)
        and not module.startswith(_OTHER_LIBRARIES)
        and module.partition(".")[0] not in extension_packages()
    )


class SourceLoader(SourceFileLoader):
    """Runs the given source, and neither reads nor writes bytecode in the user's folder."""

    def __init__(self, name: str, path: str, content: bytes) -> None:
        super().__init__(name, path)
        self.content = content

    def get_code(self, fullname: str) -> CodeType:
        return _compiled(self.content, self.path)


@lru_cache(maxsize=4096)
def _compiled(content: bytes, path: str) -> CodeType:
    return compile(content, path, "exec", dont_inherit=True)


class Sources(dict[str, bytes]):
    """Own files by path, as they were first read. So they can be edited during a run, and no fold sees that."""

    @contextmanager
    def in_use(self) -> Iterator[None]:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin and type(spec.loader) is SourceFileLoader and _is_own_place(name, spec.origin)):
            return None
        if spec.origin not in self:
            self[spec.origin] = Path(spec.origin).read_bytes()
        spec.loader = SourceLoader(name, spec.origin, self[spec.origin])
        return spec
