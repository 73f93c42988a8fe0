import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from hbench._util.errors import HbenchError
from hbench.kinds.eeg.own import cutting
from hbench.own.loading import find_task
from own.labs import frozen, inputs, notes, paste_printed_line, refused, trials_of, write_table, write_task
from own.recorded import CHANNELS, CUT, ONSETS, bids_run, energies, event_rows, mne, recording, save, write_tsv

pytest.importorskip("mne_bids")
KEYS = {"kind": "eeg", "folder": "bids", "events": {"trial_type": "pulse"}, "columns": {"ps": "energy"}, **CUT}
PLAIN = KEYS | {"folder": "raw", "events": {"trial_type": "*"}, "columns": {"ps": "trial_type"}, "channels": ["*"]}
RATED = {"columns": {"ps": "energy", "sr": "rating"}}


def study(**keys):
    write_task(**KEYS | keys)
    return [bids_run(number, number) for number in (1, 2, 3)]


def labels(subject, column="ps"):
    return frozen().key.table.filter(subject=subject).sort("position")[column].to_list()


def by_mne(raw, picks=CHANNELS):
    with mne.use_log_level("error"):
        events = mne.events_from_annotations(raw, regexp="weak|strong")[0]
        return 1e6 * mne.Epochs(raw.filter(1, 30), events, None, -0.2, 0.6, (-0.2, 0), picks).get_data()


@pytest.mark.parametrize("suffix", ["vhdr", "edf", "bdf", "fif", "set"])
def test_each_format_gives_the_epochs_of_mne(suffix, monkeypatch):
    monkeypatch.setattr(cutting, "VALUES_AT_ONCE", 1)  # Read in several pieces.
    for number in (1, 2, 3):
        save(recording(number), f"raw/sub-{number}.{suffix}")
    write_task(**PLAIN | {"rate": 200})
    np.testing.assert_allclose(trials_of("sub-2"), by_mne(recording(2)), atol=0.01)
    assert [name.endswith("strong") for name in labels("sub-2")] == list(energies(2) > 2.5)


def test_any_rate_gives_the_same_wave_on_a_large_offset():
    def wave(time, subject):
        return 20 * np.sin(2 * np.pi * (7.3 + subject) * time) + 10 * np.sin(2 * np.pi * 3.1 * time**1.1)

    for number, sfreq in enumerate((100, 256, 1000, 600.614990234375)):
        time = np.arange(int(34 * sfreq)) / sfreq
        alias = 30 * np.sin(2 * np.pi * 90 * time) if sfreq > 200 else 0
        info = mne.create_info(["Cz"], sfreq, "eeg")
        raw = mne.io.RawArray([1e-6 * (wave(time, number) + alias + 30_000)], info, first_samp=777, verbose="error")
        save(raw.set_annotations(recording(number).annotations), f"raw/sub-{number}_raw.fif")
    write_task(**PLAIN | {"filter": False, "window": [0.1, 0.6], "copies": "allow"})
    for number, sfreq in enumerate((100, 256, 1000, 600.614990234375)):
        true = wave(np.round(ONSETS * sfreq)[:, None] / sfreq + np.arange(-20, 61) / 100, number)
        expected = true[:, 30:] - true[:, :21].mean(axis=1, keepdims=True)
        np.testing.assert_allclose(trials_of(f"sub-{number}")[:, 0], expected, atol=0.05)
    write_task(**PLAIN | {"rate": 250})
    refused("sub-0_raw.fif was recorded at 100 Hz", "rate = 100")


@pytest.mark.parametrize("suffix", ["edf", "fif"])
def test_nothing_is_guessed_and_the_printed_lines_work(suffix):
    for number in (1, 2, 3):
        save(recording(number), f"raw/sub-{number}.{suffix}")
    write_task(kind="eeg", folder="raw")
    with pytest.raises(HbenchError, match="trial_type: strong, weak") as caught:
        frozen()
    lines = "\n".join(re.findall(r"^\w+ = .*", str(caught.value), re.MULTILINE))
    assert list(tomllib.loads(lines)) == ["events", *CUT, "columns", *(["channels"] if suffix == "edf" else [])]
    write_task(kind="eeg", folder="raw", **tomllib.loads(lines))
    assert trials_of("sub-1").shape == (20, 6, 201)


