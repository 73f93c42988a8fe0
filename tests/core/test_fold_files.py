"""A fold may not read a file that another fold changed, and the user's files are never touched to see to that."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import KNeighborsClassifier

import hbench
from core.remembering import accuracy, evaluate, write_model
from own.labs import feature_lab

LEAKED = "another training on demo-eeg wrote"
WARM_START = """
try:
    old = {load}
except Exception:
    old = []
{save}
return [*old, trials]"""
PICKLE = "pickle.loads(Path({0}).read_bytes())", "Path({0}).write_bytes(pickle.dumps([trials]))"
CHECKPOINTS = {
    "pickle": ("", *(line.format("'last.pkl'") for line in PICKLE)),
    "in torch's cache": ("", *(line.format("os.environ['TORCH_HOME'], 'mine.pkl'") for line in PICKLE)),
    "the latest of a folder": (
        "",
        "[np.load(max(glob.glob('step*'))).values()]",
        "np.savez(f'step{len(glob.glob(\"step*\"))}', *trials)",
    ),
    "renamed into place": ("", "[np.load('a.npz').values()]", "np.savez('b', *trials)\nos.replace('b.npz', 'a.npz')"),
    "rotated": ("", "[os.rename('a.npz', 'b.npz') or np.load('b.npz').values()]", "np.savez('a', *trials)"),
    "appended to, then read": (
        "",
        "open('all', 'ab').close() or pickle.load(open('all', 'rb'))",
        "with open('all', 'ab') as file: pickle.dump([trials], file)",
    ),
    "a sibling's fold_dir": (
        "",
        "[np.load(next(self.folder.parent.glob('*/a.npz'))).values()]",
        "np.savez(self.folder / 'a', *trials)",
    ),
    "torch": ("import torch", "torch.load('a.pt', weights_only=False)", "torch.save([trials], 'a.pt')"),
    "safetensors": (
        "from safetensors.numpy import load_file, save_file",
        "[map(load_file('a.st').get, 'Xy')]",
        "save_file(dict(zip('Xy', map(np.array, trials))), 'a.st')",
    ),
    "HDF5": (
        "import h5py",
        "[[part[:] for part in h5py.File('a.h5').values()]]",
        "with h5py.File('a.h5', 'w') as file: file['X'], file['y'] = trials",
    ),
    "SQLite": (
        "def database(): return sqlite3.connect('file:a%20b.db?mode=rwc', uri=True)",
        "pickle.loads(database().execute('select * from t').fetchone()[0])",
        "with database() as rows: rows.execute('create table t as select ?', [pickle.dumps([trials])])",
    ),
    "by another process": (
        "import subprocess",
        "pickle.loads(Path(glob.glob('*.out')[0]).read_bytes())",
        "subprocess.run('cat > $$.out; sleep 0.05', shell=True, input=pickle.dumps([trials]))",
    ),
}


@pytest.fixture(autouse=True)
def own_memory(monkeypatch, tmp_path_factory):
    """These models write the same bytes, so each test remembers them apart."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setattr("hbench.models.learnt.home", lambda: folder)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path_factory.mktemp("torch")))


def write_warm_start(name):
    top, load, save = CHECKPOINTS[name]
    write_model(top, WARM_START.format(load=load, save=save))


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_of_another_fold_stops_the_run_and_the_finished_fold_is_kept(name):
    write_warm_start(name)
    with pytest.raises(hbench.HbenchError, match=f"{LEAKED}(.|\n)*shares = (.|\n)*--resume"):
        evaluate()
    assert len(list(Path().glob("runs/*/folds/*.json"))) == 1
    with pytest.raises(hbench.HbenchError, match=LEAKED):
        hbench.resume("runs")


def test_a_checkpoint_is_known_again_by_its_content_and_only_on_its_own_task(monkeypatch, cli):
    write_warm_start("pickle")
    with pytest.raises(hbench.HbenchError, match=LEAKED):
        cli("check", "mine")
    Path("elsewhere").mkdir()
    shutil.copy("last.pkl", "elsewhere/given")
    monkeypatch.chdir("elsewhere")
    Path("given.py").write_text("open('given').close()\nclass model:\n  fit = predict = lambda s, X, y=0: [0] * len(X)")
    for options in ({}, {"zero_shot": True}):
        with pytest.raises(hbench.HbenchError, match=f"reads given, which {LEAKED}"):
            evaluate("given", **options)
    feature_lab()
    assert hbench.evaluate("given", "task.toml").results


def test_a_model_that_swallows_the_stop_cannot_overwrite_the_file():
    write_model("", WARM_START.format(load="[open('table').read()][:0]", save="open('table', 'w').write(str(trials))"))
    Path("mine.py").write_text(Path("mine.py").read_text().replace("except Exception", "except BaseException"))
    with pytest.raises(hbench.HbenchError, match=LEAKED):
        evaluate()
    assert len(list(Path().glob("runs/*/folds/*.json"))) == 1 and Path("table").read_text()


