"""Which row of a table labels which epoch: by named columns, and by position only within one file."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path, PurePosixPath

import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.formats.tables import ROW
from hbench.kinds.eeg.own.epochs import EpochsFile
from hbench.kinds.eeg.own.lines import line
from hbench.kinds.eeg.own.subjects import entity, plain
from hbench.kinds.eeg.own.trials import LABELS, SOURCE
from hbench.kinds.reading.labels import WHERE, folded, require_filled
from hbench.kinds.reading.rows import read_rows

ENTITIES = {"session": "ses", "task": "task", "run": "run"}
"""The part of a BIDS name that each column matches."""
FRACTION = r"^-?\d*[.,]\d*[1-9]"
FEWEST_TO_COUNT = 12
"""Fewer different numbers in a row could be ratings."""
Key = tuple[str, ...]


@dataclass(frozen=True)
class Epoch:
    source: int
    file: EpochsFile
    number: int
    """In its file, from 0."""


def labels_from_table(
    files: Sequence[EpochsFile], frame: pl.DataFrame, path: Path, renamed: dict[str, str], notes: list[str]
) -> pl.DataFrame:
    """`frame` has each epoch's subject, and gains its labels. A subject's files come in the table's order."""
    table = read_rows(path, renamed, ["subject", "ps"], ["sr", "file", "epoch", "trial", *ENTITIES])
    require_filled(table, ["subject"])
    require_filled(frame, ["subject"])
    places = ((file, number) for file in files for number in range(len(file.events)))
    epochs = [Epoch(source, *place) for source, place in enumerate(places)]
    join = Join(table, path.name, _shared_columns(table, files, renamed))
    row_of: dict[int, int] = {}
    for who, (own, rows) in _groups(table, files, epochs, frame["subject"].to_list()).items():
        row_of |= zip((epoch.source for epoch in own), join.rows_of(own, rows, who), strict=True)
    if unused := sorted(set(range(len(table))) - set(row_of.values())):
        notes.append(f"No epoch is left for {some_of(table[WHERE].gather(unused), 3)}.")
    rows = [row_of[epoch.source] for epoch in epochs]
    joined = frame.hstack(table.select(name for name in ("ps", "sr") if name in table.columns)[rows])
    joined = joined.with_columns(pl.format("{} ({})", WHERE, table[WHERE].gather(rows)).alias(WHERE))
    joined = joined.with_columns(row=pl.Series(rows), file=pl.Series([epoch.file.name for epoch in epochs]))
    # A table that mixes a subject's files, as a sorted one does, says nothing about their order in time.
    unmixed = pl.col("file").sort_by("row").rle_id().max() + 1 == pl.col("file").n_unique()
    joined = joined.with_columns(unmixed=unmixed.over("subject"), row=pl.min("row").over("subject", "file"))
    order = pl.min(SOURCE).over("subject"), pl.when("unmixed").then("row").otherwise(0), pl.col(SOURCE)
    return joined.sort(order).drop("row", "file", "unmixed")


def _shared_columns(table: pl.DataFrame, files: Sequence[EpochsFile], renamed: dict[str, str]) -> dict[str, str]:
    """The metadata's name for each column that it has too. Measurements may be rounded, so they name no epoch."""
    names = {name: renamed.get(name, name).strip().lower() for name in table.columns if name not in LABELS}
    return {
        name: theirs
        for name, theirs in names.items()
        if name != "file"
        and all(theirs in file.metadata for file in files)
        and not table[name].has_nulls()
        and not table[name].str.contains(FRACTION).any()
    }