def test_triggers_and_a_log_whose_rows_stay_with_their_trials():
    log = [["subject", "ps", "sr"]]
    for number in (1, 2, 3):
        raw, codes = recording(number).set_annotations(mne.Annotations(5, 0.1, "BAD_blink")), np.zeros((1, 6800))
        codes[0, (ONSETS * 200).astype(int)] = 2 * energies(number)
        raw.add_channels([mne.io.RawArray(codes, mne.create_info(["STI 014"], 200, "stim"), verbose="error")])
        save(raw, f"raw/sub-{number}_raw.fif")
        log += [[number, energy, "ab"[trial % 2]] for trial, energy in enumerate(energies(number))]
    write_table(log)
    write_task(**KEYS | {"folder": "raw", "table": "table.csv", "events": {"trial_type": ">= 3"}, "columns": {}})
    assert inputs() == CHANNELS
    assert list(map(float, labels("sub-1"))) == list(np.delete(energies(1), 2))
    assert labels("sub-1", "sr")[:4] == ["a", "b", "b", "a"]


def test_a_rating_in_a_later_row_never_slips_to_another_trial():
    stem, rows = study(**RATED)[0], event_rows(1)
    rows[2][0] = "n/a"
    write_tsv(f"{stem}_events.tsv", rows[:4] + rows[5:])
    paste_printed_line('after = { sr = { trial_type = ["answer"] } }')
    paste_printed_line("`sr` is empty in sub-1_task-touch_events.tsv row 4")
    assert list(map(float, labels("sub-1", "sr"))) == [row[4] for row in rows[2:3] + rows[6::2]]
    assert "Left out 1 of 60 trials by their `sr`" in notes()
    write_tsv(f"{stem}_events.tsv", [*rows, [3.2, 0, "answer", "n/a", 99]])
    refused("Several events after the trial in sub-1_task-touch_events.tsv row 2")


def test_a_label_in_an_earlier_row():
    study(events={"trial_type": "answer"}, before={"ps": {"trial_type": "pulse"}})
    assert list(map(float, labels("sub-3"))) == list(energies(3))


def test_trials_at_an_edge_a_break_or_a_bad_stretch_are_counted_and_left_out():
    study()
    raw = recording(1)
    raw.annotations.append([ONSETS[3] + 0.5, ONSETS[8] + 0.1], [0.2, 9], ["BAD_muscle", "boundary"])
    raw[:, round((ONSETS[8] + 0.1) * 200) :] = raw.get_data(start=round((ONSETS[8] + 0.1) * 200)) + 0.01
    more = [[0.1, 0, "pulse", 2], [33.9, 0, "pulse", 2], ["n/a", 0, "pulse", 2], [ONSETS[5] - 0.5, 0.4, "BAD_move"]]
    write_tsv(f"{bids_run(1, 1, raw=raw)}_events.tsv", event_rows(1) + more)
    assert list(map(float, labels("sub-1"))) == list(np.delete(energies(1), [3, 5, 8]))
    for part in ("2 of 63 trials too near", "1 of 63 trials without", "1 of 63 trials across", "2 of 63 trials in a"):
        assert part in notes()
    assert "Events that are no trials: 60 of 'answer', 1 of 'BAD_move'." in notes()
    assert np.abs(trials_of("sub-1")).max() < 100  # The step of 10 mV is not filtered into its neighbours.


def test_tasks_sessions_and_skipped_subjects():
    study()
    for session, seed in (("post", 4), ("pre", 5)):
        stem = bids_run(4, seed, session)
    times = {"pre": "2020-01-01T10:00:00", "post": "2020-02-01T10:00:00"}
    rows = [[f"ses-{name}/eeg/sub-4_ses-{name}_task-touch_eeg.fif", time] for name, time in times.items()]
    write_tsv("bids/sub-4/sub-4_scans.tsv", [["filename", "acq_time"], *rows])
    bids_run(1, 6, task="rest")
    refused("several tasks", 'task = "touch"')
    write_task(**KEYS, task="touch", skip="sub-2")
    assert list(map(float, labels("sub-4"))) == [*energies(5), *energies(4)]
    assert set(frozen().key.table["subject"]) == {"sub-1", "sub-3", "sub-4"}
    save(recording(5), f"{stem}_desc-clean_eeg.fif")
    refused("one recording, in two formats or stages")


