"""The source files behind a model: digested, so that a resumed run is the same model, and sent to workers."""

import ast
import hashlib
import sys
import types
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec, spec_from_loader
from pathlib import Path
from typing import cast

from hbench.models.guard import users_code
from hbench.models.own_code import SourceLoader

_SPARE_NAME = "hbench_model_{}"


def local_sources(root: Path, module: str) -> dict[str, bytes]:
    """A module under `root`, with all that it imports from there, by path relative to `root`."""
    sources: dict[str, bytes] = {}
    pending, seen = [module], set()
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        for path in (root / f"{name}.py", *(root / name).rglob("*.py")):
            if path.is_file():
                content = sources[path.relative_to(root).as_posix()] = path.read_bytes()
                pending.extend(_imported_names(content))
    return sources


def installed_sources(module: str) -> dict[str, bytes]:
    """Every file of the top-level package that holds the module."""
    spec = find_spec(module.partition(".")[0])
    if spec is None or not spec.submodule_search_locations:
        return {module: Path(spec.origin).read_bytes()} if spec and spec.has_location and spec.origin else {}
    folders = map(Path, spec.submodule_search_locations)
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for folder in folders for path in folder.rglob("*.py")
    }


def digest_of_sources(sources: Mapping[str, bytes]) -> str:
    listing = "".join(f"{name}:{hashlib.sha256(sources[name]).hexdigest()}\n" for name in sorted(sources))
    return hashlib.sha256(listing.encode()).hexdigest()


def add_to_path(root: Path) -> None:
    if str(root) not in sys.path:
        # Before installed packages, as for a script. But a random.py there must not break a worker's start.
        standard = [place for place, entry in enumerate(sys.path) if Path(entry) == Path(ast.__file__).parent]
        sys.path.insert(standard[0] + 1 if standard else 0, str(root))


def forget_modules(root: Path, files: Mapping[str, bytes], main: str) -> None:
    """So that a model's file runs again, and the modules beside it too if any has changed since hbench imported it."""
    names = {name.removesuffix(".py").removesuffix("/__init__").replace("/", "."): name for name in files}
    is_stale = any(
        (loader.path, loader.content) != (str(root / name), files[name])
        for module, name in names.items()
        if (loader := _loader_of(module))
    )
    drop_modules([*(names if is_stale else ()), main, _SPARE_NAME.format(main)])
    invalidate_caches()


def drop_modules(names: Iterable[str]) -> None:
    """Those that the caller imported stay."""
    for name in filter(_loader_of, names):
        del sys.modules[name]
        package, _, attribute = name.rpartition(".")
        getattr(sys.modules.get(package), "__dict__", {}).pop(attribute, None)


def import_file(path: Path, content: bytes) -> types.ModuleType:
    """Under another name if its own is that of a module which is in use, as with json.py."""
    is_taken = path.stem in sys.modules and not _loader_of(path.stem)
    name = _SPARE_NAME.format(path.stem) if is_taken or path.stem in sys.stdlib_module_names else path.stem
    if name not in sys.modules:
        loader = SourceLoader(name, str(path), content)
        sys.modules[name] = module_from_spec(cast(ModuleSpec, spec_from_loader(name, loader)))
        with users_code(f"Importing {path.name}"):
            loader.exec_module(sys.modules[name])
    return sys.modules[name]


def _loader_of(module: str) -> SourceLoader | None:
    """None unless hbench imported it."""
    loader = getattr(sys.modules.get(module), "__loader__", None)
    return loader if isinstance(loader, SourceLoader) else None


def texts_in(content: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(content)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def _imported_names(content: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # Importing the file will report it.
        for node in ast.walk(ast.parse(content)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
