"""What is particular to the two further laser studies: who is left out, and what the labels rest on."""

import polars as pl

from hbench.sdk import AnswerKey, Finding, counted
from hbench_tasks.dev_split import shared_with_sibling
from hbench_tasks.laser.importer import Choices


def choice_of_subjects(key: AnswerKey) -> list[Finding]:
    left_out = key.manifest.choices_as(Choices).left_out
    reasons = "; ".join(f"{subject}, {reason}" for subject, reason in left_out.items())
    return [
        Finding(topic="left out", text=f"In no task: {reasons}.", figures={"subjects left out": len(left_out)}),
        shared_with_sibling(key.manifest, "subject", lambda manifest: manifest.choices_as(Choices).subjects),
        _stimulus_as_report(key.table),
    ]


def graded_labels(key: AnswerKey) -> list[Finding]:
    filled = key.table.filter(pl.col("report").str.contains(r"\.\d\d"))
    text = (
        f"{counted(len(filled), 'rating')} with more decimals than the scale's one, probably filled in upstream, "
        "and kept."
    )
    return [
        Finding(topic="ratings", text=text, figures={"filled ratings": len(filled)}),
        _stimulus_as_report(key.table),
    ]


def _stimulus_as_report(table: pl.DataFrame) -> Finding:
    """A model can score on `sr` by decoding the stimulus, and knowing nothing of how it was felt."""
    recalls = table.group_by("subject", "sr").agg(recall=(pl.col("ps") == pl.col("sr")).mean())
    score = round(float(recalls.group_by("subject").agg(pl.mean("recall"))["recall"].sort().to_numpy().mean()), 6)
    return Finding(
        topic="stimulus",
        text=f"sr: answering with the true stimulus class gives a balanced accuracy of {score:.2%}. Models never get "
        "the stimulus of a test trial, but may score on sr by decoding it.",
        figures={"sr balanced_accuracy": score},
    )