def _groups(
    table: pl.DataFrame, files: Sequence[EpochsFile], epochs: list[Epoch], subjects: list[str]
) -> dict[str, tuple[list[Epoch], list[int]]]:
    """Epochs and rows by subject, and by every column that names a file or a part of a file's name."""
    recorded = {"subject": [plain(subject, "sub") for subject in subjects]}
    labelled = {"subject": [plain(subject, "sub") for subject in table["subject"]]}
    if "file" in table.columns:
        require_filled(table, ["file"])
        owners: dict[str, set[str]] = defaultdict(set)
        for epoch, subject in zip(epochs, recorded["subject"], strict=True):
            owners[subject].add(epoch.file.name)
        typed = list(zip(table["file"], labelled["subject"], strict=True))
        found = {(name, subject): _file_named(name, owners[subject]) for name, subject in set(typed)}
        recorded["file"], labelled["file"] = [epoch.file.name for epoch in epochs], [found[pair] for pair in typed]
    else:
        for column, key in ENTITIES.items():
            if column in table.columns:
                parts = {file.name: plain(entity(key, file.name), key) for file in files}
                if any(parts.values()) and len(set(parts.values())) > 1:
                    recorded[column] = [parts[epoch.file.name] for epoch in epochs]
                    labelled[column] = [plain(cell or "", key).replace("n/a", "") for cell in table[column]]
    groups: dict[Key, tuple[list[Epoch], list[int]]] = defaultdict(lambda: ([], []))
    for epoch, values in zip(epochs, zip(*recorded.values(), strict=True), strict=True):
        groups[values][0].append(epoch)
    for row, values in enumerate(zip(*labelled.values(), strict=True)):
        groups[values][1].append(row)
    spelt = dict(zip(labelled["subject"] + recorded["subject"], [*table["subject"], *subjects], strict=True))
    named = {
        ", ".join(f"{name} {value}" for name, value in zip(recorded, (spelt[key[0]], *key[1:]), strict=True)): group
        for key, group in groups.items()
    }
    lone = {"epochs and no rows": [who for who, group in named.items() if not group[1]]}
    lone["rows and no epochs"] = [who for who, group in named.items() if not group[0]]
    if faults := [
        f"There are {fault} for: {some_of((f'({who})' for who in whos), 3)}." for fault, whos in lone.items() if whos
    ]:
        raise HbenchError(f"{' '.join(faults)} Name them in the table as the files do; nothing is trimmed.")
    return named


def _file_named(typed: str, names: set[str]) -> str:
    """The one file that this names, with or without its folders and its extension."""

    def ending(name: str) -> str:
        return re.sub(r"\.(fif|fif\.gz|set|vhdr|edf|bdf)$", "", f"/{PurePosixPath(folded(name).replace(chr(92), '/'))}")

    found = [name for name in names if ending(name).endswith(ending(typed)) or ending(typed).endswith(ending(name))]
    return found[0] if len(found) == 1 else typed


def _counts_out_of_order(column: pl.Series) -> bool:
    numbers = column.cast(pl.Int64, strict=False)
    if numbers.has_nulls() or not numbers.is_unique().all() or numbers.is_sorted():
        return False
    ranks = numbers.sort().to_list()
    return column.name == "trial" or (len(ranks) >= FEWEST_TO_COUNT and ranks[-1] - ranks[0] < 1.25 * len(ranks))


def _runs(names: list[str]) -> int:
    return sum(1 for _ in groupby(names))


