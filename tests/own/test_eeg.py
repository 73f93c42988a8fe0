import hashlib
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from hbench.kinds.eeg.own import archive
from hbench.own.loading import find_task
from own.labs import (
    eeg_arrays,
    feature_lab,
    frozen,
    inputs,
    notes,
    paste_printed_line,
    refused,
    trials_of,
    write_table,
    write_task,
)


def test_decimal_commas_and_letter_case_give_the_same_task():
    rows = feature_lab()
    clean = frozen()
    saved = [[str(cell).replace(".", ",") for cell in row] for row in rows]
    saved[0][0], saved[1][0], saved[2][1] = "Participant", "S0", saved[2][1].upper()
    write_table(saved, delimiter=";")
    write_task(kind="eeg", table="table.csv", columns={"subject": "participant"}, features=["*"])
    assert (frozen().key.digest, frozen().media_digest) == (clean.key.digest, clean.media_digest)


@pytest.mark.parametrize(("cell", "message"), [("loose", "'loose'"), ("inf", "finite")])
def test_a_faulty_cell_is_named(cell, message):
    rows = feature_lab()
    rows[5][3] = cell
    write_table(rows)
    refused("row 6, `alpha`", message)


def test_too_few_subjects_and_a_subject_pasted_twice():
    rows = feature_lab(2)
    refused("Too few subjects", "s0, s1")
    write_table([*rows, *(["s2", *row[1:]] for row in rows[1:25])])
    refused("table.csv row 2 of s0 and table.csv row 50 of s2")


def test_an_archive_keeps_each_trial_with_its_label_and_refuses_the_trigger():
    arrays = eeg_arrays() | {"subject": np.tile([10, 2, 1], 6), "ch_names": np.array([b"Fz", b"STI 014", b"Pz"])}
    arrays["X"][:, 1] = np.arange(20) == 5
    arrays["X"][::2, 1] *= 2
    np.savez_compressed("eeg.npz", **arrays)
    write_task(kind="eeg", table="eeg.npz")
    paste_printed_line("`STI 014` gives `ps` away")
    np.testing.assert_array_equal(trials_of("2"), arrays["X"][1::3, ::2])
    assert frozen().key.table.filter(subject="2").sort("position")["ps"].to_list() == list(arrays["ps"][1::3])
    assert frozen().open_media().details == {"ch_names": ["Fz", "Pz"], "sfreq": 100.0}


def save_zip64(path, **arrays):
    with zipfile.ZipFile(path, "w") as zipped:
        zipped.writestr("read me.txt", "Another program wrote this.")
        for name, values in arrays.items():
            with zipped.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(values), (2, 0))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed, save_zip64])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, lambda values: values.astype(">f8")])
def test_an_archive_is_the_same_task_however_it_was_saved(save, form, monkeypatch):
    monkeypatch.setattr(archive, "BYTES_AT_ONCE", 1000)
    arrays = eeg_arrays() | {"subject": np.tile([10, 2, 1], 6), "ch_names": np.array(["Fz", "Cz", "Pz"])}
    save("eeg.npz", **arrays | {"X": form(arrays["X"])})
    write_task(kind="eeg", table="eeg.npz", channels=["Fz", "Pz"])
    kept = np.ascontiguousarray(arrays["X"][:, ::2], "<f4")
    np.testing.assert_array_equal(trials_of("2"), kept[1::3])
    described = repr((kept.shape, ({"ch_names": ["Fz", "Pz"], "sfreq": 100.0},))).encode()
    assert frozen().media_digest == hashlib.sha256(described + kept.tobytes()).hexdigest()


def test_one_changed_byte_in_an_archives_trials_is_noticed():
    arrays = eeg_arrays() | {"X": np.random.default_rng(0).standard_normal((18, 3, 500), np.float32)}
    np.savez("eeg.npz", **arrays)
    content = bytearray(Path("eeg.npz").read_bytes())
    content[content.index(arrays["X"][-1].tobytes())] ^= 1
    Path("eeg.npz").write_bytes(content)
    write_task(kind="eeg", table="eeg.npz")
    refused("eeg.npz is damaged")


def with_trial(row, values):
    trials = eeg_arrays()["X"].astype(float)
    trials[row] = values
    return {"X": trials}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sr": np.zeros(17)}, "(17,), and X has 18 trials"),
        ({"ps": eeg_arrays()["ps"].astype(object)}, "never loaded"),
        ({"ps": np.arange(18) / 7}, "bin a rating"),
        ({"ps": np.r_[np.nan, np.arange(17) % 2]}, "`ps` is empty in eeg.npz X[0]"),
        ({"sr": np.array(["cold", "n/a", "warm"] * 6)}, "eeg.npz X[1]"),
        ({"subject": np.repeat(["sub-1_ses-a", "sub-1_ses-b", "sub-2"], 6)}, "seem to be one person"),
        ({"subject": np.repeat(["01", "1", "2"], 6)}, "01 and 1 seem to be one person"),
        ({"sfreq": 0}, "one positive number"),
        ({"X": np.zeros(18)}, "trials x channels x samples"),
        (with_trial(7, 1e300), "not finite are in eeg.npz X[7]"),
        (with_trial(13, eeg_arrays()["X"][2]), "X[2] of S1 and eeg.npz X[13] of S3"),
    ],
)
def test_a_faulty_archive_is_explained(change, message):
    np.savez("eeg.npz", **eeg_arrays() | change)
    write_task(kind="eeg", table="eeg.npz")
    refused(message)


