import copy
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.linear_model import Ridge

import hbench
from hbench.authoring.check import check_model
from hbench.kinds.frozen import FrozenEncoder, Head
from hbench.kinds.retrieval.head import PENALTIES, _Ridges
from hbench.kinds.touch.head import TouchHead
from hbench.models.guard import Guarded


class Doubling:
    def __init__(self):
        self.seen = []

    def transform(self, rows):
        self.seen += rows[:, 0].tolist()
        return 2 * rows


class Centring:
    def transform(self, rows):
        return rows - rows.mean(axis=0)


def features(head, numbers):
    return head.features(numbers, lambda place: np.array([numbers[place], 1.0]), 4, np.stack)


def test_heads_and_their_copies_share_the_features():
    encoder = FrozenEncoder(Guarded(model := Doubling()), "transform")
    assert features(Head(encoder), [3, 1, 3, 2])[:, 0].tolist() == [6, 2, 6, 4]
    model.seen.clear()
    assert features(copy.deepcopy(Head(encoder)), [2, 9, 1])[:, 0].tolist() == [4, 18, 2]
    assert model.seen == [9]
    assert features(pickle.loads(pickle.dumps(Head(encoder))), [5])[0, 0] == 10


def test_a_head_is_marked_once_it_uses_features_that_depend_on_the_batch():
    encoder = FrozenEncoder(Guarded(Centring()), "transform")
    features(Head(encoder), [1, 2, 7])
    later = Head(encoder)
    assert not later.transductive
    features(later, [1])
    assert later.transductive


def test_a_probe_names_its_encoder_and_is_not_probed_again():
    assert hbench.probe("classic").reference == "probe:classic"
    assert (hbench.probe(Doubling).name, hbench.probe(Doubling).reference) == ("probe:Doubling", None)
    with pytest.raises(hbench.HbenchError, match="once"):
        hbench.probe("probe:classic")


ENCODER = """
from pathlib import Path

import numpy as np

SEEN = []


class model:
    def __init__(self, bands=8):
        self.bands, self.gain = bands, float(Path("gain.txt").read_text())

    def fit(self, train, validation):
        raise AssertionError("a probed encoder is frozen")

    def encode_vibration(self, signals):
        return self._spectra([signal.samples for signal in signals])

    def encode_touch(self, images):
        return self._spectra([np.asarray(image.convert("L"), float).ravel() for image in images])

    def _spectra(self, rows):
        SEEN.extend(row.tobytes() for row in rows if len(rows) > 1)
        spectra = [np.abs(np.fft.rfft(row)) for row in rows]
        return self.gain * np.log([[1e-6 + band.mean() for band in np.array_split(s, self.bands)] for s in spectra])
"""


@pytest.fixture
def encoder():
    Path("gain.txt").write_text("1")
    Path("spectra.py").write_text(ENCODER)
    namespace = {"__name__": "notebook"}
    exec(ENCODER, namespace)
    return namespace


@pytest.mark.parametrize(("task", "items", "mode"), [("retrieval", 120, "trained"), ("touch", 144, "supervised")])
def test_features_are_computed_once_for_all_folds_tracks_and_seeds(encoder, capfd, task, items, mode):
    run = hbench.evaluate(hbench.probe(encoder["model"]), f"demo-{task}", seeds=2)
    assert Counter(Counter(encoder["SEEN"]).values()) == {1: items}
    assert {(result.mode, result.transductive, result.seeds_alike) for result in run.results} == {(mode, False, True)}
    assert any(result.above_chance for result in run.results)
    assert "runs again alone" not in capfd.readouterr().err


def test_a_run_is_reused_only_while_the_encoders_code_files_and_settings_are_the_same(encoder):
    def folder(**settings):
        return hbench.evaluate("probe:spectra.py", "demo-retrieval", tracks="all", settings=settings, reuse=True).path

    folders = [folder()]
    assert folder() == folders[0]
    folders.append(folder(bands=4))
    Path("gain.txt").write_text("2")
    folders.append(folder())
    Path("spectra.py").write_text(ENCODER.replace("1e-6", "1e-5"))
    assert len({*folders, folder()}) == 4


def test_a_run_resumes_from_another_folder_unless_the_encoder_has_changed(encoder, monkeypatch):
    source, gain = Path("spectra.py").absolute(), Path("gain.txt").absolute()
    source.write_text(ENCODER.replace('"gain.txt"', repr(str(gain))))
    run = hbench.evaluate("probe:spectra", "demo-retrieval", tracks="all", out=Path("runs").absolute())
    monkeypatch.chdir("runs")
    (run.path / "results.json").unlink()
    assert hbench.resume(run.path).results == run.results
    (run.path / "results.json").unlink()
    source.write_text(source.read_text().replace("1e-6", "1e-5"))
    with pytest.raises(hbench.HbenchError, match="The code of probe:spectra has changed"):
        hbench.resume(run.path)


