"""The JSON documents that hbench stores. Each is a typed structure with a format version."""

from pathlib import Path
from typing import TypeVar

import msgspec

from hbench._util.errors import HbenchError
from hbench._util.files import write_atomically


class Record(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, frozen=True):
    """Plain data. Unknown fields are refused, so a misspelt one is never ignored."""


class _Versioned(msgspec.Struct):
    format_version: int


FORMAT_VERSION = 1
R = TypeVar("R", bound=Record)


def read_document(path: Path, shape: type[R]) -> R:
    try:
        content = path.read_bytes()
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version != FORMAT_VERSION:
            raise HbenchError(
                f"{path} has format version {version}, and this hbench reads {FORMAT_VERSION}. Upgrade hbench."
            )
        return msgspec.json.decode(content, type=shape)
    except FileNotFoundError:
        raise HbenchError(f"{path} does not exist.") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HbenchError(f"{path} is damaged or was edited: {error}. Restore it, or make it again.") from None


def write_document(path: Path, document: Record, indent: int = 2) -> None:
    write_atomically(path, to_json(document, indent) + "\n")


def to_json(content: object, indent: int = 2) -> str:
    compact = msgspec.json.encode(content)
    return (compact if indent < 0 else msgspec.json.format(compact, indent=indent)).decode()
