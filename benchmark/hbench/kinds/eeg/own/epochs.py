"""One file of epochs, MNE's .fif or EEGLAB's .set, read by MNE."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of
from hbench._util.extras import needs_extra
from hbench._util.progress import with_progress
from hbench.formats.tables import as_text

T = TypeVar("T")
MICROVOLTS = 1e6


class UnreadableError(HbenchError):
    """MNE cannot read a file as what it was taken for."""


@dataclass(frozen=True)
class EpochsFile:
    path: Path
    name: str
    channel_types: dict[str, str]
    sfreq: float
    start: float
    """Of each epoch, in seconds from its event."""
    samples: int
    events: list[tuple[str, ...]]
    """For each epoch, the names of the events at its time zero."""
    bad: list[str]
    """The channels that are marked so."""
    selection: list[int]
    """Each epoch's number from before any was dropped."""
    metadata: dict[str, list[str | None]]
    """By column, in lower case."""

    def place(self, number: int) -> str:
        return f"{self.name} epoch {number + 1}"

    def usable(self) -> list[int]:
        return list(range(len(self.events)))

    def microvolts(self, channels: list[str]) -> NDArray[Any]:
        with _opened(self.path, self.name) as epochs:
            values: NDArray[np.float64] = epochs.get_data([epochs.ch_names.index(name) for name in channels])
            if len(values) != len(self.events):
                raise ValueError("its epochs do not match its events")
            values *= MICROVOLTS
            return values


def describe_all(paths: Mapping[str, Path], describe: Callable[[Path, str], T]) -> list[T]:
    """A .set is first opened in another process, because a damaged one can crash SciPy's reader."""
    from loky import BrokenProcessPool, ProcessPoolExecutor

    files = []
    with ProcessPoolExecutor(1, env={"PYTHONFAULTHANDLER": ""}) as pool:
        for name, path in with_progress(paths.items(), "Reading files"):
            try:
                files.append(pool.submit(describe, path, name).result() if _is_eeglab(path) else describe(path, name))
            except BrokenProcessPool:
                raise HbenchError(f"Reading {name} crashed: it is damaged or too large. Save it again.") from None
    return files


def metadata_column(files: Sequence[EpochsFile], column: str, required: bool) -> list[str | None]:
    """Of all the files' epochs. Empty if no file has it."""
    lacking = [file.name for file in files if column not in file.metadata]
    if lacking and (required or len(lacking) < len(files)):
        raise HbenchError(f"The metadata of {some_of(lacking)} has no `{column}`. Add it, or label by a `table`.")
    return [cell for file in files for cell in file.metadata.get(column, ())]


def _is_eeglab(path: Path) -> bool:
    return path.suffix.lower() == ".set"


def describe(path: Path, name: str) -> EpochsFile:
    with _opened(path, name) as epochs:
        names = {code: event for event, code in epochs.event_id.items()}
        events: list[tuple[str, ...]] = [(str(names[code]),) for code in epochs.events[:, 2]]
        columns = () if epochs.metadata is None else epochs.metadata.astype(object).fillna("").items()
        return EpochsFile(
            path,
            name,
            dict(zip(epochs.ch_names, epochs.get_channel_types(), strict=True)),
            float(epochs.info["sfreq"]),
            float(epochs.tmin),
            len(epochs.times),
            _locking_events(path, events, epochs.info["sfreq"]) if _is_eeglab(path) else events,
            list(epochs.info["bads"]),
            epochs.selection.tolist(),
            {
                str(column).strip().lower(): [as_text(cell).strip() or None for cell in cells]
                for column, cells in columns
            },
        )


def _locking_events(path: Path, joined: list[tuple[str, ...]], sfreq: float) -> list[tuple[str, ...]]:
    """MNE joins the names of all events inside an epoch, and has no public way to their latencies."""
    from mne.io.eeglab.eeglab import _bunchify, _check_load_mat

    events = []
    for epoch in _bunchify(_check_load_mat(str(path), None).get("epoch", [])):
        names = [str(name) for name in np.atleast_1d(np.array(epoch.eventtype, object))]
        if "eventlatency" in epoch:
            samples = np.abs(np.array(epoch.eventlatency, float).ravel()) * sfreq / 1000
            # Resampling leaves an event up to a sample from zero.
            nearest = min(samples.min(initial=np.inf), 1) + 1e-6
            names = [name for name, distance in zip(names, samples, strict=True) if distance <= nearest]
        events.append(tuple(dict.fromkeys(names)))
    return events if len(events) == len(joined) else joined


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    with reading(name, "epochs", "A .set needs its .fdt beside it. Save it again, or move it away.") as mne:
        yield mne.read_epochs_eeglab(path) if _is_eeglab(path) else mne.read_epochs(path, preload=False)


@contextmanager
def reading(name: str, what: str, remedy: str) -> Iterator[Any]:
    """Gives MNE, made quiet, and explains its errors."""
    with needs_extra("eeg", f"Reading {name}"):
        import mne
    try:
        with mne.use_log_level("error"), np.errstate(all="ignore"):
            yield mne
    except HbenchError:
        raise
    except Exception as error:  # MNE's readers raise whatever a damaged file leads them to.
        raise UnreadableError(f"{name} cannot be read as {what} ({type(error).__name__}: {error}). {remedy}") from None