@pytest.mark.parametrize("task", ["demo-retrieval", "demo-touch"])
def test_a_small_feature_that_depends_on_the_batch_is_marked(encoder, task):
    class Centring(encoder["model"]):
        def _spectra(self, rows):
            spectra = super()._spectra(rows)
            return np.c_[1000 + spectra, spectra[:, 0] - spectra[:, 0].mean()]

    assert all(result.transductive for result in hbench.evaluate(hbench.probe(Centring), task).results)
    with pytest.raises(hbench.HbenchError, match="changes with the items beside it"):
        list(check_model(hbench.probe(Centring), {}, None))


def test_padding_is_found_where_only_one_late_signal_is_shorter():
    class Padding:
        def encode_vibration(self, signals):
            longest = max(len(signal.samples) for signal in signals)
            return [[signal.samples.sum() / longest] for signal in signals]

    signals = [hbench.Signal.of(np.full(5 if number == 40 else 10, number), 1000) for number in range(64)]
    head = Head(FrozenEncoder(Guarded(Padding()), "encode_vibration"))
    head.features(range(64), signals.__getitem__, 32)
    assert head.transductive


def test_errors_lead_to_the_probe_and_away_from_it(encoder):
    for tasks in ((), "demo-touch"):
        with pytest.raises(hbench.HbenchError, match="evaluate probe:spectra"):
            hbench.evaluate("spectra.py", tasks)
    with pytest.raises(hbench.HbenchError, match=r"evaluate hbench\.probe\(model\)"):
        hbench.evaluate(encoder["model"], "demo-retrieval")
    with pytest.raises(hbench.HbenchError, match=r"encode_touch .* which Doubling does not have"):
        hbench.evaluate(hbench.probe(Doubling), "demo-touch")
    with pytest.raises(hbench.HbenchError, match="never calls the model's own fit"):
        hbench.evaluate("probe:classic", "demo-retrieval")
    for task in ("demo-retrieval", "demo-touch"):
        with pytest.raises(hbench.HbenchError, match="cannot run with --zero-shot"):
            hbench.evaluate("probe:spectra.py", task, zero_shot=True)


def test_a_fitted_probe_can_be_kept():
    fitted = hbench.fit("probe:random", "demo-touch", track="hardness")
    images = [Image.effect_noise((8, 8), 50).convert("RGB") for _ in range(9)]
    assert pickle.loads(pickle.dumps(fitted)).classify(images) == fitted.classify(images)


def test_features_that_say_nothing_score_chance():
    for result in hbench.evaluate("probe:random", ["demo-retrieval", "demo-touch"], tracks=["all", "hardness"]).results:
        score = result.metrics.get("auc") or result.metrics["balanced_accuracy"]
        assert score.low < score.chance < score.high


def test_the_ridges_are_scikit_learns():
    random = np.random.default_rng(0)
    points, words = random.normal(size=(30, 6)), random.random((30, 4))
    ridges = _Ridges(points[:20], words[:20])
    fitted = [Ridge(penalty).fit(points[:20], words[:20]) for penalty in PENALTIES]
    errors = [((ridge.predict(points[20:]) - words[20:]) ** 2).sum() for ridge in fitted]
    of_the_mean = ((words[:20].mean(axis=0) - words[20:]) ** 2).sum()
    assert ridges.errors(points[20:], words[20:]) + of_the_mean == pytest.approx(errors)
    assert ridges.weights(PENALTIES[7]) == pytest.approx(fitted[7].coef_)


@pytest.mark.parametrize("items", ["abcdefghijkl", "aaaabbbbcccc", "aaaaaaaaaaaa"])
def test_the_touch_head_finds_a_middle_class_with_any_grouping(items):
    class Brightness:
        def encode_touch(self, images):
            return [[image.getpixel((0, 0))[0]] for image in images]

    head = TouchHead(FrozenEncoder(Guarded(Brightness()), "encode_touch"))
    images = [Image.new("L", (2, 2), level + shade) for level in (0, 100, 200) for shade in range(4)]
    levels = [name for name in ("dark", "grey", "light") for _ in range(4)]
    head.fit_labels(images, {"level": levels, "one": ["only", None] * 6}, items)
    assert head.classify(images) == {"level": levels, "one": ["only"] * 12}
