"""Training on another task, keeping a fitted model and changing the prompts, from raw files and by public names."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier

import hbench
from hbench.comparison import compare


def lab(name, text, rows=()):
    Path(name).mkdir(exist_ok=True)
    Path(name, "task.toml").write_text(text)
    Path(name, "t.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    return name


def eeg_lab(name, subjects, order="abcdefg", classes=("cold", "warm")):
    """Warm trials are higher on the feature a. A subject's trials follow from its number."""
    rows = [["subject", "ps", *order]]
    for subject in subjects:
        for trial, values in enumerate(np.random.default_rng(subject).normal(size=(30, 8))):
            named = dict(zip("abcdefgh", values + np.eye(8)[0] * 2 * (trial % 2), strict=True))
            rows.append([f"s{subject}", classes[trial % 2], *(named[column] for column in order)])
    return lab(name, f'kind = "eeg"\ntable = "t.csv"\nfeatures = {list(order)}', rows)


def test_eeg_is_fitted_once_by_the_names_of_features_and_classes_without_shared_trials():
    fits = []

    class Counted(LinearDiscriminantAnalysis):
        def fit(self, X, y):
            fits.append(len(X))
            return super().fit(X, y)

    source, target = eeg_lab("source", range(6), "hgfedcba", ("Cold", "Warm")), eeg_lab("target", range(4, 10))
    run = hbench.evaluate(Counted, target, train_on=source, shares=__name__)
    [result] = run.results
    assert fits == [120] and (result.mode, result.source, result.conditions.left_out) == ("transfer", "source", 60)
    assert result.metrics["accuracy"].value > 0.75 and "transfer from source" in repr(run)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (lambda: eeg_lab("s", range(3), classes=("low", "high")), {}, "classes of ps differ"),
        (lambda: eeg_lab("s", range(3), "abch"), {}, r'lacks these features.*features = \["a", "b", "c"\]'),
        (lambda: eeg_lab("s", range(4, 7)), {}, "none is left to train on"),
        (lambda: "target", {}, "none is left to train on"),
        (lambda: "demo-touch", {}, "same kind"),
        (lambda: "demo-eeg", {"zero_shot": True}, "Give one of them"),
    ],
)
def test_a_source_that_does_not_fit_is_refused_before_a_run_is_made(source, options, message):
    with pytest.raises(hbench.HbenchError, match=message):
        hbench.evaluate("classic", eeg_lab("target", range(4, 10)), train_on=source(), **options)
    assert not Path("runs").exists()


def test_another_source_is_another_run_and_workers_agree():
    target, first, second = eeg_lab("target", range(5)), eeg_lab("a", range(5, 8)), eeg_lab("b", range(8, 11))
    runs = [hbench.evaluate("classic", target, train_on=one, seeds=2, reuse=True) for one in (first, second, first)]
    assert runs[0].path == runs[2].path != runs[1].path
    assert hbench.evaluate("classic", target, train_on=first, seeds=2, jobs=2).results == runs[0].results


def vibration_lab(name, numbers, gain=1):
    Path(name).mkdir()
    for number in numbers:
        noise = np.random.default_rng(number).normal(size=2000)
        soundfile.write(f"{name}/{number}.wav", gain * noise * (0.02, 0.2)[number % 2], 2000)
    rows = [("file", "text"), *((f"{n}.wav", f"{('faint', 'strong')[n % 2]} buzz {n}") for n in numbers)]
    return lab(name, 'kind = "retrieval"\ntable = "t.csv"', rows)


class Loudness:
    def fit(self, train, validation):
        self.note = f"{len(train) + len(validation)} pairs"
        self.middle = np.mean([pair.signal.samples.std() for pair in train])

    def encode_vibration(self, signals):
        return np.array([[signal.samples.std() - self.middle] for signal in signals])

    def encode_text(self, texts):
        return np.array([[1 if "strong" in text else -1] for text in texts])


def test_retrieval_leaves_out_rescaled_copies_and_a_kept_model_takes_new_files(cli):
    source, target = vibration_lab("source", range(14), gain=0.9), vibration_lab("target", range(10, 40))
    run = hbench.evaluate(Loudness, target, train_on=source)
    assert run.results[0].conditions.left_out == 4 and run.results[0].above_chance and "10 pairs" in repr(run)
    assert hbench.fit(Loudness, source).encode_vibration([hbench.Signal.read("target/39.wav")]) > 0
    cli("fit", "classic", target, "--out", "kept.pkl")
    assert len(pickle.loads(Path("kept.pkl").read_bytes()).encode_text(["strong buzz"])) == 1


def touch_lab(name, numbers, classes=("red", "blue"), more=""):
    Path(name).mkdir()
    for number in numbers:
        pixels = np.random.default_rng(number).integers(120, size=(32, 32, 3)) + np.eye(3)[2 * (number % 2)] * 90
        Image.fromarray(pixels.astype(np.uint8)).save(f"{name}/{number}.png")
    rows = [("file", "label"), *((f"{n}.png", classes[n % 2]) for n in numbers)]
    return lab(name, f'kind = "touch"\ntable = "t.csv"\n{more}', rows)


