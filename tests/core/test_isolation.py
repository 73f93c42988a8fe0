"""Nothing that a model learnt in one fold reaches another, and what is merely shared still works."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pytest

import hbench

# The nearest neighbour among all that `remembered` returns. With other folds' trials, it knows every answer.
NEAREST = """
import functools, os, pickle
from pathlib import Path
import numpy as np

{shared}

class Model:
    seen = []

    def fit(self, X, y):
        self.X, self.y = (np.concatenate(parts) for parts in zip(*self.remembered((X[:, 0, :40].copy(), y))))

    def remembered(self, trials, history=[]):
{body}

    def predict(self, X):
        return self.y[np.linalg.norm(X[:, None, 0, :40] - self.X, axis=2).argmin(axis=1)]

model = Model
"""
CHECKPOINT = """
if not os.path.exists({path}):
    Path({path}).parent.mkdir(exist_ok=True)
    Path({path}).write_bytes(pickle.dumps([trials]))
return pickle.loads(Path({path}).read_bytes())"""
LEAKS = {
    "Model.seen": ("", "self.seen.append(trials)\nreturn self.seen"),
    "FIRST": ("FIRST = None", "global FIRST\nFIRST = FIRST or [trials]\nreturn FIRST"),
    "a default argument": ("", "history.append(trials)\nreturn history"),
    "load": ("@functools.cache\ndef load(): return []", "load().append(trials)\nreturn load()"),
    "kept": ("def make(kept): return lambda new: kept.append(new) or kept\nkeep = make([])", "return keep(trials)"),
    "lab_store.ALL": ("", "import lab_store\nlab_store.ALL.append(trials)\nreturn lab_store.ALL"),
    "the file out/last.pkl": ("", CHECKPOINT.format(path="'out/last.pkl'")),
}


def write_model(shared, body):
    indented = "\n".join(f"        {line}" for line in body.strip().splitlines())
    Path("mine.py").write_text(NEAREST.format(shared=shared, body=indented))
    Path("lab_store.py").write_text("ALL = []")


def evaluate(model="mine", **options):
    return hbench.evaluate(model, "demo-eeg", tracks="ps", **options)


def predictions(model="mine", **options):
    return evaluate(model, **options).predictions("demo-eeg")


@pytest.mark.parametrize("place", LEAKS)
def test_what_one_fold_leaves_for_another_is_refused_by_name_and_again_the_next_time(place):
    write_model(*LEAKS[place])
    for _ in range(2 if "file" in place or "." in place else 1):
        with pytest.raises(hbench.HbenchError, match=f"reaches another.*{place}"):
            evaluate()
    assert not list(Path().glob("runs/*")) and not list(Path().rglob(".aside-*"))


@pytest.mark.parametrize("place", ["Model.seen", "the file out/last.pkl"])
def test_workers_and_check_find_it_too(place, cli):
    write_model(*LEAKS[place])
    for attempt in (lambda: evaluate(jobs=2), lambda: cli("check", "mine")):
        with pytest.raises(hbench.HbenchError, match=r"reaches another|at once write and read"):
            attempt()


def test_a_checkpoint_that_compiled_code_writes_and_reads_is_found():
    body = """
import h5py
try:
    with h5py.File("state.h5") as file:
        return [(file["X"][:], file["y"][:])]
