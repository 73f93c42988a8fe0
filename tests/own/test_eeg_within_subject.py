import numpy as np
import polars as pl
import pytest
from hypothesis import given, strategies as st

import hbench
from hbench.core.manifest import Track
from hbench.kinds import find_kind
from hbench.kinds.eeg.own.overlap import overlap_in
from hbench.kinds.eeg.subjects import Subjects
from hbench.kinds.eeg.within_subject import WithinSubject
from own.labs import frozen, refused, write_table, write_task

TRACK = "ps-within-subject"


def save(trials, labels, subjects=3, **keys):
    subject = np.arange(len(trials)) * subjects // len(trials)
    np.savez("eeg.npz", X=trials, subject=subject, ps=labels)
    write_task(kind="eeg", table="eeg.npz", **{"order": "rows"} | keys)


def windows(seed, count, length, hop):
    signal = np.random.RandomState(seed).randn(3, count * hop + length).astype(np.float32)
    return np.stack([signal[:, start : start + length] for start in hop * np.arange(count)])


def folds():
    """Each fold's training set and tested trials."""
    data = frozen()
    protocol, subjects = find_kind("eeg").tracks(data.key.manifest)[TRACK], Subjects(data)
    for fold in protocol.folds(data.key):
        yield protocol.training_set(subjects, fold), list(subjects.tested(TRACK, fold, protocol.tested).values())


