import json
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import soundfile

from hbench._util.errors import HbenchError
from hbench.formats.audio import decode_audio
from hbench.kinds.retrieval.own.traces import read_trace
from hbench.kinds.retrieval.signals import signals_of
from own.labs import buzz, frozen, notes, refused, vibration_lab, write_table, write_task

RATE = 1000
WAVE = (buzz(0, RATE) - buzz(0, RATE).mean()).round(6)
TIME = np.arange(len(WAVE)) / RATE
AXES = np.outer(WAVE, [0.6, 0, 0.8]) + np.array([0.1, 0, 9.81])


def signal(name):
    return signals_of(frozen().open_media(), [name])[0]


@pytest.mark.parametrize(
    ("suffix", "subtype", "rate", "channels"),
    [("wav", "PCM_U8", 8000, 1), ("WAV", "PCM_24", 96000, 2), ("wav", "DOUBLE", 1000, 3), ("flac", "PCM_16", 44100, 6)],
)
def test_audio_of_any_depth_rate_and_channels(suffix, subtype, rate, channels):
    rows = vibration_lab()
    wave = buzz(99, rate, 0.3)
    soundfile.write(f"new.{suffix}", np.tile(wave[:, None], channels), rate, subtype)
    write_table([*rows, [f"new.{suffix}", "new", "g0"]])
    assert signal(f"new.{suffix}").rate == rate
    np.testing.assert_allclose(signal(f"new.{suffix}").samples, wave, atol=0.01)


def lines(values, separator=",", decimal="."):
    return "\n".join(separator.join(f"{cell:.7f}".replace(".", decimal) for cell in row) for row in values)


TIMED = np.c_[TIME, AXES]
TRACES = {
    "plain": "time,x,y,z\n" + lines(TIMED),
    "no header": lines(TIMED),
    "no time": lines(AXES, " "),
    "milliseconds": "Timestamp (ms);AccX;AccY;AccZ\n" + lines(np.c_[TIME * 1000, AXES], ";", ","),
    "notes above": "Logger v2\nrate,1000\n\nt,ax,ay,az\n" + lines(TIMED),
    "labels beside": "label,gyro_x,Acceleration x (m/s^2),Acceleration z (m/s^2)\n"
    + lines(np.c_[np.ones_like(TIME), TIME, AXES[:, ::2]]),
    "units": "time,x,y,z\ns,g,g,g\n" + lines(TIMED),
    "one column": "amplitude\n" + lines(WAVE[:, None]),
    "a sensor's name": "S1\n" + lines(WAVE[:, None]),
    "one column with commas": "amplitude\n" + lines(WAVE[:, None], ";", ","),
    "clock time": "time,z\n" + "\n".join(f"12:00:{t:06.3f},{v:.7f}" for t, v in zip(TIME, WAVE, strict=True)),
}


@pytest.mark.parametrize("form", TRACES)
def test_a_trace_is_its_motion_without_gravity(form):
    Path("trace.csv").write_text(TRACES[form])
    np.testing.assert_allclose(read_trace(Path("trace.csv"), "trace", RATE, None), WAVE, atol=1e-5)


def stamp(ms):
    return datetime(2024, 1, 31, 23, 59, 59) + timedelta(milliseconds=int(ms))


TIMES = {
    "time": lambda ms: stamp(ms).isoformat(timespec="milliseconds") + "+01:00",
    "Zeit": lambda ms: stamp(ms).strftime("%d.%m.%Y %H:%M:%S.%f"),
    "clock": lambda ms: stamp(ms).strftime("%I:%M:%S.%f %p"),
    "t": lambda ms: stamp(ms).strftime("%M:%S.%f"),
    "Timestamp": lambda ms: stamp(ms).strftime("%Y-%m-%d %H:%M:%S"),
    "Timestamp,Milliseconds": lambda ms: f"{stamp(ms):%Y-%m-%d %H:%M:%S},{ms}",
    "secs,nsecs": lambda ms: f"{1_700_000_000 + ms // 1000},{ms % 1000 * 10**6}",
    "elapsed (\u00b5s)": lambda ms: ms * 1000,
    "tiempo": lambda ms: ms / 1000,
    "": lambda ms: ms / 1000,
}


