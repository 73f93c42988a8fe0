"""One continuous recording, read by MNE: BrainVision, EDF, BDF, FIF or EEGLAB."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hbench.formats.tables import as_text
from hbench.kinds.eeg.own.epochs import reading

BIOSEMI_TRIGGERS = 0xFFFF
"""The higher bits of its status channel tell of the amplifier."""


@dataclass(frozen=True)
class Header:
    path: Path
    name: str
    channel_types: dict[str, str]
    bad: list[str]
    sfreq: float
    samples: int
    markers: list[dict[str, str]]
    """Its annotations, as the rows of a BIDS events.tsv."""
    data_files: list[Path]


@contextmanager
def opened_raw(path: Path, name: str) -> Iterator[Any]:
    remedy = "A .vhdr needs the .eeg and .vmrk that it names, and a .set its .fdt. Mend it, or name it in `skip`."
    with reading(name, "a continuous recording", remedy) as mne:
        yield mne.io.read_raw(path)


def read_header(path: Path, name: str) -> Header:
    with opened_raw(path, name) as raw:
        marks = raw.annotations
        markers = [
            {column.strip().lower(): as_text(cell) for column, cell in extras.items()}
            | _marker(onset - raw.first_time, duration, text)
            for onset, duration, text, extras in zip(
                marks.onset, marks.duration, marks.description, marks.extras, strict=True
            )
        ]
        return Header(
            path,
            name,
            dict(zip(raw.ch_names, raw.get_channel_types(), strict=True)),
            list(raw.info["bads"]),
            float(raw.info["sfreq"]),
            int(raw.n_times),
            markers,
            [Path(file) for file in raw.filenames],
        )


def read_triggers(header: Header) -> list[dict[str, str]]:
    """Each step of a trigger channel to a new code. This reads the whole file."""
    if "stim" not in header.channel_types.values():
        return []
    with opened_raw(header.path, header.name) as raw:
        from mne import find_events

        mask = BIOSEMI_TRIGGERS if header.path.suffix.lower() == ".bdf" else None
        steps = find_events(raw, consecutive=True, shortest_event=1, mask=mask, initial_event=True)
        return [_marker((sample - raw.first_samp) / header.sfreq, 0, code) for sample, _, code in steps]


def _marker(onset: float, duration: float, text: object) -> dict[str, str]:
    return {"onset": f"{onset:.6f}", "duration": f"{duration:.6f}", "trial_type": str(text)}
