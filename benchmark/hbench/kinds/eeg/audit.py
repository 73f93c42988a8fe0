"""What could flatter or limit an EEG score: the order of the trials, lopsided subjects, repeated trials."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hbench._util.errors import some_of
from hbench._util.progress import with_progress
from hbench._util.wording import counted
from hbench.core.manifest import Finding, Track
from hbench.core.task import AnswerKey
from hbench.data.store import TaskData
from hbench.kinds.eeg.duplicates import Copy, find_copies
from hbench.kinds.eeg.giveaways import Screen, described
from hbench.kinds.eeg.protocol import match_ratios
from hbench.kinds.eeg.subjects import Subjects
from hbench.kinds.findings import SUSPICIOUS, majority_classes
from hbench.metrics.classification import accuracy, balanced_accuracy

FEW_TRIALS = 5


def of_key(key: AnswerKey) -> Iterator[Finding]:
    table = key.table
    sizes = table["subject"].unique_counts().to_list()
    span = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
    yield Finding(
        topic="folds",
        text=f"{len(sizes)} folds, each testing one subject on {span} trials.",
        figures={"folds": len(sizes), "fewest trials": min(sizes), "most trials": max(sizes)},
    )
    yield from majority_classes(key)
    if "sr" in table.columns:
        yield _match_ratio(key)
    yield from (_thin_classes(table, track) for track in key.manifest.tracks)
    yield from (_position_shortcut(table, track) for track in key.manifest.tracks)


def of_media(frozen: TaskData) -> Iterator[Finding]:
    subjects, screen = Subjects(frozen), Screen()
    names = with_progress(subjects.table["subject"].unique(maintain_order=True), "Comparing trials")
    copies = find_copies(screen.watch((name, subjects.trials(name)) for name in names))
    ids = {(subject, position): name for name, subject, position in subjects.table["id", "subject", "position"].rows()}
    across = [copy for copy in copies if copy.is_proof and copy.across_subjects]
    within = [copy for copy in copies if copy.is_proof and not copy.across_subjects]

    def named(found: list[Copy], where: str) -> str:
        pairs = some_of(f"{ids[copy.original]} and {ids[copy.repeat]} ({copy.evidence})" for copy in found)
        return f"{counted(len(found), 'trial')} repeated {where}: {pairs}."

    text = named(across, "in another subject") if across else "No trial is a copy of one in another subject."
    yield Finding(topic="copies", text=text, figures={"copies across folds": len(across)}, leak=bool(across))
    if within:
        text = f"{named(within, 'within a subject')} They count twice, and calibration may train on a tested trial."
        yield Finding(topic="repeats", text=text, figures={"repeats within subjects": len(within)}, leak=True)
    if alike := [copy for copy in copies if not copy.is_proof]:
        text = named(alike, "in a way that chance or a repeated stimulus can explain")
        yield Finding(topic=SUSPICIOUS, text=text, figures={"alike trials": len(alike)})
    found = screen.found(subjects.table)
    for is_proof, topic, what in ((True, "inputs", "inputs that give a label away"), (False, SUSPICIOUS, "inputs")):
        if some := {column: why for column, why in found.items() if why.is_proof == is_proof}:
            text = f"{some_of(described(some, screen.names(subjects.details)))}."
            yield Finding(topic=topic, text=text, figures={what: len(some)}, leak=is_proof)


def _match_ratio(key: AnswerKey) -> Finding:
    table, classes = key.table, {track.name: set(track.classes) for track in key.manifest.tracks}
    if classes["ps"] != classes.get("sr"):
        return Finding(topic="match ratio", text="There is none: ps and sr have different classes.")
    ratios = match_ratios(table)["match_ratio"].to_numpy()
    return Finding(
        topic="match ratio",
        text=f"The report equals the stimulus in {ratios.mean():.2%} of a subject's trials, from {ratios.min():.2%} "
        f"to {ratios.max():.2%}.",
        figures={"match_ratio": round(float(ratios.mean()), 6)},
    )


def _thin_classes(table: pl.DataFrame, track: Track) -> Finding:
    counts = {(subject, name): count for subject, name, count in table.group_by("subject", track.name).len().rows()}
    cells = [(subject, name) for subject in table["subject"].unique().sort() for name in track.classes]
    lacking = [cell for cell in cells if cell not in counts]
    text = f"{track.name}: every subject has every class."
    if lacking:
        named = some_of(f"{subject} lacks {name!r}" for subject, name in lacking)
        text = f"{track.name}: {named}. A subject is scored on the classes that it has."
    if few := [f"{cell[0]} ({counts[cell]} of {cell[1]!r})" for cell in cells if 0 < counts.get(cell, 0) <= FEW_TRIALS]:
        text += f" Few trials: {some_of(few)}."
    return Finding(topic="classes", text=text, figures={f"{track.name} subjects lacking a class": len(dict(lacking))})


def _position_shortcut(table: pl.DataFrame, track: Track) -> Finding:
    """Each trial gets the class that the other subjects have most often at its position."""
    classes = len(track.classes)
    coded = table.select("subject", "position", pl.col(track.name).cast(pl.Enum(track.classes)).to_physical())
    votes = np.zeros((table["position"].to_numpy().max() + 1, classes))
    np.add.at(votes, tuple(coded.drop("subject").to_numpy().T), 1)
    totals, scores = votes.sum(axis=0), []
    for subject in coded.sort("subject").partition_by("subject", include_key=False):
        positions, truth = subject.to_numpy().T
        own = np.eye(classes)[truth]
        tie_break = (totals - own.sum(axis=0)) / len(table)
        counts = np.zeros((classes, classes))
        np.add.at(counts, (truth, (votes[positions] - own + tie_break).argmax(axis=1)), 1)
        scores.append((accuracy(counts), balanced_accuracy(counts)))
    plain, balanced = np.mean(scores, axis=0).tolist()
    return Finding(
        topic="position",
        text=f"{track.name}: a trial's position alone, learnt from the other subjects, gives an accuracy of "
        f"{plain:.2%} (balanced {balanced:.2%}). Models get test trials shuffled.",
        figures={f"{track.name} accuracy": round(plain, 6), f"{track.name} balanced_accuracy": round(balanced, 6)},
    )
