"""Small synthetic data sets, saved as a lab would."""

import csv
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
import soundfile
import tomli_w
from PIL import Image

from hbench._util.errors import HbenchError
from hbench.kinds import load_task_data
from hbench.kinds.eeg.subjects import Subjects
from hbench.own.loading import find_task


def write_task(**keys):
    Path("task.toml").write_text(tomli_w.dumps(keys))


def write_table(rows, name="table.csv", **dialect):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)


def frozen():
    return load_task_data(find_task("task.toml"))


def notes():
    return " ".join(find_task("task.toml").manifest.choices["notes"])


def refused(*parts):
    with pytest.raises(HbenchError) as caught:
        frozen()
    for part in parts:
        assert part in str(caught.value)


def paste_printed_line(*parts):
    """As a user does with a refusal. Returns its message."""
    with pytest.raises(HbenchError) as caught:
        frozen()
    message = str(caught.value)
    assert all(part in message for part in parts), message
    printed = tomllib.loads(re.search(r"^\w+ = .*", message, re.MULTILINE)[0])
    write_task(**tomllib.loads(Path("task.toml").read_text()) | printed)
    return message


def inputs():
    return frozen().open_media().details["ch_names"]


def trials_of(subject):
    return Subjects(frozen()).trials(subject)


def buzz(seed, rate=2000, seconds=0.5):
    """The same vibration at any rate."""
    random, time = np.random.RandomState(seed), np.arange(round(rate * seconds)) / rate
    tones = np.sin(2 * np.pi * (random.uniform(30, 300, (12, 1)) * time + random.rand(12, 1)))
    return tones.sum(axis=0) / 15


def press(seed):
    coarse = np.random.RandomState(seed).randint(40, 215, (12, 16, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((96, 72), Image.Resampling.BICUBIC)


def vibration_lab(count=10, **keys):
    Path("wav").mkdir(exist_ok=True)
    rows = [["file", "text", "group"]]
    for number in range(count):
        soundfile.write(f"wav/{number}.wav", buzz(number), 2000)
        rows += [[f"wav/{number}.wav", f"{word} buzz {number}", f"g{number // 2}"] for word in ("soft", "quick")]
    write_table(rows)
    write_task(kind="retrieval", table="table.csv", **keys)
    return rows


def touch_lab(count=12, **keys):
    Path("img").mkdir(exist_ok=True)
    rows = [["file", "label", "group"]]
    for number in range(count):
        press(number).save(f"img/{number}.png")
        rows.append([f"img/{number}.png", ("wood", "metal")[number // 2 % 2], f"g{number // 2}"])
    write_table(rows)
    write_task(kind="touch", table="table.csv", **keys)
    return rows


def feature_lab(subjects=3, **keys):
    random = np.random.RandomState(0)
    rows = [["subject", "ps", "sr", "alpha", "n2_amp"]]
    for subject in range(subjects):
        for _ in range(24):
            ps, sr = random.randint(2, size=2)
            rows.append([f"s{subject}", ("low", "high")[ps], ("low", "high")[sr], *random.normal(ps, 1, 2).round(5)])
    write_table(rows)
    write_task(kind="eeg", table="table.csv", **{"features": ["alpha", "n2_amp"]} | keys)
    return rows


def eeg_arrays(subjects=3, trials=6):
    return {
        "X": np.random.RandomState(0).randn(subjects * trials, 3, 20).astype(np.float32),
        "subject": np.repeat([f"S{number + 1}" for number in range(subjects)], trials),
        "ps": np.tile(["cold", "warm"], subjects * trials // 2),
        "ch_names": np.array(["Fz", "Cz", "Pz"]),
        "sfreq": 100.0,
    }