def save_fif(name, seed, metadata=None, order=("Fz", "Cz", "EOG", "STI 014"), sfreq=100.0, bad=()):
    """Returns the microvolts of Fz and Cz."""
    mne = pytest.importorskip("mne")
    types = {"Fz": "eeg", "Cz": "eeg", "EOG": "eog", "STI 014": "stim"}
    values = np.random.RandomState(seed).randn(6, 4, 20)
    epochs = mne.EpochsArray(
        values * 1e-6,
        mne.create_info(list(types), sfreq, list(types.values())),
        np.c_[np.arange(6) * 50, np.zeros(6, int), np.arange(6) % 2 + 1],
        event_id={"cold": 1, "warm": 2},
        metadata=metadata and pd.DataFrame(metadata),
        verbose="error",
    )
    epochs.info["bads"] = list(bad)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    epochs.pick(list(order)).save(name, overwrite=True, verbose="error")
    return values[:, :2]


def test_fif_epochs_labelled_by_their_events():
    saved = [save_fif(f"eeg/sub-0{n}/sub-0{n}_task-heat_epo.fif", n) for n in (1, 2)]
    saved += [save_fif(f"eeg/sub-03_run-{n}_epo.fif", n + 3, order=("Cz", "Fz")) for n in (2, 10)]
    write_task(kind="eeg", folder="eeg")
    assert inputs() == ["Fz", "Cz"]
    assert "STI 014 (stim)" in notes()
    np.testing.assert_allclose(trials_of("sub-03"), np.concatenate(saved[2:]), rtol=1e-5)
    assert frozen().key.table.filter(subject="sub-01").sort("position")["ps"].to_list() == ["cold", "warm"] * 3
    save_fif("eeg/sub-04_epo.fif", 4, order=("Fz",))
    refused("sub-04_epo.fif lacks Cz")
    save_fif("eeg/sub-04_epo.fif", 4, sfreq=200.0)
    refused("sub-04_epo.fif has 20 samples at 200 Hz")
    Path("eeg/sub-04_epo.fif").write_text("not epochs")
    refused("sub-04_epo.fif cannot be read as epochs")


def test_one_fif_labelled_by_its_metadata():
    metadata = {"Subject": [1, 1, 2, 2, 3, 3], "level": [32.0, 64.0] * 3, "sr": [32, 32, 64, 64, 32, 64]}
    saved = save_fif("all-epo.fif", 0, metadata)
    write_task(kind="eeg", table="all-epo.fif", columns={"ps": "level"})
    np.testing.assert_allclose(trials_of("2"), saved[2:4], rtol=1e-5)
    assert frozen().key.table.filter(subject="2").sort("position")["ps", "sr"].rows() == [("32", "64"), ("64", "64")]


def test_metadata_takes_classes_and_leaves_trials_out():
    saved = save_fif("all-epo.fif", 0, {"subject": [1, 1, 2, 2, 3, 3], "rating": [1.5, 8, float("nan"), 6, 2, 9]})
    rules = {"classes": {"sr": {"low": "<= 5", "high": "> 5"}}, "leave_out": {"sr": "n/a"}}
    write_task(kind="eeg", table="all-epo.fif", columns={"sr": "rating"}, **rules)
    np.testing.assert_allclose(trials_of("2"), saved[3:4], rtol=1e-5)
    assert frozen().key.table.sort("id")["sr"].to_list() == ["low", "high", "high", "low", "high"]


