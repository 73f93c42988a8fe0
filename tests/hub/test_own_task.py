"""A task.toml that names a data set on the Hub."""

import io
from pathlib import Path

import polars as pl
import pytest

import hbench
from own.labs import refused, touch_lab, vibration_lab, write_task

CARD = b"""---
configs:
- config_name: gel
  data_files:
  - {split: train, path: gel/a-*}
  - {split: test, path: gel/b-*}
- config_name: other
  data_dir: other
---
"""


pytestmark = pytest.mark.usefixtures("at_the_hub", "empty_home")


def parquet(rows):
    images = [{"bytes": Path(file).read_bytes(), "path": None} for file, *_ in rows]
    table = pl.DataFrame({"image": images, "label": [row[1] for row in rows], "group": [row[2] for row in rows]})
    table.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def test_one_configuration_is_downloaded_once_at_its_commit(hub, monkeypatch):
    _, *rows = touch_lab()
    files = {"README.md": CARD, "gel/a-0.parquet": parquet(rows[:8]), "gel/b-0.parquet": parquet(rows[8:])}
    revision = hub.commit("lab/presses", files | {"other/a.parquet": b"", "presses.py": b"raise SystemExit"})
    hub.commit("lab/presses", {})
    write_task(kind="touch", hub="lab/presses", revision=revision, config="gel")
    [result] = hbench.evaluate("random", "task.toml").results
    assert result.items == 4
    assert sorted(name for name, _ in hub.downloads) == sorted(files)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert hbench.evaluate("random", "task.toml").results == [result]


def test_only_the_files_that_the_metadata_names_are_read(hub):
    vibration_lab()
    files = {f"data/{path.as_posix()}": path.read_bytes() for path in Path("wav").iterdir()}
    metadata = Path("table.csv").read_bytes().replace(b"file,", b"file_name,")
    revision = hub.commit("lab/buzz", files | {"data/metadata.csv": metadata, "spare.wav": b""})
    write_task(kind="retrieval", hub="lab/buzz", revision=revision)
    assert hbench.evaluate("random", "task.toml").results[0].units == 10
    assert "spare.wav" not in dict(hub.downloads)
    outside = metadata + f"{Path('wav/0.wav').absolute()},mine,g0\n".encode()
    write_task(
        kind="retrieval", hub="lab/buzz", revision=hub.commit("lab/buzz", files | {"data/metadata.csv": outside})
    )
    refused("files that lab/buzz does not hold")


def test_a_branch_is_no_pin(hub):
    write_task(kind="touch", hub="lab/presses", revision="main")
    refused("must name a commit", "revision = ")