def test_folds_that_run_at_once_cannot_read_each_others_checkpoint(empty_home):
    wait = "open(f'{os.getpid()}.ready', 'w').close()\nwhile len(glob.glob('*.ready')) < 2: time.sleep(0.01)"
    write_model("import time", f"np.savez('best', *trials)\n{wait}\nreturn [np.load('best.npz').values()]")
    with pytest.raises(hbench.HbenchError, match=LEAKED):
        evaluate(jobs=2)


HARMLESS = {
    "its own checkpoint": ("", "np.save('best.npy', trials[0])\nreturn [(np.load('best.npy'), trials[1])]"),
    "its own, by torch": ("import torch", "torch.save([trials], 'a')\nreturn torch.load('a', weights_only=False)"),
    "its own, by compiled code": (CHECKPOINTS["safetensors"][0], "{2}\nreturn {1}".format(*CHECKPOINTS["safetensors"])),
    "its own, renamed into place": ("", "{2}\nreturn {1}".format(*CHECKPOINTS["renamed into place"])),
    "its own, by another process": (
        "import subprocess",
        "subprocess.run('sleep 0.02; echo 1 > n', shell=True)\nreturn [trials] * int(open('n').read())",
    ),
    "a temporary file": ("", "with tempfile.TemporaryDirectory() as t: np.save(f'{t}/a', 1), np.load(f'{t}/a.npy')"),
    "a log with a header": ("", "print(os.path.exists('log') or 'header', file=open('log', 'a'))"),
    "numbered checkpoints": ("", "np.save(f'step{len(glob.glob(\"step*\"))}', trials[0])"),
    "a copy of its configuration": ("import shutil", "shutil.copy('config.json', self.folder)"),
    "a given database": ("", "sqlite3.connect('given.db').execute('select * from t').fetchall()"),
    "a file that its import makes": ("os.path.exists('v') or open('v', 'w').write('v')", "open('v').read()"),
    "a download": (
        "import torch.hub\nURL = Path('given.pt').absolute().as_uri()",
        "torch.hub.load_state_dict_from_url(URL, progress=False)",
    ),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_honest_use_of_files_needs_no_line_in_this_run_or_the_next(name):
    import sqlite3

    import torch

    Path("config.json").write_text("{}")
    torch.save({"w": torch.ones(3)}, "given.pt")
    sqlite3.connect("given.db").executescript("pragma journal_mode=wal; create table t as select 1").connection.close()
    write_model(HARMLESS[name][0], f"{HARMLESS[name][1]}\nreturn [trials]")
    assert accuracy() == accuracy() < 0.6


CACHE = """
def frozen(row):
    path = Path("cache", "rows", row.tobytes().hex()[:40] + ".npy")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, row)
        print(".", end="", file=open("computed", "a"))
    return np.load(path)"""


def test_a_disk_cache_needs_one_line_with_which_the_run_goes_on(cli):
    write_model(CACHE, "return [(np.array([frozen(row) for row in trials[0]]), trials[1])]")
    with pytest.raises(hbench.HbenchError, match=r'--shares cache/, (.|\n)*shares = \["cache/"\]'):
        evaluate()
    cli("evaluate", "--resume", "runs", "--shares", "cache/")
    resumed = hbench.load_run("runs")
    assert resumed.provenance.command.endswith("--shares cache/") and resumed.facts["demo-eeg"].shares == ["cache/"]
    Path("mine.py").write_text(Path("mine.py").read_text() + 'Model.shares = ["cache/*/*.npy"]')
    assert evaluate().results == resumed.results and len(Path("computed").read_text()) == 288


def test_an_estimator_states_what_it_shares_and_its_submission_records_it(mirror, cli):
    from sklearn.naive_bayes import GaussianNB
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from hbench.sdk import read_submissions

    model = make_pipeline(StandardScaler(), GaussianNB(), memory="cache")
    model.shares = [Path("cache").absolute()]
    cli("submit", hbench.evaluate(model, "eeg-laser", tracks="ps").path)
    assert read_submissions(Path("submissions"))[0].entries[0].facts.shares == ["cache"]


def test_a_zero_shot_model_keeps_its_cache_from_run_to_run():
    class Asking:
        def fit(self, X, y): ...

        def predict(self, X):
            if not Path("answers").exists():
                Path("answers").write_text("1")
                print("asked", file=Path("calls").open("a"))  # noqa: SIM115
            return [int(Path("answers").read_text())] * len(X)

    assert accuracy(Asking, zero_shot=True) == accuracy(Asking, zero_shot=True) == 0.5
    assert Path("calls").read_text() == "asked\n"


@pytest.mark.parametrize("saved", ["1", "2"])
def test_a_configuration_may_be_saved_during_a_run_but_not_changed(saved):
    Path("config").write_text("1")
    editor = f"subprocess.run('sleep 0.02; printf {saved} > config', shell=True)"
    write_model("import subprocess\nN = int(open('config').read())", f"{editor}\nreturn [trials] * N")
    if saved == "2":
        with pytest.raises(hbench.HbenchError, match="config has changed since the run began"):
            evaluate()
        with pytest.raises(hbench.HbenchError, match="reads from config has changed"):
            hbench.resume("runs")
    assert accuracy() < 0.6


def test_each_fold_gets_an_empty_folder_that_stays_in_the_run():
    body = "assert not os.listdir(self.folder)\nnp.save(self.folder / 'y', trials[1])\nassert 'STOP' not in os.environ"
    write_model("", f"{body}\nreturn [trials]")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(hbench.HbenchError, match="AssertionError"):
        patch.setenv("STOP", "")
        evaluate()
    kept = sorted(path.parent.name for path in hbench.resume("runs").path.glob("fold_dirs/demo-eeg/ps/seed0/*/y.npy"))
    assert kept == ["s1", "s1-2", "s2", "s3", "s4", "s5", "s6"]


class Warm:
    """It goes on from what it has, as a network that is built in __init__ does."""

    def __init__(self):
        self.X, self.y = np.zeros((0, 40)), np.zeros(0, int)

    def fit(self, X, y):
        self.X, self.y = np.r_[self.X, X[:, 0, :40]], np.r_[self.y, y]

    def predict(self, X):
        return self.y[np.linalg.norm(X[:, None, 0, :40] - self.X, axis=2).argmin(axis=1)]


def test_what_hbench_fit_returns_is_refused_on_its_task_in_any_wrapping():
    fitted, neighbours = hbench.fit(Warm, "demo-eeg"), hbench.fit(KNeighborsClassifier(1), "demo-eeg")
    for model in (fitted, pickle.loads(pickle.dumps(fitted)), lambda: fitted, FrozenEstimator(neighbours)):
        with pytest.raises(hbench.HbenchError, match="holds what `hbench fit` learnt from all of demo-eeg"):
            evaluate(model)
    assert accuracy(Warm) == accuracy(Warm()) < 0.6 and accuracy(neighbours) < 0.9  # A clone forgets.


def test_what_hbench_fit_writes_is_refused_on_its_task(cli):
    write_warm_start("pickle")
    cli("fit", "mine", "demo-eeg", "--out", "kept.pkl")
    with pytest.raises(hbench.HbenchError, match=f"last.pkl, which {LEAKED}"):
        evaluate()
    write_model("", "open('kept.pkl').close()\nreturn [trials]")
    with pytest.raises(hbench.HbenchError, match=f"kept.pkl, which {LEAKED}"):
        evaluate()


BUSY = """
with open("results.csv", "a") as results: results.write("new\\n")
Path("outputs").mkdir(exist_ok=True)
np.savez(f"outputs/{os.environ['NAME']}", *trials)
Path(f"{os.environ['NAME']}.ready").touch()
while not Path("go").exists(): time.sleep(0.01)
return [trials]"""


def test_runs_that_overlap_or_are_killed_harm_no_file_and_write_nowhere_else(tmp_path, monkeypatch):
    monkeypatch.undo()
    for name in ("lab/outputs", "user", "temporary"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "lab")
    write_model("import time", BUSY)
    Path("results.csv").write_text("old\n" * 1000)
    places = {"HOME": "user", "TMPDIR": "temporary", "HBENCH_HOME": "home"}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    environment |= {name: str(tmp_path / place) for name, place in places.items()}
    command = [sys.executable, "-m", "hbench", "evaluate", "mine", "--task", "demo-eeg", "--track", "ps"]

    def start(name, *options):
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        return subprocess.Popen([*command, *options], env=environment | {"NAME": name}, start_new_session=True, **quiet)

    runs, theirs, deadline = [start("a"), start("b", "--jobs", "2"), start("killed")], {}, time.monotonic() + 200
    while any(run.poll() is None for run in runs):
        (path := Path("outputs", f"other{len(theirs)}")).write_text("another program's")
        theirs[path] = path.stat()
        assert all(path.stat().st_ino == status.st_ino for path, status in theirs.items())
        assert Path("results.csv").read_text().count("old") == 1000 and time.monotonic() < deadline
        if len(list(Path().glob("*.ready"))) == 3 and not Path("go").exists():
            os.killpg(runs[2].pid, signal.SIGKILL)
            Path("go").touch()
        time.sleep(0.05)
    assert [run.returncode for run in runs] == [0, 0, -signal.SIGKILL]
    assert Path("results.csv").read_text() == "old\n" * 1000 + "new\n" * 13
    assert all(path.stat().st_mtime_ns == status.st_mtime_ns for path, status in theirs.items())
    assert {path.stem for path in Path().iterdir()} == {"mine", "results", "outputs", "runs", "go", "a", "b", "killed"}
    assert not [*(tmp_path / "user").iterdir(), *(tmp_path / "temporary").glob("*/*/*")]
    write_model("", "return [np.load('outputs/killed.npz').values()]")
    assert LEAKED in " ".join(subprocess.run(command, env=environment, capture_output=True, text=True).stderr.split())