def test_bad_channels_are_left_out_or_interpolated_before_the_reference():
    study()
    bids_run(2, 2, bad=["Cz"])
    assert inputs() == ["Fz", "Pz", "C3", "C4"]
    write_task(**KEYS | {"rate": 200, "interpolate": "biosemi64", "reference": "average"})
    raw = recording(2).pick(CHANNELS[:5]).set_montage("biosemi64")
    raw.info["bads"] = ["Cz"]
    raw.interpolate_bads(origin=(0, 0, 0.04), verbose="error").set_eeg_reference(verbose="error")
    np.testing.assert_allclose(trials_of("sub-2"), by_mne(raw, CHANNELS[:5]), atol=0.01)


def test_every_sidecar_is_in_the_fingerprint_and_only_its_meaning_in_the_digests():
    stem = study()[0]
    Path(f"{stem}_channels.tsv").rename("bids/task-touch_channels.tsv")
    first, prints = frozen(), {find_task("task.toml").fingerprint}
    for name in (f"{stem}_events.tsv", "bids/task-touch_channels.tsv"):
        Path(name).write_text(Path(name).read_text().replace("\t", ";") + "\n", "utf-8-sig")
        prints.add(find_task("task.toml").fingerprint)
    assert len(prints) == 3 and frozen().version == first.version and "Oz" not in inputs()
    write_tsv(f"{stem}_events.tsv", [event_rows(1)[0], [2.05, *event_rows(1)[1][1:]], *event_rows(1)[2:]])
    assert frozen().key.digest == first.key.digest and frozen().media_digest != first.media_digest


def test_overlapping_windows_are_counted():
    study(window=[0, 3.1])
    assert find_task("task.toml").manifest.choices["overlap"] == 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"events": {"trial_type": ["pulse", "plse"]}}, "Did you mean 'pulse'?"),
        ({"events": {"type": "pulse"}}, "no column of the events called 'type'"),
        ({"columns": {"ps": "enrgy"}}, "Did you mean 'energy'?"),
        ({"window": [-200, 800]}, "`window` and `baseline` are in seconds"),
        ({"window": [0.5, 0]}, "a start and a later end"),
        ({"filter": [1, 50]}, "under half of `rate`"),
        ({"baseline": True}, "`baseline` takes a start"),
        ({"task": "tuch"}, "Did you mean 'touch'?"),
        ({"skip": "sub-9"}, "matches no recording"),
        ({"folder": "."}, 'folder = "bids"'),
        ({"reference": "M1"}, "'M1'"),
    ],
)
def test_a_faulty_key_is_explained(keys, message):
    study(**keys)
    refused(message)


def test_faulty_files_are_explained():
    stem, rows = study()[2], event_rows(3)
    for changed, message in (
        ([rows[0], *([1000 * row[0], *row[1:]] for row in rows[1:])], "`onset` must be in seconds"),
        ([*rows, rows[1]], "Two trials begin at one time"),
        ([rows[0], *rows[2::2]], 'skip = ["sub-3/eeg/sub-3_task-touch_eeg.fif"]'),
    ):
        write_tsv(f"{stem}_events.tsv", changed)
        refused(message)
    bids_run(3, 1)
    refused("One trial is in two subjects")
    bids_run(3, 3, raw=recording(3).apply_function(lambda volts: volts * 1e6))
    refused("Not all subjects are on one scale")
    Path(f"{stem}_eeg.fif").write_text("no recording")
    refused("cannot be read as a continuous recording")
    Path(f"{stem}_eeg.fif").unlink()
    Path(f"{stem}_eeg.fif").symlink_to("nowhere")
    refused("links to nothing")
