"""Each fold that learns loads the model afresh, so nothing in memory comes from another fold."""

import logging
import os
import pickle
import sys
import threading
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from distributed import LocalCluster

import hbench
from core.remembering import accuracy, evaluate, write_model

LEAKS = {
    "a class attribute": ("", "self.seen.append(trials)\nreturn self.seen"),
    "a global": ("FIRST = None", "global FIRST\nFIRST = FIRST or [trials]\nreturn FIRST"),
    "a default argument": ("", "history.append(trials)\nreturn history"),
    "a cached function": ("@functools.cache\ndef load(): return []", "load().append(trials)\nreturn load()"),
    "a closure": (
        "def make(kept): return lambda new: kept.append(new) or kept\nkeep = make([])",
        "return keep(trials)",
    ),
    "a module beside it": ("import lab_store", "lab_store.keep(trials)\nreturn lab_store.ALL"),
    "a module that fit imports": ("", "import lab_store\nlab_store.keep(trials)\nreturn lab_store.ALL"),
    "a folder without __init__": ("from lab_code import store", "store.keep(trials)\nreturn store.ALL"),
    "a module elsewhere": (
        "import sys\nsys.path.append('far')\nimport lab_far",
        "lab_far.keep(trials)\nreturn lab_far.ALL",
    ),
    "a variable": ("", "return pickle.loads(bytes.fromhex(os.environ.setdefault('X', pickle.dumps([trials]).hex())))"),
}
STORE = "ALL = []\ndef keep(new):\n    global ALL\n    ALL = [*ALL, new]"


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("honest"))
        patch.setattr(sys, "path", list(sys.path))
        write_model("", "return [trials]")
        score = accuracy()
    assert score < 0.6
    return score


