"""Whose epochs a file holds, and which row of a table labels each."""

import re
import tomllib

import numpy as np
import pytest

from hbench._util.errors import HbenchError
from hbench.kinds.eeg.own.subjects import subjects_named
from own.labs import frozen, paste_printed_line, refused, trials_of, write_table, write_task
from own.test_eeg import save_fif

LABELS = {"pre": "aabbab", "post": "babbaa"}


@pytest.mark.parametrize(
    ("path", "pattern", "subject"),
    [
        ("S1/sub-a1_run-2_epo.fif", "", "sub-a1"),
        ("day2/sub-07/eeg/p3.set", "", "sub-07"),
        ("ann_s2-epo.fif", "{subject}_s*", "ann"),
        ("clean/07/a.set", "{subject}/*.SET", "clean"),
        ("clean/07/a.set", "{subject}/a.set", "07"),
        ("a (1)+.set", "a ({subject})+.set", "1"),
    ],
)
def test_the_subject_in_a_path(path, pattern, subject):
    assert subjects_named([path], pattern) == [subject]


@pytest.mark.parametrize(
    ("shape", "people"),
    [
        ("{}_s{}-epo.fif", ["ann", "bo", "cy"]),
        ("S{1}/{0}.set", ["ann", "bo", "cy"]),
        ("exp1_{}_clean_day{}.set", ["S01", "S02", "S03"]),
        ("{}_run{}-epo.fif", ["subject_01", "subject_02", "subject_03"]),
    ],
)
def test_no_subject_is_guessed_and_the_printed_pattern_finds_the_people(shape, people):
    paths = [shape.format(person, day) for person in people for day in (1, 2)]
    with pytest.raises(HbenchError) as caught:
        subjects_named(paths, "")
    pattern = tomllib.loads(re.search("subject_pattern = .*", str(caught.value))[0])["subject_pattern"]
    assert subjects_named(paths, pattern) == list(np.repeat(people, 2))


@pytest.mark.parametrize(
    ("path", "pattern", "message"),
    [("sub-1/sub-2.set", "", "names both"), ("a.set", "*", "takes"), ("a.set", "{subject}_*", "does not match")],
)
def test_an_unclear_path_is_refused(path, pattern, message):
    with pytest.raises(HbenchError, match=message):
        subjects_named([path], pattern)


def sessions(header, cells, metadata=lambda session: None, arrange=list, **keys):
    """Two files for each subject, whose names sort against time. Returns the second subject's trials."""
    saved, rows = {}, []
    for subject in (1, 2, 3):
        for day, session in enumerate(LABELS):
            name = f"sub-0{subject}_ses-{session}_epo.fif"
            saved[subject, session] = save_fif(f"eeg/{name}", 2 * subject + day, metadata(session))
            rows += [[subject, label, *cells(name, session, at)] for at, label in enumerate(LABELS[session])]
    write_table([["subject", "ps", *header], *arrange(rows)])
    write_task(kind="eeg", folder="eeg", table="table.csv", **keys)
    return {session: saved[2, session] for session in LABELS}


def assert_joined(saved, order=("pre", "post")):
    np.testing.assert_allclose(trials_of("sub-02"), np.concatenate([saved[session] for session in order]), rtol=1e-5)
    labels = frozen().key.table.filter(subject="sub-02").sort("position")["ps"]
    assert "".join(labels) == "".join(LABELS[session] for session in order)


def by_label(rows):
    return sorted(rows, key=lambda row: row[1])


@pytest.mark.parametrize(
    ("column", "cell", "renamed"),
    [("Session", "{1}", {}), ("visit", "ses-{1}", {"session": "visit"}), ("file", "D:\\eeg\\{0}", {})],
)
def test_rows_find_their_file_by_a_named_column(column, cell, renamed):
    assert_joined(sessions([column], lambda *place: [cell.format(*place)], columns=renamed))


def test_rows_that_could_belong_to_either_file_are_refused():
    sessions(["visit"], lambda name, session, at: [session])
    refused("does not say which rows of the subject sub-01 belong to which file")
    sessions(["session"], lambda name, session, at: [len(session)])
    refused("epochs and no rows for: (subject sub-01, session post)", "(subject sub-01, session 3)")


def test_sorted_rows_are_joined_by_their_number_or_refused():
    sessions(["session"], lambda name, session, at: [session], arrange=by_label)
    refused("sorted by `ps`")
    saved = sessions(["session", "trial"], lambda name, session, at: [session, at + 1], arrange=by_label)
    paste_printed_line("not in the order of `trial`")
    assert_joined(saved, ("post", "pre"))


def test_rows_are_joined_by_a_column_of_the_metadata():
    def metadata(session):
        return {"item": [f"{session}{at}" for at in range(6)]}

    def with_a_dropped_epoch(rows):
        return [*by_label(rows), [2, "a", "dropped"]]

    saved = sessions(["item"], lambda name, session, at: [f"{session}{at}"], metadata, with_a_dropped_epoch)
    assert_joined(saved, ("post", "pre"))
    sessions(["item"], lambda name, session, at: [f"{session}{at + 1}"], metadata)
    refused("epoch 1 has item 'post0'", "no row has that")


def test_rows_that_contradict_the_events_are_refused():
    for subject in (1, 2, 3):
        save_fif(f"eeg/sub-{subject}_epo.fif", subject)
    write_table([["subject", "ps"], *([subject, label] for subject in (1, 2, 3) for label in ["warm", "cold"] * 3)])
    write_task(kind="eeg", folder="eeg", table="table.csv")
    refused("table.csv row 2 says 'warm'", "epoch 1 is 'cold'")
