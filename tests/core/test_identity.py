"""A run is one model: the same settings by value, the same files, and seeds that nobody picks."""

import random
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st
from msgspec import json
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeClassifier

import hbench
from hbench.models.seeding import seed_estimators
from hbench.models.settings import Settings
from hbench.runs.evaluation import has_finished
from hbench.runs.naming import setting_texts

MODEL = """
import glob, os
from pathlib import Path
import numpy as np
from safetensors.numpy import load_file

class model:
    def __init__(self, weights=None):
        self.answer = int({answer})

    def fit(self, X, y, groups):
        assert "STOP" not in os.environ or 3 in groups

    def predict(self, X):
        return np.full(len(X), {predicted})
"""
READS = {
    "at the start": ("np.load('w/w.npy')", "self.answer", None),
    "in a fold": ("0", "np.load(Path(__file__).parent / 'w' / 'w.npy')", None),
    "by compiled code": ("load_file('w/w.safetensors')['w'][0]", "self.answer", None),
    "from a folder in the settings": (
        "load_file(weights / ('w.safe' + str('tensors')))['w'][0]",
        "self.answer",
        Path("w"),
    ),
    "as the latest of a folder": ("np.load(max(glob.glob('w/epoch*')))", "self.answer", None),
    "from an array": ("weights[1000]", "self.answer", "array"),
}


def weigh(answer):
    from safetensors.numpy import save_file

    Path("w").mkdir(exist_ok=True)
    for name in ("w", f"epoch{answer}"):
        np.save(f"w/{name}.npy", answer)
    save_file({"w": np.full(9, answer)}, "w/w.safetensors")


def evaluate(way, answer=0, **options):
    weights = np.eye(1, 2000, 1000)[0] * answer if isinstance(READS[way][2], str) else READS[way][2]
    return hbench.evaluate("mine", "demo-eeg", tracks="ps", settings={"weights": weights}, **options)


@pytest.fixture(params=READS)
def way(request):
    Path("mine.py").write_text(MODEL.format(answer=READS[request.param][0], predicted=READS[request.param][1]))
    weigh(0)
    return request.param


def test_a_run_is_reused_until_what_the_model_reads_changes(way):
    first = evaluate(way, reuse=True)
    Path("notes.txt").write_text("Other files do not count.")
    assert evaluate(way, reuse=True).path == first.path
    assert has_finished(
        "mine",
        "demo-eeg",
        ["ps"],
        Settings.load(first.plan.settings, first.path / "settings").values(),
        None,
        Path("runs"),
    )
    weigh(1)
    assert set(evaluate(way, 1, reuse=True).predictions("demo-eeg")["prediction"]).isdisjoint(
        first.predictions("demo-eeg")["prediction"]
    )


def test_a_run_resumes_only_with_what_it_began_with(way, monkeypatch):
    whole = evaluate(way, out="whole")
    with monkeypatch.context() as patch, pytest.raises(hbench.HbenchError, match="AssertionError"):
        patch.setenv("STOP", "")
        evaluate(way)
    if way != "from an array":
        weigh(1)
        with pytest.raises(hbench.HbenchError, match=r"What mine reads from .*w.* has changed"):
            hbench.resume("runs")
        Path("w/epoch1.npy").unlink()
        weigh(0)
    assert hbench.resume("runs").results == whole.results


SCALARS = st.one_of(st.none(), st.booleans(), st.integers(-(2**40), 2**40), st.floats(allow_nan=False), st.text("a$/"))
VALUES = st.recursive(
    SCALARS | st.builds(Path, st.text("ab")) | st.sets(st.integers(0, 9)),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.integers(0, 3) | st.text("$path"), inner),
    max_leaves=6,
)


@given(VALUES)
def test_a_stored_setting_comes_back_as_the_same_value(value):
    stored = json.decode(json.encode(Settings({"x": value}).stored))
    again = Settings.load(stored, Path("none")).values()["x"]
    assert again == value and type(again) is type(value)


def test_numpys_scalars_are_plain_values_and_an_object_is_never_taken_for_another():
    assert (
        json.encode(Settings({"a": np.False_, "b": np.int8(3), "c": np.str_("x")}).stored)
        == b'{"a":false,"b":3,"c":"x"}'
    )
    Path("mine.py").write_text(MODEL.format(answer="weights()", predicted="self.answer"))
    runs = [hbench.evaluate("mine", "demo-eeg", settings={"weights": f}, reuse=True) for f in (lambda: 0, lambda: 1)]
    assert runs[0].path != runs[1].path


class Holder:
    def __init__(self):
        self.tree = ExtraTreeClassifier(max_depth=1, random_state=7)

    def fit(self, X, y):
        self.tree.fit(X[:, 2], y)

    def predict(self, X):
        return self.tree.predict(X[:, 2])