@pytest.fixture(autouse=True)
def stores():
    for name in ("lab_store.py", "lab_code/store.py", "far/lab_far.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(STORE)
    yield
    for name in [name for name in sys.modules if name.startswith("lab_")]:
        del sys.modules[name]


@pytest.fixture
def notebook(monkeypatch):
    """Runs the model's file as the cells of a notebook."""

    def run():
        monkeypatch.setitem(sys.modules, "__main__", cells := ModuleType("__main__"))
        sys.path.insert(0, str(Path.cwd()))
        exec(Path("mine.py").read_text(), vars(cells))
        return cells

    return run


@pytest.mark.parametrize("leak", LEAKS)
def test_what_a_fold_leaves_in_memory_reaches_no_other(leak, honest, notebook):
    write_model(*LEAKS[leak])
    assert accuracy() == honest and "X" not in os.environ
    assert not list(Path().rglob("__pycache__"))
    cells = notebook()
    assert accuracy(cells.Model) == accuracy(cells.Model(None)) == honest
    assert cells.Model.seen == [] and cells.Model.fit.__globals__ is vars(cells)


def test_it_holds_in_workers_and_on_a_cluster(honest, notebook):
    write_model(
        "import lab_store", "lab_store.keep(trials)\nself.seen.append(trials)\nreturn self.seen + lab_store.ALL"
    )
    assert accuracy(jobs=2) == honest
    with LocalCluster(1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        assert accuracy(cluster=cluster.scheduler_address) == honest
        assert accuracy(notebook().Model, cluster=cluster.scheduler_address) == honest


def test_an_installed_package_that_defines_the_model_runs_again(honest, monkeypatch):
    write_model(*LEAKS["a class attribute"])
    Path("site-packages").mkdir()
    Path("mine.py").rename("site-packages/lab_installed.py")
    monkeypatch.syspath_prepend("site-packages")
    from hbench.models import own_code

    monkeypatch.setattr(own_code, "LIBRARY_FOLDERS", (*own_code.LIBRARY_FOLDERS, str(Path.cwd() / "site-packages")))
    assert accuracy("lab_installed:Model") == honest and not own_code.is_own("lab_installed")


def test_a_live_setting_is_copied_for_each_fold():
    class Counter:
        fits = 0

    class Counting:
        def __init__(self, counter):
            self.counter = counter

        def fit(self, X, y):
            self.counter.fits += 1

        def predict(self, X):
            return np.full(len(X), self.counter.fits)

    assert set(evaluate(Counting, settings={"counter": Counter()}).predictions("demo-eeg")["prediction"]) == {"strong"}


def test_a_shared_module_runs_once_and_the_run_records_it(capfd):
    Path("lab_store.py").write_text("print('loading the backbone')")
    write_model("import lab_store", "return [trials]")
    run = evaluate(shares="lab_store")
    assert capfd.readouterr().out.count("loading") == 1
    assert run.facts["demo-eeg"].shares == ["lab_store"] and run.provenance.command.endswith("--shares lab_store")
    assert "share lab_store" in repr(run)
    assert evaluate(reuse=True).path != run.path


def test_a_zero_shot_model_is_loaded_once(capfd):
    Path("mine.py").write_text("print('loading')\nclass model:\n  fit = predict = lambda self, X: [0] * len(X)")
    evaluate(zero_shot=True)
    assert capfd.readouterr().out.count("loading") == 1


def test_a_module_that_can_run_only_once_is_named_with_the_line_to_add(honest, monkeypatch):
    monkeypatch.setattr(np, "is_registered", [], raising=False)
    Path("lab_store.py").write_text("import numpy\nassert not numpy.is_registered\nnumpy.is_registered.append(1)")
    write_model("import lab_store", "return [trials]")
    with pytest.raises(hbench.HbenchError, match=r'AssertionError(.|\n)*shares = \["lab_store"\]'):
        evaluate()
    np.is_registered.clear()  # As in a new process.
    Path("mine.py").write_text(Path("mine.py").read_text() + 'Model.shares = ["lab_store"]')
    assert accuracy() == accuracy() == honest


def test_a_notebooks_model_may_log_lock_and_pickle_itself_and_keeps_the_notebooks_values(honest, notebook):
    top = "import lab_store, threading\nLOG, LOCK = open('log', 'w', 1), threading.Lock()"
    body = "with LOCK: print(lab_store.ALL, file=LOG)\nassert type(pickle.loads(pickle.dumps(self))) is Model"
    write_model(top, f"{body}\nreturn [trials]")
    cells = notebook()
    cells.lab_store.ALL = "set in a cell"
    assert accuracy(cells.Model) == honest and Path("log").read_text() == "set in a cell\n" * 6
    assert sys.modules["lab_store"] is cells.lab_store and pickle.loads(pickle.dumps(cells.Model)) is cells.Model
    cells.LOG.close()


def test_a_live_model_that_cannot_be_copied_is_told_what_to_do(honest, notebook):
    write_model("DATABASE = sqlite3.connect(':memory:')", "DATABASE.execute('select 1')\nreturn [trials]")
    cells = notebook()
    with pytest.raises(hbench.HbenchError, match=r'cannot be pickled(.|\n)*shares = \["__main__"\]'):
        evaluate(cells.Model)
    assert accuracy(cells.Model, shares=["__main__"]) == honest


@pytest.mark.parametrize(
    ("top", "draw"),
    [
        ("random = np.random.default_rng(0)", "random.permutation(240)"),
        ("import torch\ng = torch.Generator().manual_seed(0)", "torch.randperm(240, generator=g).numpy()"),
        ("import itertools\nfold = itertools.count()", "np.random.default_rng(42 + next(fold)).permutation(240)"),
    ],
)
def test_a_generator_at_the_top_of_a_module_starts_anew_for_each_fold_and_track(top, draw):
    write_model(top, f"return [(trials[0], trials[1][{draw}])]")
    alone, both = (hbench.evaluate("mine", "demo-eeg", tracks=tracks) for tracks in (["sr"], ["ps", "sr"]))
    assert alone.result("demo-eeg", "sr") == both.result("demo-eeg", "sr")


def test_seeds_reach_a_global_generator_that_a_notebook_imported_by_name(notebook):
    write_model("from numpy.random import permutation", "return [(trials[0], permutation(trials[1]))]")
    assert not evaluate(notebook().Model, seeds=2).results[0].seeds_alike


def test_files_that_are_edited_during_a_run_change_no_fold(honest):
    body = "for name in ('mine.py', 'lab_store.py'): Path(name).write_text('1 / 0')\nreturn [trials]"
    write_model("import lab_store\nassert Path(__file__).with_name('far').exists()", body)
    assert accuracy() == honest


def test_a_log_handler_is_not_added_again_and_a_change_of_folder_is_undone():
    top = "import logging\nlog = logging.getLogger('lab')\nlog.addHandler(logging.FileHandler('log'))"
    write_model(top, "log.error('fit')\nos.chdir('far')\nreturn [trials]")
    assert evaluate().path.exists() and Path("log").read_text() == "fit\n" * 6
    logging.getLogger("lab").handlers.pop().close()


def test_what_a_finished_folds_module_holds_is_freed(monkeypatch):
    monkeypatch.setattr("hbench.models.reloading.COLLECTING_SHARE", 1e9)
    monkeypatch.setattr(threading, "networks", [], raising=False)
    top = "import threading, weakref\nNETWORK = np.zeros(9)\nthreading.networks.append(weakref.ref(NETWORK))"
    write_model(top, "assert sum(one() is not None for one in threading.networks) == 1\nreturn [trials]")
    evaluate()
    assert len(threading.networks) == 7


def test_our_trainer_does_not_train_a_shared_backbone_in_place():
    import torch

    shared = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(8 * 256, 4))
    before = shared[1].weight.clone()
    evaluate(lambda n_outputs: torch.nn.Sequential(shared, torch.nn.Linear(4, n_outputs)), settings={"epochs": 1})
    assert torch.equal(shared[1].weight, before)
