"""The frame-rate shortcut. Some videos were recorded at 10 frames a second, and the others at 25."""

import polars as pl

from hbench.sdk import AnswerKey, Finding, fold_names, side
from hbench_tasks.physiclear.importer import Choices


def frame_rate_shortcut(key: AnswerKey) -> list[Finding]:
    """A model gets one frame and no frame rate, but may tell the two kinds of recording by their background."""
    table = key.table.with_columns(slow=pl.col("id").is_in(key.manifest.choices_as(Choices).slow_videos))
    scores = {track.name: _balanced_accuracy(table, track.name) for track in key.manifest.tracks}
    told = ", ".join(
        f"{scores[track.name]:.1%} on {track.name} (chance {1 / len(track.classes):.1%})"
        for track in key.manifest.tracks
    )
    return [
        Finding(
            topic="frame rate",
            text=f"{table['slow'].sum()} of the {len(table)} videos run at 10 frames a second, not 25. Trained on "
            f"that fact alone, a classifier has a balanced accuracy over the folds of {told}.",
            figures={"slow_videos": int(table["slow"].sum()), **scores},
        )
    ]


def _balanced_accuracy(table: pl.DataFrame, track: str) -> float:
    """At each rate, the answer is the class with the largest share of its training videos at that rate."""
    tested = []
    for fold in fold_names(table):
        counts = table.filter(pl.col(fold) != "test").group_by("slow", track).len()
        likeliest = counts.sort(pl.col("len") / pl.col("len").sum().over(track), track)
        answers = likeliest.group_by("slow").agg(answer=pl.col(track).last())
        tested.append(side(table, fold, "test").join(answers, on="slow"))
    recalls = pl.concat(tested).group_by(track).agg(recall=(pl.col(track) == pl.col("answer")).mean())
    return round(float(recalls["recall"].to_numpy().mean()), 6)
