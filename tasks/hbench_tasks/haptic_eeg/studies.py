"""The paper's four studies: how conditions and reports map to classes, which are indices into a track's."""

from collections.abc import Mapping
from dataclasses import dataclass

Scale = tuple[int | None, ...]
"""The class of each step of a rating scale. None drops the trial, under both kinds of label."""


@dataclass(frozen=True)
class Study:
    name: str
    conditions: Mapping[str, int]
    """In the order of the file, each with its class."""
    scale: Scale
    """As the subjects saw it."""
    may_be_mapped: bool = False
    """Whether the file may hold the classes in place of the steps."""

    @property
    def files(self) -> tuple[str, str]:
        return f"{self.name}.mat", f"y_SR_{self.name}.mat"

    @property
    def codings(self) -> list[dict[int, int | None]]:
        """Ways to store the reports. No two have the same lowest and highest value."""
        codings = [dict(enumerate(self.scale, start)) for start in (0, 1)]
        return [*codings, {index: index for index in self.conditions.values()}] if self.may_be_mapped else codings


STUDIES = {
    "eeg-delay": Study("Delay", {"0 ms": 0, "120 ms": 1, "250 ms": 1, "400 ms": 1}, (0, 1)),
    "eeg-vibration": Study("Vibration", {"0 g": 0, "1.56 g": 1, "2.26 g": 2}, (0, 1, 1, 2, 2), may_be_mapped=True),
    "eeg-urgency": Study(
        "Urgency", {"no vibration": 0, "urgent": 1, "very urgent": 2}, (0, 1, 1, 2, 2), may_be_mapped=True
    ),
    "eeg-thermal": Study("Thermal", {"9 °C": 0, "15 °C": 1, "32 °C": 2, "42 °C": 3}, (0, 1, None, 2, 3)),
}