@pytest.mark.parametrize(
    "model", [Holder, Holder(), Holder().tree, make_pipeline(Holder().tree), lambda: Holder().tree]
)
def test_seeds_reach_every_random_state(model):
    run = hbench.evaluate(model, "demo-eeg", tracks="ps", seeds=3)
    assert len({tuple(rows["prediction"]) for rows in run.predictions("demo-eeg").partition_by("seed")}) == 3


def test_seeds_that_change_nothing_are_not_called_a_mean():
    assert "3 seeds, which all gave the same" in repr(hbench.evaluate("majority", "demo-eeg", seeds=3))


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (["random_state=3"], "never picked"),
        (["tree__random_state=3"], "never picked"),
        (['options={"seed": 3}'], "never picked"),
        (["max_depth=1", "max_depth=2"], "max_depth twice"),
    ],
)
def test_a_picked_seed_and_a_repeated_key_are_refused(cli, pairs, message):
    with pytest.raises(hbench.HbenchError, match=message):
        cli("evaluate", "sklearn.tree:ExtraTreeClassifier", *(word for pair in pairs for word in ("--set", pair)))


def test_the_callers_generators_go_on_as_if_hbench_had_not_run():
    def draws(between):
        random.seed(5)
        np.random.seed(5)
        between()
        return random.random(), np.random.rand()

    assert draws(lambda: hbench.evaluate("random", "demo-eeg")) == draws(lambda: None)


def test_a_torch_that_is_imported_after_a_run_is_not_seeded():
    code = "import hbench; hbench.evaluate('random', 'demo-eeg'); import torch; print(torch.initial_seed())"
    assert int(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout) != 0


class Dropping:
    """Its outputs are real, with noise on top."""

    def fit(self, *data):
        pass

    def predict(self, X):
        return X[:, 2, 45] * (np.random.rand(len(X)) > 0.3) > 1

    def encode_text(self, texts):
        return np.array([[len(text)] * 64 for text in texts]) * (np.random.rand(len(texts), 64) > 0.1)

    def encode_vibration(self, items):
        return np.ones((len(items), 64))

    encode_touch = encode_vibration


@pytest.mark.parametrize("task", ["demo-eeg", "demo-retrieval", "demo-touch"])
def test_dropout_that_is_left_on_is_refused(task):
    with pytest.raises(hbench.HbenchError, match=r"draws random numbers.*\.eval\(\)"):
        hbench.evaluate(Dropping, task)


def test_zero_shot_never_calls_fit_and_says_so(capfd):
    class Frozen:
        def fit(self, X, y):
            raise AssertionError

        def predict(self, X):
            return X[:, 2, 45] > 1

    assert hbench.evaluate(Frozen, "demo-eeg", zero_shot=True).results[0].mode == "zero-shot"
    assert "fit is skipped on demo-eeg" in capfd.readouterr().err
    with pytest.raises(hbench.HbenchError, match="would have to call fit"):
        hbench.evaluate(Frozen, "demo-eeg", zero_shot=True, tracks="sr-calibrated")


def test_check_runs_a_model_that_needs_features(cli):
    Path("mine.py").write_text(MODEL.format(answer=0, predicted="X[:, 17] > 0") + "    needs = 'features'\n")
    assert "eeg: ok" in cli("check", "mine")
    Path("mine.py").write_text(MODEL.format(answer=0, predicted="X[:, 17] > 0"))
    assert "needs = 'features'" in cli("check", "mine")
    Path("mine.py").write_text(MODEL.format(answer=0, predicted="7") + "    needs = 'features'\n")
    with pytest.raises(hbench.HbenchError, match="predict returned 7"):
        cli("check", "mine")


@given(st.lists(st.none() | st.integers(0, 3), min_size=1, max_size=8), st.integers(0, 9))
def test_members_of_an_ensemble_that_differed_still_differ(states, seed):
    def seeded(seed):
        trees = [ExtraTreeClassifier(random_state=state) for state in states]
        holder = Holder()
        holder.tree, holder.others = trees[0], VotingClassifier([(f"t{n}", tree) for n, tree in enumerate(trees[1:])])
        seed_estimators(holder, seed)
        return [tree.random_state for tree in trees]

    new = seeded(seed)
    assert new == seeded(seed) and new[0] == seed and set(new).isdisjoint(seeded(seed + 1))
    for one, other in combinations(range(len(states)), 2):
        assert (new[one] == new[other]) == (states[one] == states[other] is not None)


def test_a_setting_is_named_as_it_was_written():
    settings = Settings({"class_weight": {0: 1, (1, 2): Path("a")}, "more": {"band": (1, np.inf)}})
    assert setting_texts(settings.stored) == {"class_weight": '{0: 1, [1, 2]: "a"}', "more.band": "[1, inf]"}
