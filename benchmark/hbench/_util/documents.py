"""The JSON documents that hbench stores. Each is a typed structure with a format version."""

from functools import cache
from pathlib import Path
from typing import Self, TypeVar

import msgspec
from msgspec.structs import fields, replace

from hbench._util.errors import HbenchError
from hbench._util.files import write_atomically


class Record(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, frozen=True):
    """Plain data. Unknown fields are refused, so a misspelt one is never ignored."""


class Document(Record, kw_only=True, frozen=True):
    """A file's whole content. Each kind of document has its own version: the default of its `format_version`."""

    format_version: int = 1

    @classmethod
    @cache
    def current_version(cls) -> int:
        return int(fields(cls)[0].default)

    def upgraded(self) -> Self:
        """What a document that was stored in an earlier version means today."""
        return self


class _Versioned(msgspec.Struct):
    format_version: int


D = TypeVar("D", bound=Document)


def read_document(path: Path, shape: type[D]) -> D:
    """A stored JSON file, checked against `shape`. An earlier format version is upgraded as it is read."""
    try:
        content, current = path.read_bytes(), shape.current_version()
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if not 1 <= version <= current:
            raise HbenchError(f"{path} has format version {version}, and this hbench reads {current}. Upgrade hbench.")
        document = msgspec.json.decode(content, type=shape)
        return document if version == current else replace(document.upgraded(), format_version=current)
    except FileNotFoundError:
        raise HbenchError(f"{path} does not exist.") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HbenchError(f"{path} is damaged or was edited: {error}. Restore it, or make it again.") from None


def write_document(path: Path, document: Document, indent: int = 2) -> None:
    """Writes the document as JSON, atomically."""
    write_atomically(path, to_json(document, indent) + "\n")


def to_json(content: object, indent: int = 2) -> str:
    """Records and plain data as JSON text. A negative `indent` gives the most compact form."""
    compact = msgspec.json.encode(content)
    return (compact if indent < 0 else msgspec.json.format(compact, indent=indent)).decode()
