"""Own tasks whose names and data are hard to show."""

from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from hbench.formats.audio import encode_wav

MARKUP = '</script><img src=x onerror="document.title=1">'
ARABIC = "GelSight سطح ناعم جدا مثل الحرير"
CLASSES = [f"a rather long name for a stimulus that is {end}" for end in ("weak", "strong")] + ["強い振動", ARABIC]
SUBJECT = "participant of the second study in the laboratory {:02}"


def _folder(name, toml):
    folder = Path(name)
    folder.mkdir(parents=True)
    (folder / "task.toml").write_text(f'table = "table.csv"\n{toml}\n', encoding="utf-8")
    return folder


def eeg(name, subjects=6, classes=CLASSES, trials=24):
    folder, random = _folder(name, 'kind = "eeg"\nfeatures = ["alpha", "beta"]'), np.random.default_rng(0)
    ps = random.permutation(np.arange(subjects * trials) % len(classes))
    sr = np.where(random.random(len(ps)) < 0.7, ps, random.integers(len(classes), size=len(ps)))
    columns = {"subject": np.repeat([SUBJECT.format(number) for number in range(subjects)], trials)}
    columns |= {"ps": np.array(classes)[ps], "sr": np.array(classes)[sr]}
    columns |= {"alpha": random.normal(ps), "beta": random.normal(sr)}
    pl.DataFrame(columns).write_csv(folder / "table.csv")
    return folder


def touch(name, classes=(*CLASSES, MARKUP), images=60):
    folder, random = _folder(name, 'kind = "touch"\nlabels = ["material"]'), np.random.default_rng(0)
    rows = []
    for number in range(images):
        Image.fromarray(random.integers(256, size=(6, 8, 3), dtype=np.uint8)).resize((64, 48)).save(
            folder / f"{number}.png"
        )
        rows.append((f"{number}.png", f"item {number // 2}", classes[number // 2 % len(classes)]))
    pl.DataFrame(rows, ["file", "item", "material"], orient="row").write_csv(folder / "table.csv")
    return folder


def vibrations(name, signals=30, seconds=0.5):
    """The first has a spike."""
    folder, random = _folder(name, 'kind = "retrieval"'), np.random.default_rng(0)
    rows = []
    for number in range(signals):
        samples = (
            0.01 * random.normal(size=int(8000 * seconds)) * np.hanning(int(8000 * seconds)) * random.uniform(0.5, 1)
        )
        samples[100] += 0.9 * (number == 0)
        (folder / f"{number}.wav").write_bytes(encode_wav(samples, 8000))
        rows += [(f"{number}.wav", f"{text} {number}") for text in (ARABIC, MARKUP, "José\u2019s steady hum")]
    pl.DataFrame(rows, ["file", "text"], orient="row").write_csv(folder / "table.csv")
    return folder
