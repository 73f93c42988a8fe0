"""What a task.toml may say about tactile images."""

from typing import Annotated

from msgspec import Meta, field

from hbench.kinds.reading.spec import GroupedSpec, Names


class TouchSpec(GroupedSpec, kw_only=True, frozen=True, tag="touch"):
    folder: str = ""
    folds: Annotated[int, Meta(ge=1, le=100)] | None = None
    labels: Names = field(default_factory=lambda: ["label"])
    """The table's columns of classes. Each is a track."""
    prompts: Names | dict[str, Names] = field(default_factory=dict)
    """For all tracks, or by track."""
    text: dict[str, str] = field(default_factory=dict)
    """A description to train on, by class."""

    sources = ("table", "folder", "dataset", "hub")

    def fewer_groups_remedy(self, groups: int) -> str:
        untrained = ", or set folds = 1 to test zero-shot only" if self.fold_count > 1 and groups >= 2 else ""
        return super().fewer_groups_remedy(groups) + untrained