@dataclass(frozen=True)
class Join:
    table: pl.DataFrame
    name: str
    shared: dict[str, str]

    def rows_of(self, epochs: list[Epoch], rows: list[int], who: str) -> list[int]:
        """The row of each epoch, among those of one subject, session or file."""
        cells = self.table[rows]
        labelled = [tuple(plain(cell, "") for cell in row) for row in cells.select(list(self.shared)).rows()]
        recorded = [
            tuple(plain(epoch.file.metadata[name][epoch.number] or "", "") for name in self.shared.values())
            for epoch in epochs
        ]
        if self.shared and len(set(labelled)) == len(rows) and len(set(recorded)) == len(epochs):
            by_key = dict(zip(labelled, rows, strict=True))
            self._require(epochs, recorded, [key in by_key for key in recorded], "no row has that")
            return [by_key[key] for key in recorded]
        if len(rows) != len(epochs):
            raise HbenchError(
                f"{self.name} has {len(rows)} rows for the {who}, whose files have {len(epochs)} epochs. Give each "
                "epoch one row; nothing is trimmed."
            )
        if len(names := list(dict.fromkeys(epoch.file.name for epoch in epochs))) > 1:
            raise HbenchError(
                f"{self.name} does not say which rows of the {who} belong to which file: {some_of(names, 3)}. Add a "
                "column `file` with the file's name, or `session`, `task` or `run` for BIDS names. If it has one "
                'under another name, say so in task.toml, as in columns = { session = "visit" }.'
            )
        order = self._order(cells, epochs, who)
        if self.shared:
            agree = [labelled[at] == key for at, key in zip(order, recorded, strict=True)]
            self._require(epochs, recorded, agree, "the row in its place has not")
        if "epoch" not in cells.columns:
            self._check_events(cells, epochs)
        return [rows[at] for at in order]

    def _require(self, epochs: list[Epoch], keys: list[Key], matched: list[bool], fault: str) -> None:
        if not all(matched):
            at = matched.index(False)
            values = ", ".join(f"{name} {value!r}" for name, value in zip(self.shared, keys[at], strict=True))
            raise HbenchError(
                f"By its metadata, {epochs[at].file.place(epochs[at].number)} has {values}, and in "
                f"{self.name} {fault}. Correct the table, or rename a column that means something else there."
            )

    def _order(self, cells: pl.DataFrame, epochs: list[Epoch], who: str) -> list[int]:
        """By the column `epoch`, if there is one."""
        order = list(range(len(cells)))
        if "epoch" not in cells.columns:
            if counter := next(filter(_counts_out_of_order, cells.drop(*LABELS, ROW, strict=False)), pl.Series()).name:
                raise HbenchError(
                    f"The rows of the {who} in {self.name} are not in the order of `{counter}`. If it does not count "
                    "the epochs, add a column `epoch` that does. If it does, add this at the top of task.toml:\n"
                    f"columns = {{ {line('epoch', counter)} }}"
                )
            return order
        numbers = cells["epoch"].cast(pl.Float64, strict=False)
        if numbers.has_nulls() or not numbers.is_unique().all():
            raise HbenchError(
                f"`epoch` in {self.name} must give each epoch of the {who} a number of its own, and has "
                f"{some_of(cells['epoch'])}. Correct it, or rename it if it means something else."
            )
        steps = [after - before for before, after in pairwise(numbers.sort())]
        kept = [
            after - before for before, after in pairwise(epochs[0].file.selection[epoch.number] for epoch in epochs)
        ]
        if steps != kept and set(steps) != {1} and set(kept) != {1}:
            raise HbenchError(
                f"`epoch` in {self.name} skips other epochs than those dropped from {epochs[0].file.name}. Give the "
                "rows of the epochs that the file kept."
            )
        return numbers.arg_sort().to_list()

    def _check_events(self, cells: pl.DataFrame, epochs: list[Epoch]) -> None:
        """Where the events can be told to be the classes, they show whether the rows are in the epochs' order."""
        events = [folded("/".join(epoch.file.events[epoch.number])) for epoch in epochs]
        classes = [folded(name or "") for name in cells["ps"]]
        same_counts = sorted(Counter(events).values()) == sorted(Counter(classes).values())
        if same_counts and _runs(classes) == len(set(classes)) < _runs(events):
            raise HbenchError(
                f"The rows from {cells[WHERE][0]} on are sorted by `ps`, and the events of {epochs[0].file.name} are "
                "not. Number each row's epoch in a column `epoch`."
            )
        if set(events) == set(classes) and events != classes:
            at = next(at for at, event in enumerate(events) if event != classes[at])
            raise HbenchError(
                f"{cells[WHERE][at]} says {classes[at]!r}, and the event of "
                f"{epochs[at].file.place(epochs[at].number)} is {events[at]!r}. Put the rows in the epochs' order, or "
                "number them in a column `epoch`."
            )
