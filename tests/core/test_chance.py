"""Chance is the best that a model can do without looking at its input, after training on the same folds."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import hbench
from own.labs import vibration_lab, write_table, write_task

TAGS = np.array(["soft", "rough", "calm", "urgent", "lively", "bumpy", "long", "short", "grainy", "smooth", "sad"])
SHARES = 1 / np.arange(1, 12) / (1 / np.arange(1, 12)).sum()


class Popular:
    def fit(self, train, validation):
        self.counts = Counter(pair.text for pair in train)

    def encode_vibration(self, signals):
        return np.ones((len(signals), 1))

    def encode_text(self, texts):
        return np.array([[self.counts[text]] for text in texts])

    def similarity(self, signals, texts):
        return signals @ texts.T


def tagged():
    random, files = np.random.default_rng(0), dict.fromkeys(row[0] for row in vibration_lab(60)[1:])
    write_table([("file", "text"), *((file, tag) for file in files for tag in random.choice(TAGS, 3, False, SHARES))])
    write_task(kind="retrieval", table="table.csv")


def test_ranking_captions_by_how_common_they_are_is_chance_in_every_metric():
    tagged()
    run = hbench.evaluate(Popular, "task.toml", tracks=["all", "in-batch", "text-to-vibration"], metrics="mrr")
    assert not any(result.above_chance for result in run.results)
    for name, score in run.results[0].metrics.items():
        assert score.chance == pytest.approx(score.value, abs=0.03), name
    assert run.results[0].metrics["map"].chance > np.mean(run.results[0].per_unit.chance["map"]) + 0.1
    assert not any("Far below" in note for note in hbench.evaluate("random", "task.toml").results[0].notes)


def test_on_hapticcap_core_it_is_chance_too_and_a_stored_result_gains_that_level(mirror):
    from hbench.sdk import read_submissions

    run = hbench.evaluate(Popular, "hapticcap-core")
    assert not any(result.above_chance for result in run.results)
    [stored] = read_submissions(Path(__file__).with_name("released") / "submission-format-2")
    [old] = [entry.results[0] for entry in stored.entries if entry.task == "hapticcap-core"]
    assert old.per_unit.blind == run.result("hapticcap-core", "sensory").per_unit.blind != {}


def test_a_subjects_own_commonest_answer_is_chance_where_its_labels_train():
    class Calibrating(DummyClassifier):
        def adapt(self, X, y):
            self.fit(X, y)

    random, subject = np.random.default_rng(0), np.arange(1200) // 60
    bias = np.where(subject < 8, subject % 2, 0.2 + 0.6 * (subject % 2))  # Eight always give one report.
    labels = {"ps": random.integers(2, size=1200), "sr": (random.random(1200) < bias) * 1}
    np.savez("t.npz", X=random.normal(size=(1200, 2)), subject=subject, **labels)
    write_task(kind="eeg", table="t.npz", order="rows")
    tracks = ["sr-calibrated@20", "sr-within-subject"]
    for result in hbench.evaluate(Calibrating(strategy="most_frequent"), "task.toml", tracks=tracks).results:
        assert not result.above_chance and result.metrics["accuracy"].chance > 0.7
        assert all(score.value <= score.chance + 1e-6 for score in result.metrics.values())
