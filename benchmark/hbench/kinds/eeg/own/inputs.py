"""The user states which inputs reach a model. These errors print the line that does so."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations, islice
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

Digest = Callable[[list[str]], str]
"""The media's digest with these inputs."""

LEFT_OUT = "Not given to the model: "
SCALE_POINTS = 11
LISTS_TRIED = 200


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
        refused = {numeric[column]: why for column, why in in_features(values, labels).items()}
    subjects = by_subject(labels)
    doubts = {name: why for name, column in zip(numeric, values.T, strict=True) if (why := _doubt(column, subjects))}
    likely = [name for name in numeric if name not in refused and name not in doubts]
    for kept, pinned in _frozen_lists(spec, root, names, numeric, likely):
        if digest_of(kept) == pinned:
            return HbenchError(
                f"{start} It was frozen with these. Add at the top of task.toml:\n{line('features', kept)}"
            )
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
    for kept, pinned in _frozen_lists(spec, root, names, names, channels):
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


def _frozen_lists(
    spec: EegSpec, root: Path, names: list[str], usable: list[str], likely: list[str]
) -> Iterator[tuple[list[str], str]]:
    """Lists that a pinned digest may have been made with. A manifest names the first inputs that were left out."""
    for path in root.glob("*.frozen.json"):
        with suppress(HbenchError):
            manifest = read_document(path, Manifest)
            if (manifest.name, manifest.version) != (spec.name, spec.version) or not manifest.media_digest:
                continue
            note = next((note for note in manifest.choices.get("notes", ()) if note.startswith(LEFT_OUT)), "")
            named = [name for name in names if f": {name} (" in note or f"), {name} (" in note]
            more = re.search(r"\) and ([\d,]+) more\. ", note)
            later = names[names.index(named[-1]) + 1 :] if named and more else []
            unknown = sorted((name for name in later if name in usable), key=lambda name: name in likely)
            count = int(more[1].replace(",", "")) - (len(later) - len(unknown)) if more else 0
            for others in islice(combinations(unknown, max(count, 0)), LISTS_TRIED):
                yield [name for name in usable if name not in named and name not in others], manifest.media_digest
