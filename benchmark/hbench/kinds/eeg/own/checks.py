"""What is refused or noted in the trials themselves, from any file. One subject is in memory at a time."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench.kinds.eeg import giveaways, scales
from hbench.kinds.eeg.duplicates import Copy, find_copies
from hbench.kinds.eeg.own.lines import line
from hbench.kinds.eeg.own.overlap import overlap_in
from hbench.kinds.eeg.own.spec import EegSpec
from hbench.kinds.eeg.own.trials import Trials
from hbench.kinds.reading.dataset import Remarks
from hbench.kinds.reading.labels import WHERE

SHOWN = 8


def check_trials(
    spec: EegSpec,
    trials: Trials,
    labels: pl.DataFrame,
    subjects: Iterable[tuple[str, NDArray[np.float32]]],
    remarks: Remarks,
) -> dict[str, int]:
    """Returns what the protocols must know. `labels` has the subjects one after another, as `subjects` gives them."""
    screen, sizes, overlaps, gaps = giveaways.Screen(), {}, [spec.overlap], []
    notes = remarks.notes

    def measured() -> Iterator[tuple[str, NDArray[np.float32]]]:
        for subject, values in screen.watch(subjects):
            sizes[subject] = scales.sizes_of(values)
            overlaps.append(overlap_in(values) if trials.overlap is None else trials.overlap)
            if values.ndim == 2:
                gaps.append(np.isnan(values).sum(axis=0))
            yield subject, values

    copies = find_copies(measured())
    names = screen.names(trials.details)
    missing = _count_missing(np.sum(gaps, axis=0), names, len(labels), notes) if gaps else 0
    _check_copies(spec, copies, dict(labels.group_by("subject").agg(WHERE).iter_rows()), remarks)
    _check_inputs(spec, trials, screen.found(labels), names, remarks)
    odd = scales.odd_features(sizes, names) if trials.inputs == "features" else scales.odd_waveforms(sizes)
    if evidence := some_of(odd):
        found = f"Not all subjects are on one scale: {evidence}."
        if spec.scales == "refuse":
            remarks.refusals.append(
                f"{found} Save them in one unit; MNE takes volts, and EEGLAB microvolts. If the difference is real, "
                'set scales = "allow".'
            )
        else:
            notes.append(found)
    if overlap := max(overlaps):
        notes.append(f"A trial overlaps up to {overlap:,} later ones. Folds within a subject keep them apart.")
    return {name: count for name, count in (("overlap", overlap), ("missing_values", missing)) if count}


def _count_missing(gaps: NDArray[np.intp], names: list[str], trials: int, notes: list[str]) -> int:
    counts = {name: int(count) for name, count in zip(names, gaps, strict=True) if count}
    if empty := [name for name, count in counts.items() if count == trials]:
        raise HbenchError(f"No trial has a value for {some_of(empty)}. Leave that out of `features`.")
    if counts:
        named = some_of(f"{count:,} of `{name}`" for name, count in counts.items())
        notes.append(f"Values are missing, and reach a model as NaN: {named}.")
    return sum(counts.values())


def _check_copies(spec: EegSpec, copies: list[Copy], places: Mapping[str, list[str]], remarks: Remarks) -> None:
    def named(copy: Copy) -> str:
        pair = " and ".join(f"{places[subject][at]} of {subject}" for subject, at in (copy.original, copy.repeat))
        return f"{pair} ({copy.evidence})"

    for across, fault, remedy in (
        (True, "One trial is in two subjects", "It would be on both sides of a split. Remove the copy."),
        (False, "Trials repeat within a subject", "Keep each trial once, and one stage of processing in the folder."),
    ):
        pairs = some_of((named(copy) for copy in copies if copy.is_proof and copy.across_subjects == across), 3)
        if pairs and spec.copies != "allow":
            remarks.refusals.append(f'{fault}: {pairs}. {remedy} If they are meant to be alike, set copies = "allow".')
        elif pairs:
            remarks.notes.append(f"{fault}: {pairs}.")
    if pairs := some_of((named(copy) for copy in copies if not copy.is_proof), 3):
        remarks.notes.append(f"These trials may be copies, or alike by chance or by their stimulus: {pairs}.")


def _check_inputs(
    spec: EegSpec, trials: Trials, found: Mapping[int, giveaways.Evidence], names: list[str], remarks: Remarks
) -> None:
    key = "features" if trials.inputs == "features" else "channels"
    trusted = {name.casefold() for name in spec.trusted}
    for name in spec.trusted:
        if name.casefold() not in map(str.casefold, names):
            raise unknown_name("input to trust called", name, names)
    found = {column: why for column, why in found.items() if names[column].casefold() not in trusted}
    if suspicious := {column: why for column, why in found.items() if not why.is_proof}:
        remarks.notes.append(
            f"Make sure that these come from the EEG alone: {some_of(giveaways.described(suspicious, names), 3)}."
        )
    if not (refused := {column: why for column, why in found.items() if why.is_proof}):
        return
    rest = [name for column, name in enumerate(names) if column not in refused]
    can_list = rest and "ch_names" in trials.details
    remedy = f"Leave it out, with this in task.toml:\n{line(key, rest)}" if can_list else "Remove it from the data."
    evidence = "".join(f"\n  {text}" for text in islice(giveaways.described(refused, names), SHOWN))
    remarks.refusals.append(
        f"A model would not be scored on EEG alone, because of {len(refused):,} of its {key}:{evidence}\n"
        f"Only what truly is EEG may stay, by its name in `trusted`. {remedy}"
    )