@pytest.mark.parametrize("header", TIMES)
def test_a_time_is_checked_however_it_is_written(header):
    def read(times):
        rows = (f"{TIMES[header](ms)},{np.sin(ms):.4f}\n" for ms in times.tolist())
        Path("trace.csv").write_text((f"{header},z\n" if header else "") + "".join(rows), "utf-8")
        return read_trace(Path("trace.csv"), "trace", 100, None)

    ms = np.arange(500) * 10
    np.testing.assert_allclose(read(ms), np.sin(ms) - np.sin(ms).mean(), atol=1e-3)
    for times, message in (
        (ms * 2, "samples a second"),
        (ms + np.where(ms > 2500, 30_000, 0), "jumps after sample 251"),
        (ms - np.where(ms > 3500, 2000, 0), "does not rise at sample 352"),
    ):
        with pytest.raises(HbenchError, match=message):
            read(times)


@pytest.mark.parametrize(("gain", "offset"), [(-0.97, 0), (-0.6, 0), (-1, 0.3)])
def test_channels_that_nearly_cancel_are_refused(gain, offset):
    soundfile.write("a.wav", np.c_[WAVE, gain * WAVE] + offset, RATE, "FLOAT")
    with pytest.raises(HbenchError, match="cancel out"):
        decode_audio(Path("a.wav").read_bytes(), "a.wav")


def test_silent_and_unrelated_channels_are_averaged():
    channels = np.c_[WAVE, buzz(1, RATE), np.zeros((len(WAVE), 4))]
    soundfile.write("a.wav", channels, RATE, "FLOAT")
    np.testing.assert_allclose(decode_audio(Path("a.wav").read_bytes(), "a")[0], channels.mean(axis=1), atol=1e-6)


@pytest.mark.parametrize("length", [8000, 65_536, 70_000])
def test_a_flac_file_that_does_not_state_its_length(length, monkeypatch):
    wave = np.resize(WAVE, length)
    soundfile.write("a.flac", wave, 8000)
    data = bytearray(Path("a.flac").read_bytes())
    data[22:42] = bytes(20)
    np.testing.assert_allclose(decode_audio(bytes(data), "a")[0], wave, atol=1e-4)
    monkeypatch.setattr("hbench.formats.audio.MAX_SAMPLES", length - 1)
    with pytest.raises(HbenchError, match="more than"):
        decode_audio(bytes(data), "a")


@pytest.mark.parametrize("values", [WAVE + 1, AXES, AXES.T, TIMED])
def test_a_trace_from_numpy(values):
    np.save("trace.npy", values)
    np.testing.assert_allclose(read_trace(Path("trace.npy"), "trace", RATE, None), WAVE, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,x,y,z\n" + lines(np.c_[TIME * 2, AXES]), "500 samples a second"),
        ("t,x,y,z\n" + lines(np.c_[TIME + (TIME > 0.2), AXES]), "jumps after sample 201"),
        ("t,x,y,z\n" + lines(TIMED[::-1]), "does not rise"),
        ("a,b,c\n" + lines(AXES), "Name one to three in `axes`"),
        ("x,y,z\n" + lines(AXES) + "\n1,,2", "row 502, `y` is empty"),
        ("x,y,z\n1,nan,2\n" + lines(AXES), "row 2, `y` is 'nan'"),
        (lines(WAVE[:, None], ";", ","), "decimal commas"),
        ("x,y,z\n1,#DIV/0!,2\n" + lines(AXES), "row 2, `y` is '#DIV/0!'"),
        ("x,y,z\n1.5,2,\n2.5,1,", "z is empty"),
        ("Timestamp,X,Y,Z\n" + lines(TIME[:, None]), "X, Y and Z are empty"),
        ("Timestamp,X,Y,Z\n" + lines(TIME[:, None]).replace("\n", ",,,\n"), "X, Y and Z are empty"),
        ("time\n" + lines(TIME[:, None]), "no column of motion"),
        ("time,z\n" + "noon,0.5\nlater,0.7\n" * 9, "`time`, such as 'noon', cannot be read as a time"),
        ("time (s),x,y,z\n" + lines(np.c_[TIME * 1000, AXES]), "gives 1 samples a second"),
        ("nothing here", "no rows of numbers"),
    ],
    ids=lambda value: value[:12],
)
def test_a_doubtful_trace_is_refused(text, message):
    Path("trace.csv").write_text(text)
    with pytest.raises(HbenchError, match=message):
        read_trace(Path("trace.csv"), "trace", RATE, None)


