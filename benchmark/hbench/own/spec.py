"""A task.toml: what a lab says about its data."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from hbench._util.documents import FORMAT_VERSION, Record
from hbench._util.errors import HbenchError, unknown_name
from hbench._util.files import safe_name

MAX_BYTES = 1_000_000
Names = Annotated[list[str], Meta(min_length=1)]


class Spec(Record, kw_only=True, frozen=True, tag_field="kind"):
    format_version: int = FORMAT_VERSION
    table: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    """The table's own name for a column, by hbench's name."""
    copies: Literal["refuse", "together", "allow"] | None = None
    """What to do about one recording in two groups."""
    name: str = ""
    version: Annotated[int, Meta(ge=1, le=1_000_000)] = 1
    title: str = ""
    description: str = ""
    licence: str = "not stated"
    redistributable: bool = False
    credit: str = ""
    citation: str = ""
    homepage: str = ""


class RetrievalSpec(Spec, kw_only=True, frozen=True, tag="retrieval"):
    folds: Annotated[int, Meta(ge=2, le=100)] = 5
    rate: Annotated[float, Meta(ge=1, le=1_000_000)] | None = None
    """Of accelerometer traces, in hertz."""
    axes: Names | None = None


class TouchSpec(Spec, kw_only=True, frozen=True, tag="touch"):
    folder: str = ""
    folds: Annotated[int, Meta(ge=1, le=100)] = 5
    labels: Names = field(default_factory=lambda: ["label"])
    """The table's columns of classes. Each is a track."""
    prompts: Names | dict[str, Names] = field(default_factory=dict)
    """For all tracks, or by track."""
    text: dict[str, str] = field(default_factory=dict)
    """A description to train on, by class."""


class EegSpec(Spec, kw_only=True, frozen=True, tag="eeg"):
    folder: str = ""
    """Of .fif or .set files. A `table` beside it holds their labels."""
    copies: Literal["refuse", "allow"] | None = None
    features: Names | None = None
    channels: Names | None = None
    trusted: list[str] = field(default_factory=list)
    """Inputs that come from the EEG alone, though they tell the classes apart without error."""
    subject_pattern: Annotated[str, Meta(max_length=200)] = ""
    """Where a file's path names its subject, as in "{subject}_day*"."""
    scales: Literal["refuse", "allow"] = "refuse"
    """What to do about a subject whose values seem to be in another unit."""


SPECS: dict[str, type[Spec]] = {"retrieval": RetrievalSpec, "touch": TouchSpec, "eeg": EegSpec}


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
    return msgspec.structs.replace(spec, name=spec.name or safe_name(default).lstrip("_.-") or "unnamed")


def _parsed(path: Path) -> dict[str, Any]:
    if path.suffix.lower() != ".toml":
        raise HbenchError(f"{path} is not a task.toml. Write one that has `kind`, and `table = {path.name!r}`.")
    if not path.is_file():
        raise HbenchError(f"{path} does not exist. Check the path, or write one with `kind` and `table`.")
    if path.stat().st_size > MAX_BYTES:
        raise HbenchError(f"{path} is larger than {MAX_BYTES // 10**6} MB, which is the limit.")
    from hbench.formats.tables import read_text

    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise HbenchError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, and a path with backslashes "
            "needs single ones."
        ) from None


def _shape(content: dict[str, Any]) -> type[Spec]:
    if "kind" not in content:
        raise HbenchError(f"The key `kind` is missing. Set it to one of: {', '.join(SPECS)}.")
    kind = str(content["kind"])
    if kind not in SPECS:
        raise unknown_name("kind", kind, SPECS)
    known = ("kind", *SPECS[kind].__struct_fields__)
    for key in content:
        if key not in known:
            raise unknown_name(f"{kind} task key", key, known)
    return SPECS[kind]


def _check(spec: Spec) -> None:
    if spec.format_version != FORMAT_VERSION:
        raise HbenchError(f"This hbench reads format version {FORMAT_VERSION}. Upgrade hbench.")
    if not (spec.table or getattr(spec, "folder", "")):
        raise HbenchError(f"The key `table`{' or `folder`' if hasattr(spec, 'folder') else ''} is missing. Add it.")
    if isinstance(spec, TouchSpec) and spec.table and spec.folder:
        raise HbenchError("Give either `table` or `folder`. A table's paths start from the task.toml.")
    if isinstance(spec, EegSpec) and spec.features and spec.channels:
        raise HbenchError("Give either `features` or `channels`.")
    if spec.name and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}", spec.name):
        raise HbenchError(
            f"The name {spec.name!r} is used in file names, so it takes up to 80 of A-Z, 0-9, - and _. "
            f"Try {safe_name(spec.name)!r}, and put free text in `title`."
        )
