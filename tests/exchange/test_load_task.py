"""Training outside hbench, through public names alone."""

import numpy as np
import polars as pl
import pytest
from PIL import Image

import hbench
from own.labs import feature_lab, touch_lab, vibration_lab, write_task


class Projections:
    def encode_vibration(self, signals):
        return np.array([signal.samples[100:108] for signal in signals])

    def encode_text(self, texts):
        return np.array([np.random.RandomState(list(text.encode())).randn(8) for text in texts])


class NearestMean:
    def fit(self, X, y):
        self.classes = np.unique(y)
        self.means = np.array([X[np.array(y) == one].mean(axis=0) for one in self.classes])
        return self

    def predict(self, X):
        return self.classes[((X[:, None] - self.means) ** 2).reshape(len(X), len(self.means), -1).sum(axis=2).argmin(1)]


def values(run):
    return {(r.track, name): estimate.value for r in run.results for name, estimate in r.metrics.items()}


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("name", ["task.toml", "demo-retrieval"])
def test_similarities_score_as_in_the_evaluator(name):
    vibration_lab()
    task, model = hbench.load_task(name), Projections()
    predictions = []
    for fold in task.folds:
        assert len(fold.train.pairs) == len(fold.train.table) and not set(fold.train.ids) & set(fold.test.ids)
        similarities = unit(model.encode_vibration(fold.test.signals)) @ unit(model.encode_text(fold.test.texts)).T
        predictions.append(fold.test.predictions(similarities))
    run = hbench.score(task, predictions, mode="zero-shot")
    assert values(run) == pytest.approx(values(hbench.evaluate(Projections, name)), abs=1e-4)
    assert [result.track for result in run.results] == task.tracks


def test_trials_score_as_in_the_evaluator_from_python_and_from_a_file(cli):
    feature_lab()
    task = hbench.load_task("task.toml")
    predictions = pl.concat(
        fold.test.predictions(
            {
                t: NearestMean().fit(fold.train.trials, fold.train.labels[t]).predict(fold.test.trials)
                for t in task.tracks
            }
        )
        for fold in task.folds
    )
    run = hbench.score("task.toml", predictions.to_pandas(), name="mine")
    assert run.model == "mine" and values(run) == values(hbench.evaluate(NearestMean, "task.toml"))
    predictions.write_parquet("mine.parquet")
    assert "mine on" in cli("score", "task.toml", "mine.parquet")
    last = task.folds[-1]
    assert (last.name, set(last.test.subjects), len(last.validation)) == ("fold_2", {"s2"}, 0)
    assert last.train.ch_names == ["alpha", "n2_amp"]
    assert np.array_equal(last.to_dataset().with_format("numpy")["test"][:]["trial"], last.test.trials)


def test_a_dataset_of_images_has_the_evaluators_pixels_and_its_class_numbers_score():
    touch_lab()
    Image.fromarray(np.asarray(Image.open("img/0.png").convert("L"), np.uint16) * 257).save("img/0.png")
    task = hbench.load_task("task.toml")
    predictions = []
    for fold in task.folds:
        test = fold.to_dataset()["test"]
        assert list(test["id"]) == fold.test.ids
        assert [image.tobytes() for image in test["image"]] == [image.tobytes() for image in fold.test.images]
        predictions.append(fold.test.predictions({"label": list(test["label"])}))
    assert set(values(hbench.score(task, predictions, mode="supervised")).values()) == {1}


def test_datasets_of_signals_and_waveforms():
    task = hbench.load_task("demo-retrieval")
    dataset, test = task.to_dataset(1).with_format("numpy"), task.folds["fold_1"].test
    assert list(dataset) == ["train", "validation", "test"]
    row = dataset["test"][3]
    assert np.array_equal(row["audio"]["array"], test.signals[3].samples)
    assert sorted(row["text"]) == sorted(test.table.filter(id=test.ids[3])["text"])
    task = hbench.load_task("demo-eeg")
    dataset, test = task.to_dataset()["test"].with_format("numpy"), task.folds[0].test
    assert np.array_equal(dataset[:]["trial"], test.trials)
    assert dataset.features["sr"].int2str(dataset[:]["sr"].tolist()) == test.labels["sr"]


def test_a_saved_dataset_is_a_task_again():
    vibration_lab()
    first = hbench.load_task("task.toml").folds[0]
    first.to_dataset().save_to_disk("saved")
    write_task(kind="retrieval", dataset="saved")
    [again] = hbench.load_task("task.toml").folds
    for one, other in ((first.test, again.test), (first.validation, again.validation)):
        assert one.texts == other.texts
        assert {s.samples.tobytes() for s in one.signals} == {s.samples.tobytes() for s in other.signals}


def test_faulty_answers_are_explained():
    task = hbench.load_task("demo-eeg")
    test, signals = task.folds[0].test, hbench.load_task("demo-retrieval").folds[0]
    for call, message in (
        (lambda: test.predictions([0]), "by track"),
        (lambda: test.predictions({"pss": [0]}), "Did you mean 'ps'"),
        (lambda: test.predictions({"ps": [0]}), "one class for each"),
        (lambda: test.predictions({"ps": [-1] * len(test)}), "from 0 to 1"),
        (lambda: signals.test.predictions([[0]]), "signals x texts"),
        (lambda: signals.train.predictions(np.zeros((len(signals.train), len(signals.train.texts)))), "test split"),
        (lambda: hbench.score(task, [test.predictions({"ps": [0] * len(test)})]), "^`predictions`: The track 'ps'"),
        (lambda: hbench.score(task, []), "no rows"),
        (lambda: hbench.score(task, 3), "no table"),
        (lambda: hbench.score(task, [], mode="zeroshot"), "Did you mean 'zero-shot'"),
        (lambda: task.to_dataset(99), "folds 0 to"),
    ):
        with pytest.raises(hbench.HbenchError, match=message):
            call()
