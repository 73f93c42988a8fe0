"""What holds for every built-in task."""

import subprocess
import sys
from pkgutil import resolve_name

import pytest

from hbench.authoring.freezing import measured_manifest
from hbench.data.store import load_key
from hbench.kinds import find_kind
from hbench_tasks.catalog import TASKS

PINNED = [task for task in TASKS if task.manifest.key_digest]


def each(tasks):
    return pytest.mark.parametrize("task", tasks, ids=lambda task: task.name)


def test_the_suites():
    suites = {}
    for task in TASKS:
        suites.setdefault(task.manifest.suite, set()).add(task.name)
    assert suites == {
        "core": {"hapticcap-core", "physiclear", "eeg-laser", "hapticgen", "eeg-laser-large", "eeg-laser-graded"},
        "dev": {"hapticgen-dev", "eeg-laser-dev"},
        "papers": {"hapticcap", "touch-and-go", "eeg-delay", "eeg-vibration", "eeg-urgency", "eeg-thermal"},
        "demo": {"demo-retrieval", "demo-touch", "demo-eeg"},
        None: {"hapticcap-core-agreed", "hapticcap-agreed"},
    }


@each(TASKS)
def test_a_manifest_is_complete_and_pins_only_what_was_seen(task):
    manifest, kind = task.manifest, find_kind(task.manifest.kind)
    tracks, metrics = [one.track.name for one in kind.chosen_tracks(manifest)], [one.name for one in kind.metrics]
    assert task.path.stem == task.name
    assert callable(resolve_name(task.importer.name))
    assert manifest.counts and list(manifest.chance) == tracks
    assert all(next(iter(levels)) == metrics[0] for levels in manifest.chance.values())
    assert bool(manifest.media_digest) != bool(manifest.unseen)
    assert manifest.key_digest or manifest.unseen
    assert not any(finding.leak for finding in manifest.audit)
    for figure in manifest.reported + manifest.references:
        assert figure.track in tracks and figure.metric in metrics and 0 < figure.value < 1


@each(PINNED)
def test_a_pinned_manifest_states_what_its_key_measures(task, request):
    if not task.manifest.synthetic:
        request.getfixturevalue("mirror")
    key = load_key(task)
    assert measured_manifest(key, task.manifest.media_digest) == task.manifest
    assert task.manifest.audit
    assert all(finding in task.manifest.audit for finding in (task.auditor(key) if task.auditor else ()))


def test_listing_the_tasks_imports_no_importer():
    code = "import sys, hbench_tasks.catalog; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "polars", "requests", "h5py"}.intersection(modules)