def test_traces_need_a_rate_and_take_named_axes():
    rows = vibration_lab()
    Path("trace.csv").write_text("a,b\n" + lines(np.c_[TIME, buzz(50, RATE)]))
    write_table([*rows, ["trace.csv", "new", "g0"]])
    refused("trace.csv (table.csv row 22)", "`rate`")
    write_task(kind="retrieval", table="table.csv", rate=RATE, axes=["B"])
    assert signal("trace.csv").rate == RATE
    np.testing.assert_allclose(signal("trace.csv").samples, buzz(50, RATE) - buzz(50, RATE).mean(), atol=1e-5)


def test_a_table_from_a_spreadsheet_on_windows_is_the_same_task():
    rows = vibration_lab()
    clean = frozen()
    saved = [[".\\" + file.upper().replace("/", "\\"), text, group] for file, text, group in rows[1:]]
    saved[0][1:] = "soft\u00a0buzz 0", "G0. "
    write_table([["Our study"], [], ["File", "Caption ", "GROUP"], *saved[::-1], ["", "", ""]], delimiter=";")
    write_task(kind="retrieval", table="table.csv", columns={"text": "caption"})
    assert (frozen().key.digest, frozen().media_digest) == (clean.key.digest, clean.media_digest)
    assert "wav/0.wav" in clean.key.table["id"]


def test_each_category_is_a_track(cli):
    header, *rows = vibration_lab()
    categories = ["Sensory", "sensory", "sensory", "emotional", "", "emotional"] + ["sensory"] * 14
    write_table([[*header, "category"], *([*row, name] for row, name in zip(rows, categories, strict=True))])
    results = json.loads(cli("evaluate", "random", "--task", "task.toml", "--json"))["results"]
    units = {result["track"]: result["units"] for result in results}
    assert units == {"all": 10, "emotional": 2, "sensory": 9, "text-to-vibration": 10}


def test_too_few_groups():
    vibration_lab(6)
    refused("Too few groups", "g0, g1, g2", "set folds = 3")
    write_task(kind="retrieval", table="table.csv", folds=3)
    assert len(frozen().key.manifest.folds) == 3


def test_missing_and_damaged_files_are_named_by_row():
    vibration_lab()
    whole = Path("wav/1.wav").read_bytes()
    Path("wav/1.wav").unlink()
    refused("wav/1.wav (table.csv row 4)")
    Path("wav/1.wav").write_bytes(whole[:900])
    Path("wav/2.wav").write_text("not audio")
    soundfile.write("wav/3.wav", np.c_[buzz(3), -buzz(3)], 2000, "FLOAT")
    refused("wav/1.wav (table.csv row 4) is cut short", "wav/2.wav (table.csv row 6) cannot be read", "cancel out")


def test_an_unchanged_table_is_parsed_once_and_its_files_are_checked_each_time(monkeypatch):
    rows = vibration_lab()
    before = frozen()
    with monkeypatch.context() as patch:
        patch.delattr("hbench.kinds.reading.rows.read_table")
        assert frozen().folder == before.folder
    soundfile.write("wav/1.wav", buzz(99), 2000)
    edited = frozen()
    soundfile.write("wav/new.wav", buzz(98), 2000)
    write_table([*rows, ["wav/new.wav", "a late one", "g0"]])
    longer = frozen()
    soundfile.write("wav/new.wav", buzz(97), 2000)
    assert len({before.media_digest, edited.media_digest, longer.media_digest, frozen().media_digest}) == 4
    Path("wav/1.wav").unlink()
    refused("wav/1.wav (table.csv row 4)")


def test_one_file_in_two_groups():
    write_table([*vibration_lab(), ["wav/0.wav", "again", "g3"]])
    refused("wav/0.wav", "'g0' in table.csv row 2", "'g3' in table.csv row 22", "both sides")


def test_a_disguised_copy_is_refused_or_kept_on_one_side(cli):
    rows = vibration_lab(14)
    soundfile.write("wav/9.wav", -0.5 * buzz(0, 8000)[::-1], 8000)
    refused("wav/0.wav (table.csv row 2) and wav/9.wav (table.csv row 20)", "correlation", "once reversed")

    def sides():
        return frozen().key.table.filter(pl.col("id").is_in(["wav/0.wav", "wav/9.wav"])).select("^fold_.*$").n_unique()

    write_task(kind="retrieval", table="table.csv", copies="allow")
    assert json.loads(cli("data", "audit", "task.toml", "--json"))["leaks"] == 1
    write_task(kind="retrieval", table="table.csv", copies="together")
    assert sides() == 1
    write_table([row[:2] for row in rows])
    write_task(kind="retrieval", table="table.csv")
    assert sides() == 1
    assert "wav/9.wav" in notes()
