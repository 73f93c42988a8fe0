"""The keys that every task.toml may have. Each kind adds its own."""

from typing import Annotated, ClassVar, Literal, Self

from msgspec import Meta, field
from msgspec.structs import replace

from hbench._util.documents import Document
from hbench._util.errors import HbenchError

Names = Annotated[list[str], Meta(min_length=1)]


class Spec(Document, kw_only=True, frozen=True, tag_field="kind"):
    table: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    """The table's own name for a column, by hbench's name."""
    copies: Literal["refuse", "together", "allow"] | None = None
    """What to do about one recording in two groups."""
    categorical: list[str] = field(default_factory=list)
    """The labels whose many numbers are classes, and no measurement."""
    rare: list[str] = field(default_factory=list)
    """The subjects and classes that truly have only a row or two."""
    name: str = ""
    version: Annotated[int, Meta(ge=1, le=1_000_000)] = 1
    title: str = ""
    description: str = ""
    licence: str = "not stated"
    redistributable: bool = False
    credit: str = ""
    citation: str = ""
    homepage: str = ""
    frozen_earlier: bool = False
    """No key of task.toml. Whether release 0.2 or an earlier one froze the task, whose digests must then stay."""

    def check(self) -> None:
        """Refuses keys that do not go together."""
        if not (self.table or getattr(self, "folder", "")):
            raise HbenchError(f"The key `table`{' or `folder`' if hasattr(self, 'folder') else ''} is missing. Add it.")

    def keeping(self, folds: int) -> Self:
        """For a task that was frozen with this many folds."""
        return self


class GroupedSpec(Spec, kw_only=True, frozen=True):
    """Of a task whose folds are drawn over groups."""

    dataset: str = ""
    """A folder as the `datasets` library saves or reads one."""
    hub: Annotated[str, Meta(pattern=r"^(\w[\w.-]*/\w[\w.-]*)?\Z")] = ""
    revision: str = ""
    config: str = ""
    folds: Annotated[int, Meta(ge=2, le=100)] | None = None
    """Unless it is stated, the data's own split holds, or else five are drawn."""
    splits: dict[str, Literal["train", "validation", "test", "skip"]] = field(default_factory=dict)
    """The role of each value of `split` that has no usual name."""

    sources: ClassVar[tuple[str, ...]] = ("table", "dataset", "hub")

    def check(self) -> None:
        given = [f"`{key}`" for key in self.sources if getattr(self, key)]
        if not given:
            usual = " or ".join(f"`{key}`" for key in self.sources[:-2])
            raise HbenchError(f"The key {usual} is missing. Add it, or `dataset` or `hub` for a data set.")
        if len(given) > 1:
            raise HbenchError(f"Give either {' or '.join(given)}. A table's paths start from the task.toml.")
        if self.revision and not self.hub:
            raise HbenchError("`revision` is of a data set on the Hub. Name that in `hub`.")
        if self.config and not (self.hub or self.dataset):
            raise HbenchError("`config` is of a data set. Name that in `dataset` or `hub`.")

    def keeping(self, folds: int) -> Self:
        return replace(self, folds=folds) if self.folds is None and folds > 1 else self

    @property
    def fold_count(self) -> int:
        return self.folds or 5

    def fewer_groups_remedy(self, groups: int) -> str:
        return f", or set folds = {groups} in task.toml" if groups >= 3 else ""