class Colour:
    def fit(self, train, validation):
        self.note = f"{len(train) + len(validation)} pairs"

    def encode_touch(self, images):
        return np.array([np.asarray(image).mean(axis=(0, 1)) for image in images])

    def encode_text(self, texts):
        return np.array(
            [[("red" in text) != ("not" in text), 0.1, ("blue" in text) != ("not" in text)] for text in texts]
        )


class NearestColour:
    def fit_labels(self, images, labels, items):
        self.known, self.labels = Colour().encode_touch(images), labels["label"]

    def classify(self, images):
        distances = np.linalg.norm(Colour().encode_touch(images)[:, None] - self.known, axis=2)
        return {"label": [self.labels[row] for row in distances.argmin(axis=1)]}


def test_touch_transfers_from_descriptions_or_from_labels():
    source = touch_lab("source", range(12), more='[text]\nred = "Red."\nblue = "Blue."')
    target = touch_lab("target", range(9, 25), more="folds = 1")
    for model in (Colour, NearestColour):
        [result] = hbench.evaluate(model, target, train_on=source).results
        assert (result.mode, result.conditions.left_out, result.metrics["accuracy"].value) == ("transfer", 3, 1)
    assert hbench.fit(NearestColour, source).classify([hbench.read_image("target/24.png")]) == {"label": ["red"]}
    with pytest.raises(hbench.HbenchError, match="no descriptions to train on"):
        hbench.evaluate(Colour, source, train_on=target)
    with pytest.raises(hbench.HbenchError, match="classes of label differ"):
        hbench.evaluate(NearestColour, target, train_on=touch_lab("other", range(30, 40), ("hot", "cold")))


def test_runs_with_other_prompts_compare_with_each_other_and_say_that_they_have_no_rank():
    task = touch_lab("lab", range(16), more="folds = 1")
    plain, negated = (hbench.evaluate(Colour, task, prompts=prompts) for prompts in ("it is {}", ["label=not {}"]))
    [difference] = compare(plain, negated).differences
    assert (difference.first_score, difference.second_score) == (1, 0) and difference.better
    assert "Never ranked" in repr(negated)
    for name, prompts, message in (
        (task, "no gap", r"has no \{\}"),
        (task, {"lable": "{}"}, "Did you mean 'label'"),
        ("demo-eeg", "{}", "has prompts"),
    ):
        with pytest.raises(hbench.HbenchError, match=message):
            hbench.evaluate("random", name, prompts=prompts)


def test_a_kept_pipeline_takes_waveforms_as_the_task_has_them():
    kept = pickle.loads(pickle.dumps(hbench.fit(RidgeClassifier(), "demo-eeg", track="sr")))
    assert kept.predict(np.zeros((3, 8, 256))).shape == (3,)


def test_lda_carries_over_between_the_laser_studies_and_is_ranked_apart(mirror, cli):
    run = hbench.evaluate("classic", "eeg-laser", tracks="ps", train_on="eeg-laser-large")
    assert run.results[0].metrics["balanced_accuracy"].value == pytest.approx(0.55, abs=0.015)
    cli("submit", run.path)
    assert "transfer from eeg-laser-large" in cli("verify")
    with pytest.raises(hbench.HbenchError, match="never ranked"):
        cli("submit", hbench.evaluate("random", "physiclear", prompts="{}").path)


def arrays(name, X, keys="", **more):
    Path(name).mkdir()
    rows, names = np.arange(len(X)), [f"c{number}" for number in range(X.shape[1])]
    np.savez(f"{name}/t.npz", X=X, subject=rows // 40, ps=rows % 2, ch_names=names, **more)
    Path(name, "task.toml").write_text(f'kind = "eeg"\ntable = "t.npz"\nfeatures = ["*"]\n{keys}')
    return name


@pytest.mark.parametrize("shape", [(2,), (20,), (3, 64)])
@pytest.mark.parametrize("saved", [np.float32, np.float16, lambda X: X.round(2)])
def test_shared_trials_are_left_out_however_they_were_rounded(shape, saved):
    X = np.random.default_rng(0).normal(size=(320, *shape))
    [result] = hbench.evaluate("majority", arrays("pilot", X[:160]), train_on=arrays("pooled", saved(X))).results
    assert result.conditions.left_out == 160


def test_another_window_or_unit_is_refused_with_both_named():
    X, other = np.random.default_rng(0).normal(size=(2, 120, 2, 50))
    target, features = arrays("target", X, sfreq=100, tmin=0), arrays("features", X[..., 0])
    for task, source, message in (
        (target, arrays("early", other, sfreq=100, tmin=-0.2), "early run from -0.2 to 0.3 s.*target from 0 to 0.5 s"),
        (target, arrays("volts", other / 1e6, sfreq=100, tmin=0), "different units: `c0` is about 9.*e-07 in volts"),
        (features, arrays("percent", other[..., 0] * [1, 100]), "different units: `c1`"),
    ):
        with pytest.raises(hbench.HbenchError, match=message):
            hbench.evaluate("majority", task, train_on=source)
    assert hbench.evaluate("majority", target, train_on=arrays("stronger", 5 * other, sfreq=100, tmin=0)).results
    assert hbench.evaluate(
        "majority", features, train_on=arrays("real", other[..., 0] * 99, 'scales = "allow"')
    ).results