def test_a_code_that_differs_between_subjects_is_learnt_only_within_them():
    random = np.random.RandomState(0)
    labels = random.randint(2, size=240)
    features = random.randn(240, 6)
    features[np.arange(240), np.arange(240) // 40] += 3 * labels - 1.5
    save(features, labels, subjects=6)
    across, within = hbench.evaluate("classic", "task.toml", tracks=["ps", "within-subject"]).results
    assert (within.track, within.units, within.items, within.above_chance) == (TRACK, 6, 240, True)
    assert across.metrics["balanced_accuracy"].value < 0.65 < 0.85 < within.metrics["balanced_accuracy"].value


def test_folds_are_unbroken_and_share_no_sample_with_their_training():
    trials = np.concatenate([windows(seed, 50, 64, 20) for seed in range(3)])
    save(trials, np.arange(150) % 2)
    tested = []
    for training, rows in folds():
        own = trials[rows[0] // 50 * 50 :][:50]
        assert np.isin(training["X"], own).all() and not np.isin(training["X"], trials[rows]).any()
        assert len(training["y"]) >= 32 and len(set(training["groups"])) >= 6
        tested += rows
    assert tested == list(range(150))


def test_the_overlap_of_features_is_stated():
    save(np.random.RandomState(0).randn(150, 3), np.arange(150) % 2, overlap=4)
    assert [len(training["y"]) for training, _ in folds()][:5] == [35, 30, 30, 30, 35]


@given(st.integers(16, 200), st.integers(1, 250), st.integers(0, 99))
def test_overlap_is_found_under_a_gain_and_a_baseline(length, hop, seed):
    trials = windows(seed, 12, length, hop)
    scaled = (trials - trials.mean(axis=2, keepdims=True)) / trials.std(axis=2, keepdims=True)
    true = min((length - 1) // hop, 11)
    assert overlap_in(scaled) == true or (overlap_in(scaled), true) == (0, 1)  # The gap of one trial covers that.


def test_a_subject_without_a_class_to_train_on_is_left_out(capfd):
    labels = np.r_[np.arange(40) % 2, np.arange(20) < 3]
    save(np.random.RandomState(0).randn(60, 3), labels)
    [result] = hbench.evaluate("classic", "task.toml", tracks=TRACK).results
    assert result.per_unit.names == ["0", "1"]
    assert "leaves out 1 of 3 subjects: 2 ('0' is one block of its time)" in " ".join(capfd.readouterr().err.split())


@pytest.mark.parametrize(
    ("labels", "reason"), [(np.arange(12) % 2, "would train on"), (np.arange(180) // 30 % 2, "one block of its time")]
)
def test_few_trials_and_one_block_for_each_class_are_refused_before_a_model_runs(labels, reason):
    class Untouched:
        def fit(self, X, y):
            raise AssertionError

        predict = fit

    save(np.random.RandomState(0).randn(len(labels), 3), labels)
    with pytest.raises(hbench.HbenchError, match=f"needs a subject with 2 trials of every class.*{reason}"):
        hbench.evaluate(Untouched, "task.toml", tracks=["ps", TRACK])


class Nearest:
    def fit(self, X, y):
        self.X, self.y = X, y

    def predict(self, X):
        return self.y[((self.X**2).sum(axis=1) - 2 * X @ self.X.T).argmin(axis=1)]


@given(st.lists(st.integers(3, 9), min_size=4, max_size=30), st.integers(2, 3))
def test_no_fold_cuts_a_run_of_one_label(lengths, classes):
    runs = np.repeat(range(len(lengths)), lengths)
    track = Track(name="ps", unit="subject", classes=list("abc"[:classes]))
    trials = pl.DataFrame({"subject": "s", "run": runs, "ps": np.array(track.classes)[runs % classes]})
    tested = WithinSubject(track, "ps", "ps", 1).tested(trials.with_row_index("position"))
    assert len(tested) == len(runs) or (classes == 3 and tested.is_empty())
    assert tested.group_by("run").agg(pl.n_unique("fold"))["fold"].le(1).all()


@pytest.mark.parametrize("blocks", [4, 5, 6, 12, "windows"])
def test_noise_that_drifts_or_is_shared_by_a_trials_windows_is_not_above_chance(blocks):
    random = np.random.default_rng(0)
    if blocks == "windows":
        X = random.normal(size=(120, 16)).repeat(10, axis=0) + 0.5 * random.normal(size=(1200, 16))
        labels = np.concatenate([random.permutation(12) % 2 for _ in range(10)]).repeat(10)
    else:
        X = (0.2 * random.normal(size=(10, 120, 16)).cumsum(axis=1) + random.normal(size=(10, 120, 16))).reshape(-1, 16)
        labels = np.tile(np.arange(120) * blocks // 120 % 2, 10)
    save(X, labels, subjects=10)
    assert not any(
        hbench.evaluate(one, "task.toml", tracks=TRACK).results[0].above_chance for one in (Nearest, "classic")
    )
    save(X + 3 * labels[:, None], labels, subjects=10)
    assert hbench.evaluate("classic", "task.toml", tracks=TRACK).results[0].above_chance


def test_a_class_that_is_one_block_between_two_others_is_refused():
    save(np.random.RandomState(0).randn(90, 3), np.tile(np.repeat([0, 1, 0], 10), 3))
    with pytest.raises(hbench.HbenchError, match="'1' is one block of its time"):
        hbench.evaluate("classic", "task.toml", tracks=TRACK)


@pytest.mark.parametrize("table", ["t.csv", "t.npz"])
def test_a_table_states_its_order_and_shuffled_rows_then_give_the_same_result(table):
    random, rows = np.random.default_rng(0), np.arange(120)
    columns = {"subject": rows // 40, "Session": rows // 20 % 2, "trial": rows % 20, "ps": random.integers(2, size=120)}
    X = random.normal(size=(120, 2))

    def result(rows, **keys):
        np.savez("t.npz", X=X[rows], **{name: column[rows] for name, column in columns.items()})
        pl.DataFrame(columns | {"a": X[:, 0], "b": X[:, 1]})[rows].write_csv("t.csv")
        write_task(kind="eeg", table=table, **keys, **({"features": ["a", "b"]} if table == "t.csv" else {}))
        return hbench.evaluate(Nearest, "task.toml", tracks=TRACK).results[0].per_unit

    with pytest.raises(hbench.HbenchError, match=r'a table must state(.|\n)*order = "rows"'):
        result(rows)
    assert result(random.permutation(rows), order=["session", "trial"]) == result(rows, order="rows")
    with pytest.raises(hbench.HbenchError, match="have the same trial, and other stimuli"):
        result(rows, order="trial")
    with pytest.raises(hbench.HbenchError, match="onset"):
        result(rows, order="onset")


def test_two_spellings_of_an_order_column_are_refused():
    write_table([("subject", "ps", "a", "Trial", "trial"), ("s", "x", 0.5, 1, 1)])
    write_task(kind="eeg", table="table.csv", features=["a"], order="trial")
    refused("two columns called trial")


def test_on_eeg_laser_the_nearest_trial_in_time_tells_neither_label(mirror):
    trials = hbench.load_task("eeg-laser").table.sort("subject", "position")
    trials.select("subject", "ps", "sr", time="position").write_csv("t.csv")
    write_task(kind="eeg", table="t.csv", features=["time"], trusted=["time"], order="rows", copies="allow")
    results = hbench.evaluate(Nearest, "task.toml", tracks="within-subject").results
    assert [round(100 * result.metrics["balanced_accuracy"].value, 1) for result in results] == [49.9, 49.3]