except OSError:
    with h5py.File("state.h5", "w") as file:
        file["X"], file["y"] = trials
    return [trials]"""
    write_model("", body)
    with pytest.raises(hbench.HbenchError, match=r"reaches another.*state\.h5"):
        evaluate()


def test_folds_from_before_an_interruption_are_checked_as_the_run_ends(monkeypatch):
    write_model("", "self.seen.append(trials)\nassert len(self.seen) < int(os.environ['STOP'])\nreturn self.seen")
    monkeypatch.setenv("STOP", "6")
    with pytest.raises(hbench.HbenchError, match="AssertionError"):
        evaluate()
    with pytest.raises(hbench.HbenchError, match="reaches another"):
        hbench.resume("runs")


def test_a_live_class_is_refused_and_so_is_what_it_then_holds():
    write_model(*LEAKS["FIRST"])
    exec(Path("mine.py").read_text(), notebook := {"__name__": "__main__"})
    with pytest.raises(hbench.HbenchError, match=r"reaches another.*FIRST"):
        evaluate(notebook["Model"])
    with pytest.raises(hbench.HbenchError, match="FIRST still holds"):
        evaluate(notebook["Model"])


HARMLESS = {
    "a count of the fits": ("FITS = []", "FITS.append(1)\nreturn [trials]"),
    "a checkpoint of its own fold": ("", "np.save('best.npy', trials[0])\nreturn [(np.load('best.npy'), trials[1])]"),
    "a log": ("", "print('fit', file=open('log.txt', 'a'))\nreturn [trials]"),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_changes_no_answer_is_allowed(name, capfd):
    write_model("", "return [trials]")
    expected = predictions()
    write_model(*HARMLESS[name])
    assert predictions().equals(expected)
    assert ("alone" in capfd.readouterr().err) == (name == "a count of the fits")


def test_a_disk_cache_of_frozen_features_is_checked_once_and_then_used(capfd):
    features = """
def frozen(row):
    path = Path("cache", row.tobytes().hex()[:40] + ".npy")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        np.save(path, row)
        print(".", end="", file=open("computed", "a"))
    return np.load(path)"""
    write_model(features, "return [(np.array([frozen(row) for row in trials[0]]), trials[1])]")
    first, computed = predictions(), Path("computed").read_text()
    assert "alone" in capfd.readouterr().err and len(list(Path("cache").iterdir())) == 288
    assert predictions().equals(first) and Path("computed").read_text() == computed
    assert "alone" not in capfd.readouterr().err


def test_a_folder_that_holds_temporary_files_is_never_moved_for_the_check(capfd):
    Path("lab").mkdir()
    Path("lab/thesis.txt").write_text("mine")
    body = """
import tempfile
assert Path("lab/thesis.txt").exists()
tempfile.TemporaryFile(dir="lab").close()
tempfile.NamedTemporaryFile(dir="lab").close()
if not Path("lab/constant").exists():
    Path("lab/constant").write_text("1")
return [trials] * int(Path("lab/constant").read_text())"""
    write_model("", body)
    evaluate()
    assert "alone" in capfd.readouterr().err


LOADS = []


@lru_cache
def backbone():
    """As a real one does, it draws its initial weights before it reads the trained ones."""
    LOADS.append(np.random.rand(99))
    return np.eye(256)[:, 30:60]


class OnBackbone:
    def fit(self, X, y):
        self.head = backbone() @ np.random.normal(size=30)

    def predict(self, X):
        return X[:, 2] @ self.head > 0


def test_a_frozen_backbone_is_loaded_once_for_a_live_class():
    assert evaluate(OnBackbone).results[0].units == 6 and len(LOADS) == 1


def test_a_generator_at_the_top_of_a_module_starts_anew_for_each_fold_and_track():
    write_model("random = np.random.default_rng(0)", "return [(trials[0], random.permutation(trials[1]))]")
    alone, both = (hbench.evaluate("mine", "demo-eeg", tracks=tracks) for tracks in (["sr"], ["ps", "sr"]))
    assert alone.result("demo-eeg", "sr") == both.result("demo-eeg", "sr")


def test_a_model_that_shares_state_and_never_repeats_itself_runs_each_fold_alone(capfd):
    body = "self.seen.append(trials)\nreturn [(X + noise(0, X.std(), X.shape), y) for X, y in self.seen]"
    write_model("def noise(*shape): return np.random.default_rng().normal(*shape)", body)
    assert evaluate().results[0].metrics["accuracy"].value < 0.65
    assert "process of its own" in capfd.readouterr().err


def test_our_trainer_does_not_train_a_shared_backbone_in_place():
    import torch

    shared = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(8 * 256, 4))
    before = shared[1].weight.clone()
    evaluate(lambda n_outputs: torch.nn.Sequential(shared, torch.nn.Linear(4, n_outputs)), settings={"epochs": 1})
    assert torch.equal(shared[1].weight, before)
