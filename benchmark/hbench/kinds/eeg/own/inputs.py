"""The user states which inputs reach a model. These errors print the line that does so."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.documents import read_document
from hbench._util.errors import HbenchError, some_of
from hbench.core.manifest import Manifest
from hbench.kinds.eeg.giveaways import by_subject, in_features
from hbench.kinds.eeg.own.classes import classes_by_label, classified
from hbench.kinds.eeg.own.lines import line
from hbench.kinds.eeg.own.spec import EegSpec
from hbench.kinds.eeg.own.trials import SOURCE
from hbench.kinds.reading.slips import SCALE_POINTS

Digest = Callable[[list[str]], str]
"""The media's digest with these inputs."""

LEFT_OUT = "Not given to the model: "


def ask_for_features(
    spec: EegSpec,
    root: Path,
    labels: pl.DataFrame,
    names: list[str],
    numeric: list[str],
    values: NDArray[Any],
    digest_of: Digest,
) -> HbenchError:
    """`values` has the columns `numeric`, which are among `names`."""
    start = f"{spec.table} needs `features`, the columns that a model gets."
    if not numeric:
        return HbenchError(f"{start} Beside the labels, none holds only numbers: {some_of(names) or 'none'}.")
    labels = classified(spec, labels, [])
    classes_by_label(spec, labels)  # Refuses a measurement, each of whose values would be searched for as a class.
    values = values[labels[SOURCE].to_numpy()]
    with np.errstate(all="ignore"):
        found = {numeric[column]: why for column, why in in_features(values, labels).items()}
    refused = {name: why.text for name, why in found.items() if why.is_proof}
    subjects = by_subject(labels)
    doubts = {name: why for name, column in zip(numeric, values.T, strict=True) if (why := _doubt(column, subjects))}
    doubts |= {name: f"{why.text}; add it if it is EEG" for name, why in found.items()}
    likely = [name for name in numeric if name not in doubts]
    for kept, pinned in _frozen_lists(spec, root, numeric):
        if digest_of(kept) == pinned:
            return HbenchError(
                f"{start} It was frozen with these. Add at the top of task.toml:\n{line('features', kept)}"
            )
        start += " It is frozen, so list those that it had then. Its manifest's notes name what was left out."
    offered = likely or [name for name in numeric if name not in refused]
    reasons = doubts | refused
    left_out = "".join(
        f"\n  `{name}` {reasons.get(name, 'does not hold only numbers')}" for name in names if name not in offered
    )
    if not offered:
        return HbenchError(f"{start} None is fit to be one:{left_out}\nAdd columns that are computed from the EEG.")
    return HbenchError(
        f"{start}{' The line below leaves these out:' if left_out else ''}{left_out}\n"
        "Delete from the line whatever is not computed from the EEG alone, such as a rating, a reaction time or a "
        f"setting of the stimulus. Then add it at the top of task.toml:\n{line('features', offered)}"
    )


def require_pinned_channels(
    spec: EegSpec, root: Path, names: list[str], channels: list[str], digest_of: Digest
) -> None:
    """For a task that lists no channels, and was frozen with others than it would get now."""
    for kept, pinned in _frozen_lists(spec, root, names):
        if kept == channels:
            return
        if digest_of(kept) == pinned:
            raise HbenchError(
                f"{spec.name} was frozen with other channels than it would get now. Raise `version`, or keep them "
                f"with this at the top of task.toml:\n{line('channels', kept)}"
            )


def _doubt(column: NDArray[Any], subjects: list[NDArray[np.intp]]) -> str | None:
    """Why a column is not offered. The user may still list it."""
    if (present := column[~np.isnan(column)]).size == 0:
        return "is empty"
    if (present == present.round()).all():
        return "has whole numbers, as a rating, a code or a counter does; add it if it is EEG"
    if all(len(np.unique(column[rows])) <= min(SCALE_POINTS, len(rows) // 2) for rows in subjects):
        return "has few levels in each subject, as a rating or a setting does; add it if it is EEG"
    return None


def _frozen_lists(spec: EegSpec, root: Path, names: list[str]) -> Iterator[tuple[list[str], str]]:
    """The inputs that a pinned digest may have been made with: all but those that its manifest names as left out."""
    for path in root.glob("*.frozen.json"):
        with suppress(HbenchError):
            manifest = read_document(path, Manifest)
            if (manifest.name, manifest.version) != (spec.name, spec.version) or not manifest.media_digest:
                continue
            note = next((note for note in manifest.choices.get("notes", ()) if note.startswith(LEFT_OUT)), "")
            yield (
                [name for name in names if f": {name} (" not in note and f"), {name} (" not in note],
                manifest.media_digest,
            )
