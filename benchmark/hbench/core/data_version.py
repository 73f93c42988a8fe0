"""Whether two results, runs or copies of a task are of the same data."""

from typing import NamedTuple


class DataVersion(NamedTuple):
    task: str
    version: int
    digest: str | None
    """Of the answer key."""
    media_digest: str | None

    def satisfies(self, pinned: "DataVersion") -> bool:
        return self.departure_from(pinned) is None

    def departure_from(self, pinned: "DataVersion") -> tuple[str, str, str] | None:
        """What differs first, with its value here and there. A digest that is not pinned allows any."""
        for name, ours, theirs in zip(self._fields, self, pinned, strict=True):
            if theirs not in (None, ours):
                return name.replace("_", " "), str(ours)[:12], str(theirs)[:12]
        return None
