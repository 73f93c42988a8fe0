"""Which continuous recordings a folder holds, and which files belong to them. Nothing is opened."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from hbench._util.errors import HbenchError, some_of, unknown_name
from hbench.kinds.eeg.own.lines import line
from hbench.kinds.eeg.own.recordings import MAX_FILE_BYTES, NAMED_AS_EPOCHS
from hbench.kinds.eeg.own.spec import EegSpec, as_list
from hbench.kinds.eeg.own.subjects import entity, plain
from hbench.kinds.reading.labels import natural_order
from hbench.kinds.reading.paths import check_sizes, files_under, named_path

RECORDING = re.compile(r"\.(vhdr|edf|bdf|fif|fif\.gz|set)$", re.IGNORECASE)
PART = re.compile(r"(\.(eeg|dat|vmrk|fdt)|(raw|eeg)-\d+\.fif|_split-(?!0*1_)\d+_\w+\.fif)$", re.IGNORECASE)
"""MNE reads these through another file."""
BESIDE = re.compile(r"[-_](eve|ave|cov|ica|proj|trans|fwd|inv|annot)\.fif(\.gz)?$", re.IGNORECASE)
"""What else MNE saves as FIF."""
SIDECAR = re.compile(r"(^|_)(events|channels|scans)\.(tsv|csv|txt|xlsx|xls|ods|jsonl|parquet)$", re.IGNORECASE)
IN_BIDS = re.compile(r"sub-[^/]+/(ses-[^/]+/)?eeg/sub-[^/]+_eeg\.[^/]+$")
STAGE = re.compile(r"_(desc|proc)-[^\W_]+")


@dataclass(frozen=True)
class Layout:
    folder: Path
    is_bids: bool
    recordings: dict[str, Path]
    """By their paths from the folder, as the parts are."""
    parts: dict[str, Path]
    sidecars: list[Path]

    @property
    def files(self) -> list[Path]:
        return [*self.recordings.values(), *self.parts.values(), *self.sidecars]


def find_layout(spec: EegSpec, root: Path) -> Layout:
    folder = named_path(root, "folder", spec.folder)
    # Only the subjects' own folders are walked, so derivatives/ and sourcedata/ cost nothing.
    subjects = sorted((path for path in folder.glob("sub-*") if path.is_dir()), key=lambda p: natural_order(p.name))
    found = _by_name(folder, [*folder.glob("[!.]*.tsv"), *(file for own in subjects for file in files_under(own))])
    every = [name for name in _recordings(found) if IN_BIDS.match(name)]
    if not (is_bids := bool(every)):
        found = _by_name(folder, files_under(folder))
        every = _recordings(found)
        _require_recordings(spec, every)
    chosen = _of_task(spec, _not_skipped(spec, every))
    _require_one_stage(spec, chosen)
    others = {_stem(name) for name in every} - {_stem(name) for name in chosen}
    folders = {found[name].parent for name in chosen}
    layout = Layout(
        folder,
        is_bids,
        {name: found[name] for name in chosen},
        {n: path for n, path in found.items() if PART.search(n) and path.parent in folders and _stem(n) not in others},
        [path for path in found.values() if SIDECAR.search(path.name) and (path.parent in folders or path.exists())],
    )
    if absent := [file.relative_to(folder) for file in layout.files if not file.exists()]:
        raise HbenchError(f"These are links to nothing: {some_of(absent, 3)}. Download them, as with `datalad get`.")
    check_sizes(layout.files, MAX_FILE_BYTES)
    return layout


def skipping(spec: EegSpec, names: Iterable[str]) -> str:
    return line("skip", [*as_list(spec.skip), *names])


def _by_name(folder: Path, files: list[Path]) -> dict[str, Path]:
    return {file.relative_to(folder).as_posix(): file for file in files}


def _recordings(names: Iterable[str]) -> list[str]:
    return [n for n in names if RECORDING.search(n) and not any(k.search(n) for k in (PART, BESIDE, NAMED_AS_EPOCHS))]


def _stem(name: str) -> str:
    return name.removesuffix(".gz").rpartition(".")[0]


def _require_recordings(spec: EegSpec, names: list[str]) -> None:
    if not names:
        raise HbenchError(
            f"The folder {spec.folder} has no continuous recording (.vhdr, .edf, .bdf, .fif or .set). Files of epochs "
            "take no `events`, `window` or such keys. For an .npz or a table of features, use `table`."
        )
    if roots := [name[: found.start()] for name in names if (found := IN_BIDS.search(name))]:
        inner = PurePosixPath(spec.folder.replace("\\", "/"), min(roots, key=len))
        raise HbenchError(f"There is a BIDS data set inside that folder. Name it:\n{line('folder', str(inner))}")


def _not_skipped(spec: EegSpec, names: list[str]) -> list[str]:
    skipped = set()
    for pattern in as_list(spec.skip):
        glob = pattern.casefold().replace("\\", "/").strip("/").replace("[", "[[]")
        if not (matches := {name for name in names if fnmatchcase(f"/{name.casefold()}/", f"*/{glob}/*")}):
            raise HbenchError(f"{pattern!r} in `skip` matches no recording, such as {names[0]}. Correct it.")
        skipped |= matches
    if len(skipped) == len(names):
        raise HbenchError("`skip` leaves no recording. Correct it.")
    return [name for name in names if name not in skipped]


def _of_task(spec: EegSpec, names: list[str]) -> list[str]:
    tasks = {name: entity("task", PurePosixPath(name).name)[len("task-") :] for name in names}
    known = sorted(set(tasks.values()) - {""})
    if spec.task is None:
        if len(known) > 1:
            options = "".join(f"\n{line('task', task)}" for task in known)
            raise HbenchError(f"The recordings are of several tasks. Name one in task.toml, or a list:{options}")
        return names
    wanted = {plain(task, "task"): task for task in as_list(spec.task)}
    for task in wanted.keys() - {plain(task, "task") for task in known}:
        raise unknown_name("recording of the task", wanted[task], known)
    return [name for name in names if plain(tasks[name], "task") in wanted]


def _require_one_stage(spec: EegSpec, names: list[str]) -> None:
    first: dict[str, str] = {}
    if again := [name for name in names if first.setdefault(STAGE.sub("", _stem(name)), name) != name]:
        raise HbenchError(
            f"{first[STAGE.sub('', _stem(again[0]))]} and {again[0]} are one recording, in two formats or stages of "
            f"processing. Keep one of each, as with this in task.toml:\n{skipping(spec, again)}"
        )
