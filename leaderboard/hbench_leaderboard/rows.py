"""One result, as every page shows it."""

from dataclasses import dataclass
from typing import Any

from hbench.sdk import Division, Metric, Standing, Status, find_metric, guessing_level
from hbench_leaderboard.marks import Mark

Place = tuple[str, str, int, str, str | None]
"""Task, track, version, and the digests of the key and the media."""


@dataclass(frozen=True)
class Row(Standing):
    division: Division
    rivals: int
    """How many are ranked in its division."""
    status: Status | None
    current: bool
    marks: list[Mark]
    remarks: list[Mark]
    """The model's note, and what is odd about its scores."""

    @property
    def key(self) -> str:
        """Ties its row in a table to its point in a chart."""
        return f"{self.submission.id}/{self.entry.stem}"

    @property
    def place(self) -> Place:
        """Results with the same place were tested on the same items."""
        result = self.result
        return result.task, result.track, result.version, result.digest, result.media_digest

    @property
    def metric(self) -> Metric[Any]:
        """Of its `score`. That is not the metric that ranks, if its predictions hold too little for that."""
        return find_metric(self.result.ranking_metric)

    @property
    def merit(self) -> float:
        """Its score, with the sign that makes more better."""
        return self.metric.advantage(self.score.value)

    @property
    def trusted(self) -> bool:
        """Scores that are not stay out of every plot, test and sorting."""
        return self.status in (None, "passed")

    def counts_on(self, metric: Metric[Any]) -> bool:
        return self.trusted and metric.name in self.result.metrics

    @property
    def above_chance(self) -> bool:
        return self.trusted and self.result.above_chance

    @property
    def against_chance(self) -> str:
        """Empty for a score that is above chance, or not trusted."""
        score = self.score
        if self.above_chance or not self.trusted:
            return ""
        if score.low is None or score.high is None:
            return "not tested"
        # Chance can lie above a random guess, and guessing is no fault.
        guess = guessing_level(self.result.per_unit, self.metric.name)
        below = all(self.metric.advantage(end - guess) < 0 for end in (score.low, score.high))
        return "worse than chance" if below else "≈ chance"

    @property
    def advantaged(self) -> bool:
        return self.division.trained_on_data or self.division.transductive

    @property
    def note(self) -> str:
        return self.entry.facts.note

    @property
    def parameters(self) -> int | None:
        stated = self.submission.description.parameters
        return self.entry.facts.parameters if stated is None else stated

    @property
    def hue(self) -> str:
        """The style sheets' name for its colour. A mode that they do not know gets that of `ranked`."""
        return "unranked" if self.ranks is None else "advantaged" if self.advantaged else f"ranked {self.result.mode}"
