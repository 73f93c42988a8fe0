"""Names that are imported on first use, so that the command line starts quickly."""

import ast
from collections.abc import Callable
from pathlib import Path
from typing import Any


def lazy_names(file: str) -> tuple[list[str], Callable[[str], Any]]:
    """`__all__` and `__getattr__` for a module whose names are the imports under its `if TYPE_CHECKING`."""
    block = next(node for node in ast.parse(Path(file).read_bytes()).body if isinstance(node, ast.If))
    homes = {
        name.name: str(node.module) for node in block.body if isinstance(node, ast.ImportFrom) for name in node.names
    }

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"hbench has no name {name!r} here")
        return getattr(__import__(homes[name], fromlist=[name]), name)

    return sorted(homes), load
