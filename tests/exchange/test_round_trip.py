"""A model that reads only the exported files must get exactly what the evaluator gives it."""

import csv
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import soundfile
from PIL import Image
from scipy.io import loadmat

import hbench
from hbench._util.errors import HbenchError
from hbench.comparison import compare
from hbench.data.store import load_key
from hbench.exchange.export import export_task
from hbench.exchange.external_run import score_file
from hbench.kinds import find_kind
from hbench.own.loading import find_task


class Coarse:
    """Its scores take few values, so ties decide much."""

    def encode_vibration(self, signals):
        return [[np.count_nonzero(signal.samples > 0.1) % 5] for signal in signals]

    def encode_touch(self, images):
        return [[np.asarray(image).sum() % 5] for image in images]

    def encode_text(self, texts):
        return [[len(text) % 3] for text in texts]

    def similarity(self, queries, texts):
        return -np.abs(np.array(queries, float) - np.array(texts, float).T)


class NearestMean:
    def fit(self, X, y):
        self.classes = np.unique(y)
        self.means = np.array([X[y == name].mean(axis=0, dtype=float) for name in self.classes])

    def predict(self, X):
        return self.classes[((X[:, None] - self.means) ** 2).sum(axis=(2, 3)).argmin(axis=1)]


@pytest.fixture(scope="module")
def exported(tmp_path_factory, shared_home):
    root = tmp_path_factory.mktemp("exports")
    for kind in ("retrieval", "touch", "eeg"):
        export_task(find_task(f"demo-{kind}"), root / kind)
    return root


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def assert_same_as_evaluator(task, model, file, **options):
    inside, outside = hbench.evaluate(model, task), score_file(find_task(task), file, **options)
    assert outside.results == inside.results and outside.plan.external
    assert {difference.difference for difference in compare(inside, outside).differences} == {0}


@pytest.mark.parametrize("form", ["csv", "trec"])
def test_retrieval(exported, form):
    root, model, lines = exported / "retrieval", Coarse(), []
    for fold in root.glob("fold_*"):
        queries, gallery = rows_of(fold / "test.csv"), rows_of(fold / "gallery.csv")
        signals = [hbench.Signal.of(*soundfile.read(root / row["file"], dtype="float32")) for row in queries]
        scores = model.similarity(model.encode_vibration(signals), model.encode_text([row["text"] for row in gallery]))
        line = "{0},{1},{2},{3}" if form == "csv" else "{1} Q0 {2} 1 {3} {0}"
        lines += [
            line.format(gallery[d]["track"], queries[q]["id"], gallery[d]["document"], score)
            for (q, d), score in np.ndenumerate(scores)
        ]
        lines += [
            line.format("text-to-vibration", gallery[d]["document"], queries[q]["id"], score)
            for (q, d), score in np.ndenumerate(scores)
            if gallery[d]["track"] == "all"
        ]
    file = Path(f"answers.{form}")
    file.write_text("\n".join(["track,query,document,score", *lines] if form == "csv" else lines))
    assert_same_as_evaluator("demo-retrieval", Coarse, file, mode="zero-shot")


def test_touch(exported):
    root, model, answers = exported / "touch", Coarse(), []
    for item in (row for fold in root.glob("fold_*") for row in rows_of(fold / "test.csv")):
        image = model.encode_touch([Image.open(root / item["file"])])
        for prompt in rows_of(root / "prompts.csv"):
            score = model.similarity(image, model.encode_text([prompt["prompt"]])).item()
            answers.append(prompt | {"id": item["id"], "score": score})
    pl.DataFrame(answers).group_by("id", "track", "class").agg(pl.col("score").mean()).write_csv("answers.csv")
    assert_same_as_evaluator("demo-touch", Coarse, Path("answers.csv"), mode="zero-shot")


def test_eeg(exported):
    root, answers = exported / "eeg", []
    files = {path.relative_to(root).as_posix(): loadmat(path) for path in root.rglob("*.mat")}
    for fold in root.glob("fold_*"):
        train, test = rows_of(fold / "train.csv"), rows_of(fold / "test.csv")
        X, unseen = (np.array([files[row["file"]]["X"][int(row["row"]) - 1] for row in rows]) for rows in (train, test))
        answer = {"id": [row["id"] for row in test]}
        for track in ("ps", "sr"):
            model = NearestMean()
            model.fit(X, np.array([row[track] for row in train]))
            answer[track] = model.predict(unseen)
        answers.append(pl.DataFrame(answer))
    pl.concat(answers).write_csv("answers.csv")
    assert_same_as_evaluator("demo-eeg", NearestMean, Path("answers.csv"))
    assert files["fold_0/test.mat"]["sfreq"] == 128 and files["fold_0/test.mat"]["ch_names"][0, 0] == "Fz"


@pytest.mark.parametrize("kind", ["retrieval", "touch", "eeg"])
def test_nothing_in_a_folds_names_or_order_gives_a_test_label_away(exported, kind):
    root, key = exported / kind, load_key(find_task(f"demo-{kind}"))
    own = dict(find_kind(key.manifest.kind).translator(key).items.select("alias", "id").iter_rows())
    training = "".join(path.read_text() for path in root.glob("*/train.csv"))
    orders = set()
    for fold in json.loads((root / "export.json").read_text())["folds"]:
        test = rows_of(root / fold / "test.csv")
        assert set(test[0]) <= {"id", "file", "row"}
        assert not any(row["id"] in training or row["file"] in training or own[row["id"]] in training for row in test)
        orders.add(tuple(np.argsort([own[row["id"]] for row in test])))
    assert len(orders) >= 5 and all(list(order) != sorted(order) for order in orders)


@pytest.mark.parametrize("kind", ["retrieval", "touch"])
def test_a_fold_trains_on_its_own_training_side_alone(exported, kind):
    root, key = exported / kind, load_key(find_task(f"demo-{kind}")).table
    train = rows_of(root / "fold_0/train.csv")
    assert sorted((row["split"], row["text"]) for row in train) == sorted(
        key.filter(pl.col("fold_0") != "test").select("fold_0", "text").rows()
    )
    tested = {path.read_bytes() for path in (root / "fold_0/test").iterdir()}
    assert not any((root / row["file"]).read_bytes() in tested for row in train)


def test_an_export_overwrites_nothing(cli):
    cli("data", "export", "demo-eeg")
    assert "hbench score demo-eeg" in Path("demo-eeg-export/README.md").read_text()
    with pytest.raises(HbenchError, match="not an empty folder"):
        cli("data", "export", "demo-eeg")
