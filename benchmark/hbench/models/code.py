"""The source files behind a model: digested, so that a resumed run is the same model, and sent to workers."""

import ast
import hashlib
import sys
import types
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import invalidate_caches
from importlib.util import cache_from_source, find_spec
from pathlib import Path

from hbench.models.guard import users_code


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


def add_to_path(root: Path, sources: Mapping[str, bytes]) -> None:
    """Make a user's modules importable, as they are now and not as they were at an earlier import."""
    if str(root) not in sys.path:
        # Before installed packages, as for a script. But a random.py there must not break a worker's start.
        standard = [place for place, entry in enumerate(sys.path) if Path(entry) == Path(ast.__file__).parent]
        sys.path.insert(standard[0] + 1 if standard else 0, str(root))
    invalidate_caches()
    for name, content in sources.items():
        # Bytecode can outlive an edit made within the same second.
        with suppress(OSError):
            Path(cache_from_source(root / name)).unlink()
        module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        if _loaded.get(module, (root, content)) != (root, content):
            sys.modules.pop(module, None)
        if module in _loaded or module not in sys.modules:
            _loaded[module] = (root, content)


_loaded: dict[str, tuple[Path, bytes]] = {}


def run_file(path: Path) -> types.ModuleType:
    """Under another name if its own is that of a module which is in use, as with json.py."""
    name = path.stem if path.stem in _loaded else f"hbench_model_{path.stem}"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(path)
    with users_code(f"Importing {path.name}"):
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)
    return module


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
