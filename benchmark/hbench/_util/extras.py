"""Optional dependencies, and the command that installs them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution

from hbench._util.errors import UnavailableError


def install_command(extra: str) -> str:
    """Names the place that hbench was installed from, since the name alone is not ours on PyPI."""
    origin = json.loads(distribution("hbench").read_text("direct_url.json") or "{}")
    if "url" not in origin:
        return f'pip install ".[{extra}]" in a clone of hbench'
    scheme = "git+" if "vcs_info" in origin else ""
    editable = "-e " if origin.get("dir_info", {}).get("editable") else ""
    return f'pip install {editable}"hbench[{extra}] @ {scheme}{origin["url"]}"'


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional feature."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UnavailableError(
            f"{purpose} needs the package {error.name}. Install it with: {install_command(extra)}"
        ) from error
