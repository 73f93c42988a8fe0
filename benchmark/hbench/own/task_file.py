"""A task.toml: what a lab says about its data."""

import tomllib
from itertools import dropwhile
from pathlib import Path
from typing import Any

import msgspec

from hbench._util.errors import HbenchError, unknown_name
from hbench._util.files import safe_name
from hbench.core.manifest import NAME_RULE, is_task_name
from hbench.formats.tables import read_text
from hbench.kinds import all_kinds, find_kind
from hbench.kinds.reading.spec import Spec

MAX_BYTES = 1_000_000


def read_spec(path: Path) -> Spec:
    content = _parsed(path)
    try:
        spec = msgspec.convert(content, _shape(content))
        _check(spec)
    except msgspec.ValidationError as error:
        raise HbenchError(f"{path}: {str(error).replace('$.', '')}. Correct that value.") from None
    except HbenchError as error:
        raise HbenchError(f"{path}: {error}") from None
    default = path.parent.name if path.stem.lower() == "task" else path.stem
    title = spec.title or ("" if spec.name or default.isascii() or not default.isprintable() else default)
    return msgspec.structs.replace(spec, name=spec.name or _name_from(default), title=title)


def _name_from(text: str) -> str:
    return "".join(dropwhile(lambda character: not character.isalnum(), safe_name(text))) or "unnamed"


def _parsed(path: Path) -> dict[str, Any]:
    if path.suffix.lower() != ".toml":
        raise HbenchError(f"{path} is not a task.toml. Write one that has `kind`, and `table = {path.name!r}`.")
    if not path.is_file():
        raise HbenchError(f"{path} does not exist. Check the path, or write one with `kind` and `table`.")
    if path.stat().st_size > MAX_BYTES:
        raise HbenchError(f"{path} is larger than {MAX_BYTES // 10**6} MB, which is the limit.")
    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise HbenchError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, and a path with backslashes "
            "needs single ones."
        ) from None


def _shape(content: dict[str, Any]) -> type[Spec]:
    if "kind" not in content:
        raise HbenchError(f"The key `kind` is missing. Set it to one of: {', '.join(all_kinds())}.")
    shape: type[Spec] = find_kind(kind := str(content["kind"])).reader().spec
    known = ("kind", *(name for name in shape.__struct_fields__ if name != "frozen_earlier"))
    for key in content:
        if key not in known:
            raise unknown_name(f"{kind} task key", key, known)
    return shape


def _check(spec: Spec) -> None:
    if spec.format_version != spec.current_version():
        raise HbenchError(f"This hbench reads format version {spec.current_version()}. Upgrade hbench.")
    spec.check()
    if spec.name and not is_task_name(spec.name):
        raise HbenchError(
            f"The name {spec.name!r} is used in file names, so it takes {NAME_RULE}. "
            f"Try {_name_from(spec.name)!r}, and put free text in `title`."
        )