def save_set(name, seed, inside=None):
    """As EEGLAB's pop_saveset does: microvolts, channels x samples x trials, in an .fdt beside the .set."""
    values = np.random.RandomState(seed).randn(3, 20, 6).astype("<f4")
    Path(name).with_suffix(".fdt").write_bytes(values.tobytes("F"))
    types = ["cold", "warm"] * 3
    dataset = {
        "data": Path(name).with_suffix(".fdt").name,
        "nbchan": 3.0,
        "pnts": 20.0,
        "trials": 6.0,
        "srate": 100.0,
        "xmin": 0.0,
        "xmax": 0.19,
        "chanlocs": np.rec.fromarrays([["Fz", "Cz", "Status"]], names=["labels"]),
        "event": np.rec.fromarrays([types, np.arange(6) * 20.0 + 1, np.arange(6) + 1.0], names="type,latency,epoch"),
        "epoch": np.rec.fromarrays([np.arange(6) + 1.0, np.zeros(6), types], names="event,eventlatency,eventtype"),
    }
    if inside:  # Each epoch's events, as (name, milliseconds).
        dataset["epoch"] = np.empty(6, [("eventtype", object), ("eventlatency", object)])
        for number, events in enumerate(inside):
            dataset["epoch"][number] = tuple(np.array(column, object) for column in zip(*events, strict=True))
        flat = [(kind, 20 * number + 1 + ms // 10) for number, events in enumerate(inside) for kind, ms in events]
        dataset["event"] = np.rec.fromrecords(flat, names="type,latency")
    savemat(name, {"EEG": dataset}, appendmat=False)
    return values.transpose(2, 0, 1)[:, :2]


def test_eeglab_sets_labelled_by_a_table():
    pytest.importorskip("mne")
    Path("eeg").mkdir()
    saved = [save_set(f"eeg/P{number}_clean.set", number) for number in (1, 2, 3)]
    rows = [[f"p{n}", ("low", "high")[t % 2], ("low", "high")[t < n]] for n in (3, 1, 2) for t in range(6)]
    write_table([["subject", "ps", "sr"], *rows])
    write_task(kind="eeg", folder="eeg", table="table.csv", channels=["?z"])
    paste_printed_line("3 subjects: P1, P2, P3")
    np.testing.assert_allclose(trials_of("P2"), saved[1], rtol=1e-5)
    assert frozen().key.table.filter(subject="P2").sort("position")["sr"].to_list() == ["high"] * 2 + ["low"] * 4
    before = find_task("task.toml").fingerprint
    Path("eeg/P2_clean.fdt").write_bytes(saved[0].tobytes() + bytes(480))
    assert find_task("task.toml").fingerprint != before
    write_table([["subject", "ps", "sr"], *rows[:-1]])
    refused("table.csv has 5 rows for the subject P2, whose files have 6 epochs")


def test_an_eeglab_epoch_has_the_class_of_its_event_at_zero():
    pytest.importorskip("mne")
    Path("eeg").mkdir()
    inside = [[("cold", 0)], [("cue", -5), ("warm", 0)], [("cold", 0), ("warm", 90)]]
    inside += [[("warm", 0), ("press", 40)], [("cold", 3)], [("warm", 0)]]
    for number in (1, 2, 3):
        save_set(f"eeg/sub-{number}.set", number, inside)
    write_task(kind="eeg", folder="eeg")
    assert frozen().key.table.filter(subject="sub-2").sort("position")["ps"].to_list() == ["cold", "warm"] * 3
    save_set("eeg/sub-3.set", 3, [[("press", 80)], [("stim", 0), ("warm", 0)], *inside[2:]])
    refused("sub-3.set epoch 1 has none", "epoch 2 has stim and warm")


def test_a_bad_channel_reaches_a_model_only_by_its_name(cli):
    for number in (1, 2, 3):
        save_fif(f"eeg/sub-{number}_epo.fif", number, bad=["Fz"] if number == 2 else [])
    for keys, expected in (({}, ["Cz"]), ({"channels": ["*z"]}, ["Cz"]), ({"channels": ["fz", "C*"]}, ["Fz", "Cz"])):
        write_task(kind="eeg", folder="eeg", **keys)
        assert inputs() == expected
        assert ("Fz (marked bad in sub-2_epo.fif)" in notes()) == (expected == ["Cz"])
    cli("data", "freeze", "task.toml")
    pinned = json.loads(Path("task.frozen.json").read_text())
    pinned["choices"]["notes"] = ["Not given to the model: EOG (eog), STI 014 (stim). List the inputs."]
    Path("task.frozen.json").write_text(json.dumps(pinned))
    write_task(kind="eeg", folder="eeg", title="Frozen while bad channels were kept")
    paste_printed_line('channels = ["Fz", "Cz"]')
    assert frozen().media_digest == pinned["media_digest"]


@pytest.mark.parametrize("word", ["n/a", "NA", float("nan")])
def test_a_missing_label_in_metadata_is_refused(word):
    save_fif("all-epo.fif", 0, {"subject": [1, 1, 2, 2, 3, 3], " SR": ["cold", "warm", word, "warm", "cold", "warm"]})
    write_task(kind="eeg", table="all-epo.fif")
    refused("`sr`", "all-epo.fif epoch 3")


def test_real_trials(mirror, cli):
    if not (mirror / "samples").exists():
        pytest.skip("needs samples/uci-erp.npz, which no task downloads")
    write_task(kind="eeg", table=str(mirror / "samples/uci-erp.npz"))
    assert json.loads(cli("data", "audit", "task.toml", "--json"))["counts"] == {"subjects": 16, "trials": 468}
