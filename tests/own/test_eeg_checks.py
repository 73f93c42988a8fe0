"""What is refused in the values of the trials, and the honest data that is not."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from hbench.authoring.audit import audit_task
from hbench.kinds.eeg.duplicates import find_copies
from hbench.kinds.eeg.giveaways import in_features
from hbench.own.loading import find_task
from own.labs import feature_lab, frozen, inputs, paste_printed_line, refused, write_table, write_task

RANDOM = np.random.RandomState(0)
SUBJECT = np.arange(240) // 40
PS = RANDOM.randint(2, size=240)
RATING = RANDOM.normal(50 + 8 * SUBJECT, 15).round()
SR = np.concatenate([own > np.median(own) for own in RATING.reshape(6, 40)]).astype(int)
NOISE = RANDOM.randn(240, 3)
WAVES = RANDOM.randn(240, 3, 64)
SLIPPED = PS ^ (np.arange(240) % 37 == 0)
DISGUISES = {
    "the label": PS,
    "a code with slips": 3.5 + SLIPPED,
    "codes in no order": 2 * RANDOM.randint(3, size=240) + PS,
    "a calibrated energy": 0.4 * SUBJECT + 0.5 * PS + RANDOM.normal(0, 0.01, 240),
    "a logged energy with slips": 0.4 * SUBJECT + 0.5 * SLIPPED + RANDOM.normal(0, 0.005, 240),
    "counterbalanced keys": (PS + SUBJECT) % 2,
    "a rating split at each median": RATING,
    "either side of neutral": 32 + RANDOM.choice([-1, 1], 240) * (RANDOM.rand(240) + PS),
    "a clock": RANDOM.rand(240).cumsum(),
}


def save(X, **keys):
    np.savez(
        "eeg.npz", X=X, subject=SUBJECT, ps=PS, sr=SR, **({"ch_names": keys.pop("names")} if "names" in keys else {})
    )
    write_task(kind="eeg", table="eeg.npz", **keys)


def labels_of(subject, ps):
    return pl.DataFrame({"subject": subject, "ps": ps}).cast(pl.String)


def audit():
    return audit_task(find_task("task.toml"))


@pytest.mark.parametrize("name", DISGUISES)
def test_a_disguised_label_is_refused_and_never_offered(name):
    X = np.c_[NOISE, DISGUISES[name]]
    write_table([["subject", "ps", "sr", "a", "b", "c", "x"], *np.c_[SUBJECT, PS, SR, X].tolist()])
    for keys in ({}, {"features": ["*"]}):
        write_task(kind="eeg", table="table.csv", **keys)
        paste_printed_line("`x` gives")
        assert inputs() == ["a", "b", "c"]
    save(X)
    refused("`X[:, 3]` gives", "Remove it")


def test_a_split_that_breaks_ties_and_a_marker_of_one_class_are_found():
    rating = (RATING / 5).round()
    ranks = rating.reshape(6, 40).argsort().argsort().ravel()
    assert list(in_features(np.c_[NOISE, rating], labels_of(SUBJECT, ranks // 20))) == [3]
    classes = np.arange(240) % 3
    assert list(in_features(np.c_[classes == 1, NOISE], labels_of(SUBJECT, classes))) == [0]


@pytest.mark.parametrize(("subjects", "trials", "effect"), [(3, 4, 2), (3, 6, 0), (4, 20, 2), (8, 60, 3.5)])
def test_honest_features_pass(subjects, trials, effect):
    for seed in range(10):
        random, rows = np.random.RandomState(seed), np.arange(subjects * trials)
        strong = random.normal(effect * (rows % 2), 1)
        few = random.poisson(1 + rows % 2)
        X = np.c_[strong, few, 0 * rows, random.randn(len(rows), 20)]
        assert in_features(X, labels_of(rows // trials, rows % 2)) == {}


def test_subjects_that_differ_do_not_give_away_a_label_that_is_the_subjects_own():
    assert in_features(NOISE + 30 * SUBJECT[:, None], labels_of(SUBJECT, SUBJECT // 3)) == {}


def test_names_are_not_judged_and_doubtful_columns_are_left_to_the_user():
    header, *rows = feature_lab()
    header[3:] = ["evoked_response", 'z "score"', "peaks", "comment"]
    write_table([header, *([*row, at * 7 % 5, "fine"] for at, row in enumerate(rows))])
    write_task(kind="eeg", table="table.csv")
    paste_printed_line("`peaks` has whole numbers", "`comment` does not hold only numbers")
    assert inputs() == ["evoked_response", 'z "score"']
    write_task(kind="eeg", table="table.csv", features=["peaks"])
    assert inputs() == ["peaks"]
    write_task(kind="eeg", table="table.csv", features=["ps"])
    refused("no feature 'ps'")


def test_a_trusted_feature_runs_and_the_audit_marks_it():
    save(np.c_[NOISE, 9 * PS], names=list("abcd"), features=["*"], trusted=["D"])
    assert [finding.topic for finding in audit().findings if finding.leak] == ["inputs"]


@pytest.mark.parametrize("skipped", [2, 14])
def test_a_frozen_task_without_features_regains_its_pins_if_its_manifest_names_all_that_was_left_out(cli, skipped):
    names = ["alpha", *(f"rt{number}" for number in range(skipped)), "beta", "gamma"]
    X = np.random.RandomState(0).randn(240, len(names))
    save(X, names=names, features=["alpha", "beta", "gamma"])
    cli("data", "freeze", "task.toml")
    pinned = json.loads(Path("task.frozen.json").read_text())
    left_out = ", ".join(f"{name} (named like a label or a counter)" for name in names[1:-2][:12])
    more = " and 2 more" if skipped == 14 else ""
    pinned["choices"]["notes"] = [f"Not given to the model: {left_out}{more}. List the inputs in `features`."]
    Path("task.frozen.json").write_text(json.dumps(pinned))
    save(X, names=names)
    if skipped == 14:
        refused("It is frozen, so list those that it had then")
    else:
        paste_printed_line("It was frozen with these")
        assert frozen().media_digest == pinned["media_digest"]


@pytest.mark.parametrize(
    "channel",
    [
        (1 + PS[:, None]) * (np.arange(64) == RANDOM.randint(20, size=(240, 1))),
        RATING[:, None] + np.zeros(64),
        (1 + PS[:, None]) * np.sinc(np.arange(64) / 3 - 5),
        32 + (5 + 8 * PS[:, None]) * np.hanning(64) + RANDOM.normal(0, 0.05, (240, 64)),
    ],
    ids=["a jittered pulse", "a rating", "a filtered pulse", "a thermode"],
)
def test_a_stimulus_channel_is_refused_under_any_name(channel):
    save(np.concatenate([WAVES, channel[:, None]], axis=1), names=["Fz", "Cz", "Pz", "E4"])
    paste_printed_line("`E4`")
    assert inputs() == ["Fz", "Cz", "Pz"]


def test_strong_responses_flat_trials_and_unlike_amplitudes_pass():
    X = (WAVES + 6 * PS[:, None, None] * np.hanning(64)) * np.array([0.2, 1, 1, 2, 4, 12])[SUBJECT, None, None]
    X[:, 2], X[::7], X[1:20:2] = 0, 0, 1e-14 * WAVES[1:20:2]
    save(X)
    assert audit().leaks == 0


@pytest.mark.parametrize(
    ("X", "rows", "factor", "message"),
    [
        (WAVES, SUBJECT == 2, 1e6, "2 has an amplitude"),
        (WAVES, SUBJECT == 2, 1e-3, "2 has an amplitude"),
        (WAVES, SUBJECT < 3, 1e-6, "0 has an amplitude"),
        (WAVES, slice(40, 50), 1e-6, "10 trials of 1"),
        (NOISE, SUBJECT == 4, 1e-6, "in 4, where"),
    ],
)
def test_a_subject_in_another_unit_is_named(X, rows, factor, message):
    X = X.copy()
    X[rows] *= factor
    save(X)
    refused("one scale", message)
    save(X, scales="allow")
    assert len(frozen().key.table) == 240


@pytest.mark.parametrize(
    ("X", "again"),
    [
        (WAVES, lambda X: X),
        (WAVES, lambda X: 2 * (X - X[..., :5].mean(axis=2, keepdims=True))),
        (WAVES, lambda X: X + np.roll(X, 1, axis=2) + np.roll(X, -1, axis=2)),
        (WAVES, lambda X: X - X.mean(axis=1, keepdims=True)),
        (NOISE, lambda X: X),
    ],
    ids=["equal", "baselined", "filtered", "referenced", "features"],
)
def test_two_stages_of_one_recording_are_refused_and_the_audit_marks_them(X, again):
    X = X.copy()
    X[22:40] = again(np.delete(X[:22], [3, 4, 15, 20], axis=0))
    save(X)
    refused("Trials repeat within a subject", "of 0 (")
    save(X, copies="allow")
    assert [finding.topic for finding in audit().findings if finding.leak] == ["repeats"]


def test_trials_that_are_only_alike_are_not_copies():
    for seed in range(20):
        random = np.random.RandomState(seed)
        response = np.sin(np.arange(40) / 3 * (1 + np.arange(30) % 3)[:, None, None])
        drifting = random.randn(30, 2, 40).cumsum(axis=0)
        kinds = [response + 0.05 * random.randn(30, 2, 40), drifting, random.randn(30, 2, 40).cumsum(axis=2)]
        for trials in (*kinds, random.randint(4, size=(200, 3))):
            assert not any(copy.is_proof for copy in find_copies([("a", trials.astype(np.float32))]))


def test_there_is_no_match_ratio_between_different_classes():
    np.savez("eeg.npz", X=NOISE, subject=SUBJECT, ps=PS, sr=np.arange(240) % 3)
    write_task(kind="eeg", table="eeg.npz")
    [finding] = [finding for finding in audit().findings if finding.topic == "match ratio"]
    assert not finding.figures and "different classes" in finding.text
