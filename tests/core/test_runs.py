import json
import subprocess
import sys
from pathlib import Path

import pytest

import hbench

GUESSER = """
import os, random
import numpy as np

class Model:
    def fit(self, X, y):
        print("chatter")
        os.write(1, b"compiled chatter")

    def predict(self, X):
        return (np.random.rand(len(X)) + random.random()) % 1 > 0.5

model = Model
"""


def stored(run, task="demo-eeg"):
    return (Path(run) / "predictions" / f"{task}.csv.gz").read_bytes()


def test_json_is_all_that_standard_output_holds(hbench_process):
    Path("models").mkdir()
    Path("models/guesser.py").write_text(GUESSER)
    Path("models/random.py").write_text("raise AssertionError('a neighbour shadows the standard library')")
    done = hbench_process(
        "evaluate", "models/guesser", "--suite", "demo", "--json", "--jobs", 2, "--out", "mes résultats"
    )
    printed = json.loads(done.stdout)
    assert "compiled chatter" in done.stderr
    assert (printed["format_version"], printed["model"]) == (1, "guesser")
    first = printed["results"][0]
    assert first.keys() >= {"task", "version", "digest", "track", "mode", "transductive", "units", "metrics"}
    assert first["metrics"]["accuracy"].keys() == {"value", "low", "high", "chance"}
    assert stored(printed["run"]) == stored(hbench.evaluate("models/guesser", "demo-eeg").path)


def test_one_seed_gives_one_set_of_predictions_and_no_run_overwrites_another():
    Path("guesser.py").write_text(GUESSER)
    first, second = (hbench.evaluate("guesser", "demo-eeg", seeds=2) for _ in range(2))
    assert first.path != second.path
    assert stored(first.path) == stored(second.path)
    by_seed = first.predictions("demo-eeg").partition_by("seed", include_key=False)
    assert not by_seed[0].equals(by_seed[1])


def test_torch_is_seeded_even_if_the_model_imports_it_late(hbench_process):
    Path("late.py").write_text(GUESSER.replace("np.random.rand(len(X))", "__import__('torch').rand(len(X))"))
    fresh = json.loads(hbench_process("evaluate", "late", "--task", "demo-eeg", "--json").stdout)["run"]
    assert stored(fresh) == stored(hbench.evaluate("late", "demo-eeg").path)


def test_a_run_keeps_its_provenance_and_shows_as_a_table_or_a_frame():
    made = hbench.evaluate("random", "demo-touch", seeds=2)
    run = hbench.load_run("runs")
    assert run == made
    assert run.provenance.command == "hbench evaluate random --task demo-touch --seeds 2"
    assert {"hbench", "python", "numpy"} <= run.provenance.versions.keys() and run.provenance.hardware["cores"]
    assert run.plan.tasks[0].digest == run.task("demo-touch").manifest.key_digest
    assert run.facts["demo-touch"].seconds > 0
    frame = run.to_frame()
    assert frame.shape[0] == 6 and frame["value"][0] == run.results[0].metrics["balanced_accuracy"].value
    assert "synthetic data" in run._repr_html_() and "synthetic data" in repr(run)


def test_a_run_of_a_later_format_asks_for_an_upgrade():
    run = hbench.evaluate("random", "demo-touch")
    record = run.path / "run.json"
    record.write_text(record.read_text().replace('"format_version": 3', '"format_version": 4'))
    with pytest.raises(hbench.HbenchError, match="Upgrade hbench"):
        hbench.load_run(run.path)


def test_an_error_is_one_message_and_a_failing_status(hbench_process):
    done = hbench_process("evaluate", "clasic", "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: There is no model 'clasic'") and "Traceback" not in done.stderr


def loaded_by(*arguments):
    code = f"import sys; from hbench.cli.main import build_app; build_app()({list(arguments)}, standalone_mode=False)"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}; print(*sys.modules)"], capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


@pytest.mark.parametrize("command", ["--help", "tasks", "models"])
def test_listing_imports_nothing_heavy(command):
    loaded = loaded_by(command)
    assert "typer" in loaded and not {"numpy", "polars", "jinja2", "requests"} & loaded


def test_the_light_baseline_needs_no_extra():
    loaded = loaded_by("evaluate", "classic", "--suite", "demo")
    assert "polars" in loaded and not {"torch", "mne", "datasets", "numba", "huggingface_hub"} & loaded


def test_listings_name_sizes_licences_and_whether_data_is_at_hand(cli, empty_home):
    def listed():
        return {task["name"]: task for task in json.loads(cli("tasks", "--json"))["tasks"]}

    assert listed()["demo-eeg"]["data"] == "generated"
    cli("data", "prepare", "demo-eeg")
    assert listed()["demo-eeg"]["data"] == "at hand"
    [row] = [line for line in cli("tasks").splitlines() if line.startswith("hapticcap-core ")]
    assert all(fact in row for fact in ("159 signals, 6,192 captions", "4.0", "CC BY 4.0", "to fetch"))
    assert "open_clip:ARCH/WEIGHTS" in cli("models")


GROWING = """
import os, time
import numpy as np

class model:
    def fit(self, X, y):
        os.write(2, b"worker %d\\n" % os.getpid())
        vars(time).setdefault("held", []).append(None)
        if len(time.held) == 2:  # loky measures after the first job, and then once a second.
            time.held.append(b"x" * 350_000_000)
            time.sleep(1.1)

    def predict(self, X):
        return np.zeros(len(X), int)
"""


def test_a_worker_that_grows_is_not_replaced(hbench_process):
    pytest.importorskip("psutil", reason="loky measures its workers only with psutil")
    Path("growing.py").write_text(GROWING)
    done = hbench_process("evaluate", "growing", "--task", "demo-eeg", "--jobs", 2)
    assert len({line for line in done.stderr.splitlines() if line.startswith("worker")}) == 2
