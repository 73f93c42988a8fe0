"""Ratings in place of classes, names that were mistyped once, and inputs in the order listed."""

import json

import numpy as np
import pytest
import soundfile
from PIL import Image

import hbench
from own.labs import (
    eeg_arrays,
    feature_lab,
    frozen,
    inputs,
    notes,
    paste_printed_line,
    refused,
    touch_lab,
    trials_of,
    vibration_lab,
    write_table,
    write_task,
)

RANDOM = np.random.default_rng(0)


def save(ps, **keys):
    np.savez("t.npz", X=RANDOM.normal(size=(600, 4)), subject=np.arange(600) // 100, ps=ps)
    write_task(kind="eeg", table="t.npz", **keys)


@pytest.mark.parametrize("step", [0.1, 1, 5])
def test_ratings_are_asked_about_and_either_answer_works(step):
    ratings = ((RANDOM.beta(2, 2, 600) * 100 / step).round() * step).round(1)
    save(ratings)
    paste_printed_line("ratings or measurements", 'categorical = ["ps"]')
    assert frozen().key.manifest.tracks[0].classes == ["high", "low"]
    save(ratings, categorical=["PS"])
    assert len(frozen().key.manifest.tracks[0].classes) == len(set(ratings))


@pytest.mark.parametrize("ps", [np.arange(600) % 40 / 5 + 8, RANDOM.binomial(10, 0.5, 600)])
def test_numbered_stimuli_and_a_short_scale_are_classes(ps):
    save(ps)
    assert len(frozen().key.manifest.tracks[0].classes) == len(set(ps))


def test_an_images_ratings_are_asked_about():
    header, *rows = touch_lab(30)
    write_table([header, *([file, f"{number % 23},5", group] for number, (file, _, group) in enumerate(rows))])
    refused("ratings or measurements", 'categorical = ["label"]')


@pytest.mark.parametrize(("column", "typed"), [(0, "s"), (0, "s11"), (0, "x1"), (1, "hgih"), (2, "lwo")])
def test_a_slip_in_one_cell_is_named_with_its_row_and_may_be_confirmed(column, typed, cli):
    rows = feature_lab()
    rows[30][column] = typed
    write_table(rows)
    assert f"'{typed}' in table.csv row 31" in " ".join(cli("data", "audit", "task.toml").split())
    paste_printed_line(f"'{typed}' in table.csv row 31")
    assert len(frozen().key.table) == 72


def test_a_rare_class_of_its_own_and_a_subject_that_leave_out_thins_are_no_slips():
    rows = feature_lab(4, leave_out={"sr": "none"})
    rows[30][1] = "sham"
    for row in rows[2:25]:
        row[2] = "none"
    write_table(rows)
    assert len(frozen().key.table) == 73


def test_a_slip_in_a_group_is_noted():
    header, *rows = touch_lab(60)
    names = ["cork", "felt", "glass", "steel", "paper"]
    write_table([header, *([*row[:2], "galss" if at == 30 else names[at // 12]] for at, row in enumerate(rows))])
    assert "'galss' in table.csv row 32 (is it 'glass'?)" in notes()


def test_inputs_arrive_in_the_order_listed_and_another_order_is_other_data():
    rows = feature_lab()
    digest = frozen().media_digest
    write_task(kind="eeg", table="table.csv", features=["n2*", "*"], leave_out={})
    assert inputs() == ["n2_amp", "alpha"] and frozen().media_digest != digest
    assert trials_of("s0")[0].tolist() == pytest.approx(rows[1][:2:-1])
    np.savez("t.npz", **(arrays := eeg_arrays()))
    write_task(kind="eeg", table="t.npz", channels=["pz", "Fz"])
    assert inputs() == ["Pz", "Fz"] and np.array_equal(trials_of("S1"), arrays["X"][:6, [2, 0]])


def test_a_task_that_is_frozen_now_keeps_its_order(cli):
    feature_lab()
    cli("data", "freeze", "task.toml")
    write_task(kind="eeg", table="table.csv", features=["n2_amp", "alpha"])
    refused("is pinned to")


def test_an_audit_lists_every_refusal_and_no_other_command_takes_the_task(cli):
    header, *rows = feature_lab(4, features=["*"])
    rows[24:48] = [["s1", *row[1:]] for row in rows[:24]]
    write_table([[*header, "code"], *([*row, int(row[1] == "low")] for row in rows)])
    audit = json.loads(cli("data", "audit", "task.toml", "--json"))
    assert [finding["topic"] for finding in audit["findings"]].count("refused") == audit["leaks"] == 2
    for command in (["evaluate", "classic", "--task"], ["data", "freeze"], ["data", "prepare"]):
        with pytest.raises(hbench.HbenchError, match="One trial is in two subjects"):
            cli(*command, "task.toml")


def test_a_rising_vibration_and_its_falling_twin_are_accepted_and_kept_in_one_fold():
    vibration_lab(30)
    rising = np.linspace(0, 0.3, 1000) * RANDOM.normal(size=1000)
    soundfile.write("wav/0.wav", rising, 2000)
    soundfile.write("wav/9.wav", rising[::-1], 2000)
    twins = frozen().key.table.filter(frozen().key.table["id"].is_in(["wav/0.wav", "wav/9.wav"]))
    assert twins.select("^fold_.*$").n_unique() == 1 and "may be copies, or only alike" in notes()


def test_blank_frames_in_many_groups_are_accepted():
    touch_lab()
    for number in range(0, 12, 2):
        Image.new("RGB", (96, 72), (90, 120, 140)).save(f"img/{number}.png")
    assert len(frozen().key.table) == 12 and "They may be on both sides of a fold" in notes()
