"""A damaged file is read, or refused with an HbenchError. Nothing else may come of it."""

import os
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings, strategies as st

from hbench._util.errors import HbenchError
from hbench.formats.audio import decode_audio
from hbench.formats.images import decode_image
from hbench.formats.tables import read_table
from hbench.kinds.eeg.own.epochs import describe, describe_all
from hbench.kinds.retrieval.own.traces import read_trace
from hbench.own.loading import find_task
from own.labs import buzz, eeg_arrays, feature_lab, press, touch_lab, vibration_lab, write_task
from own.test_eeg import save_fif, save_set
from own.test_tables import save_spreadsheet

pytestmark = pytest.mark.filterwarnings("ignore")
pieces = st.binary(max_size=4) | st.sampled_from([b",", b"\n", b'"', b"\xff\xff\xff\x7f", b"0", b"-", b"^", b"/", b"*"])
edits = st.lists(
    st.tuples(st.integers(0, 200) | st.integers(0, 20_000), st.integers(0, 4), pieces), min_size=1, max_size=4
)


def survives_damage(name, check):
    path = Path(name)
    whole = path.read_bytes()
    check(path)

    @settings(max_examples=int(os.environ.get("HBENCH_FUZZ_EXAMPLES", 25)))
    @given(edits, st.sampled_from([1, 1, 1, 0.9, 0.3, 0]))
    def run(changes, kept):
        content = bytearray(whole)
        for place, length, piece in changes:
            content[place % len(whole) : place % len(whole) + length] = piece
        path.write_bytes(content[: int(kept * len(content))])
        with suppress(HbenchError):
            check(path)

    run()


def is_finite(values):
    assert np.isfinite(values).all()


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_audio(name):
    soundfile.write(name, np.c_[buzz(0), buzz(1)], 2000)
    survives_damage(name, lambda path: is_finite(decode_audio(path.read_bytes(), name)[0]))


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.bmp", "a.webp", "a.gif", "a.ppm"])
def test_images(name):
    def check(path):
        assert decode_image(path.read_bytes(), name).mode == "RGB"

    press(0).resize((16, 12)).save(name)
    survives_damage(name, check)


@pytest.mark.parametrize("name", ["a.npy", "a.csv"])
def test_traces(name):
    values = np.c_[np.arange(40) / 2000, buzz(0)[:40], buzz(1)[:40]]
    np.save("a.npy", values)
    np.savetxt("a.csv", values, "%.4f", ",", header="t,x,y", comments="")
    survives_damage(name, lambda path: is_finite(read_trace(path, name, 2000, None)))


def test_spreadsheets():
    save_spreadsheet("t.ods")
    survives_damage("t.ods", lambda path: read_table(path, ["file"]))


def test_epochs():
    save_fif("a-epo.fif", 0)
    survives_damage("a-epo.fif", lambda path: describe(path, path.name).microvolts(["Fz"]))


def test_a_set_that_crashes_its_reader_is_named():
    pytest.importorskip("mne")
    save_set("a.set", 0)
    path, rate = Path("a.set").absolute(), struct.pack("<d", 100)
    path.write_bytes(path.read_bytes().replace(struct.pack("<II", 9, 8) + rate, struct.pack("<II", 0, 8) + rate))
    with pytest.raises(HbenchError, match=r"a\.set"):
        describe_all({"a.set": path}, describe)


def archive_lab():
    np.savez("eeg.npz", **eeg_arrays())
    write_task(kind="eeg", table="eeg.npz")


@pytest.mark.parametrize(
    ("lab", "name"),
    [
        (vibration_lab, "table.csv"),
        (touch_lab, "table.csv"),
        (feature_lab, "table.csv"),
        (archive_lab, "eeg.npz"),
        (touch_lab, "task.toml"),
    ],
)
def test_whole_tasks(lab, name):
    lab()
    survives_damage(name, lambda path: find_task("task.toml"))
