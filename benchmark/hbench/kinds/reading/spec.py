"""The keys that every task.toml may have. Each kind adds its own."""

from typing import Annotated, Literal

from msgspec import Meta, field

from hbench._util.documents import Document
from hbench._util.errors import HbenchError

Names = Annotated[list[str], Meta(min_length=1)]


class Spec(Document, kw_only=True, frozen=True, tag_field="kind"):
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

    def check(self) -> None:
        """Refuses keys that do not go together."""
        if not (self.table or getattr(self, "folder", "")):
            raise HbenchError(f"The key `table`{' or `folder`' if hasattr(self, 'folder') else ''} is missing. Add it.")


class GroupedSpec(Spec, kw_only=True, frozen=True):
    """Of a task whose folds are drawn over groups."""

    folds: Annotated[int, Meta(ge=2, le=100)] = 5

    def fewer_groups_remedy(self, groups: int) -> str:
        return f", or set folds = {groups} in task.toml" if groups >= 3 else ""
