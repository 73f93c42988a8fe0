"""The settings that users give with --set, checked against a typed structure."""

from collections.abc import Iterable, Mapping
from typing import Annotated, TypeVar

import msgspec

from hbench import HbenchError
from hbench.sdk import unknown_name

T = TypeVar("T")
S = TypeVar("S", bound=msgspec.Struct)
Count = Annotated[int, msgspec.Meta(ge=1)]


def checked(name: str, value: object, shape: type[T]) -> T:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise HbenchError(f"The setting {name}={value!r} cannot be used. {error}.") from None


def checked_settings(shape: type[S], values: Mapping[str, object], others: Iterable[str] = ()) -> S:
    """`others` are settings that the caller has taken out, and that a misspelt name may have meant."""
    types = {field.name: field.type for field in msgspec.structs.fields(shape)}
    for name in values:
        if name not in types:
            raise unknown_name("setting", name, [*types, *others])
    return shape(**{name: checked(name, value, types[name]) for name, value in values.items()})


def checked_count(name: str, value: object) -> int:
    return checked(name, value, Count)
