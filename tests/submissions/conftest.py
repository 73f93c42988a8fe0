"""The demo tasks under other names, as if they were real, so that their results can be submitted."""

import dataclasses

import msgspec
import numpy as np
import pytest

import hbench
from hbench.core import registry
from hbench.submissions.writing import submit


class Threshold:
    """Reads the demo's evoked response, or with `flip` gets it wrong."""

    parameters = 1

    def __init__(self, flip=False, weights=None):
        self.flip = flip
        self.note = f"loaded {weights}" if weights else ""

    def fit(self, X, y):
        self.level = self._strength(X).mean()

    def predict(self, X):
        return ((self._strength(X) > self.level) != self.flip).astype(int)

    def _strength(self, X):
        return np.mean(X[:, 1:4, 35:55], axis=(1, 2))


@pytest.fixture(scope="module", autouse=True)
def real_tasks(shared_home):
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("eeg", "retrieval", "touch"):
            demo = registry.tasks()[f"demo-{kind}"]
            manifest = msgspec.structs.replace(demo.manifest, name=kind, suite=None)
            patch.setitem(registry.tasks(), kind, dataclasses.replace(demo, manifest=manifest))
        yield


@pytest.fixture
def change_task(monkeypatch):
    def change(name, importer=None, **fields):
        task = registry.tasks()[name]
        manifest = msgspec.structs.replace(task.manifest, **fields)
        changed = dataclasses.replace(task, manifest=manifest, importer=importer or task.importer)
        monkeypatch.setitem(registry.tasks(), name, changed)

    return change


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Runs, each made when a test first asks for it."""
    recipes = {
        "good": (Threshold, "eeg", {}),
        "bad": (Threshold, "eeg", {"settings": {"flip": True}}),
        "private": (Threshold, "eeg", {"settings": {"weights": "/home/someone/nets/best.pt"}}),
        "calibrated": (Threshold, "eeg", {"tracks": "sr-calibrated@0"}),
        "eeg": ("random", "eeg", {}),
        "retrieval": ("random", "retrieval", {"tracks": ["all", "in-batch@all"]}),
        "touch": ("random", "touch", {}),
        "demo": ("random", "demo-eeg", {}),
    }
    runs, out = {}, tmp_path_factory.mktemp("runs")

    def run(name):
        if name not in runs:
            model, task, options = recipes[name]
            runs[name] = hbench.evaluate(model, task, out=out, **options)
        return runs[name]

    return run


@pytest.fixture
def submitted(made):
    return lambda run, name="mine", **stated: submit(made(run), stated={"name": name, **stated})
