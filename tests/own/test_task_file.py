import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from hbench._util.errors import HbenchError
from hbench.own.loading import find_task, packaged_task
from own.labs import eeg_arrays, feature_lab, frozen, refused, touch_lab, vibration_lab, write_table, write_task


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('kind = "touch"\ntabel = "t.csv"', "Did you mean 'table'?"),
        ('kind = "eeg"\ntable = "t.csv"\nprompts = ["{}"]', "no eeg task key 'prompts'"),
        ('kind = "EEG"\ntable = "t.csv"', "Did you mean 'eeg'?"),
        ('table = "t.csv"', "`kind` is missing"),
        ('kind = "touch"', "`table` or `folder` is missing"),
        ('kind = "retrieval"\ntable = "t.csv"\nfolds = "five"', "`folds`"),
        ('kind = "touch"\ntable = "C:\\Users\\t.csv"', "single ones"),
        ('kind = "touch"\ntable = "t.csv"\nname = "../up"', "Try 'up'"),
        ('kind = "touch"\ntable = "t.csv"', "The table t.csv does not exist"),
        ('kind = "touch"\ntable = "."', "is a folder"),
    ],
)
def test_a_faulty_task_file_is_explained(text, message):
    Path("task.toml").write_text(text)
    refused(message)


@pytest.mark.parametrize("lab", [vibration_lab, touch_lab, feature_lab])
def test_each_kind_goes_from_raw_files_to_scores_and_an_audit(lab, cli, tmp_path, monkeypatch):
    folder = tmp_path / "données du labo"
    folder.mkdir()
    monkeypatch.chdir(folder)
    lab()
    monkeypatch.chdir(tmp_path)
    result = json.loads(cli("evaluate", "random", "--task", folder, "--json"))["results"][0]
    assert result["units"] == {vibration_lab: 10, touch_lab: 6, feature_lab: 3}[lab]
    audit = json.loads(cli("data", "audit", folder, "--json"))
    assert (audit["digest"], audit["leaks"]) == (result["digest"], 0)
    assert pickle.loads(pickle.dumps(find_task(folder))) == find_task(folder)


def test_an_edit_imports_anew_and_an_unchanged_task_is_not_read_again(monkeypatch):
    arrays = eeg_arrays()
    np.savez("eeg.npz", **arrays)
    write_task(kind="eeg", table="eeg.npz")
    before = frozen()
    with monkeypatch.context() as patch:
        patch.setattr("hbench.kinds.eeg.own.reader.read", lambda *_: pytest.fail("It was read again"))
        assert frozen().folder == before.folder
    arrays["X"][0, 0, 0] += 1
    np.savez("eeg.npz", **arrays)
    assert frozen().media_digest != before.media_digest
    assert frozen().key.digest == before.key.digest


def test_freezing_pins_labels_and_media_until_the_version_rises(cli):
    rows = touch_lab(name="lab")
    cli("data", "freeze", "task.toml")
    pinned = Path("task.frozen.json").read_text()
    assert json.loads(pinned)["key_digest"] == frozen().key.digest
    assert json.loads(pinned)["counts"] == {"images": 12, "groups": 6}

    for source, target in (("0", "x"), ("5", "0"), ("x", "5")):
        Path(f"img/{source}.png").rename(f"img/{target}.png")
    refused("The media of lab", "new version")
    rows[1][1] = "metal"
    write_table(rows)
    refused("The answer key of lab", "new version")
    with pytest.raises(HbenchError, match="raise `version`"):
        cli("data", "freeze", "task.toml")
    assert Path("task.frozen.json").read_text() == pinned

    write_task(kind="touch", table="table.csv", name="lab", version=2)
    cli("data", "freeze", "task.toml")
    assert find_task("task.toml").manifest.key_digest == frozen().key.digest != json.loads(pinned)["key_digest"]
    write_task(kind="touch", table="table.csv", name="lab")
    refused("Versions only go up")


def test_frozen_folds_hold_where_they_would_now_be_drawn_otherwise(cli, monkeypatch, tmp_path):
    vibration_lab()
    cli("data", "freeze", "task.toml")
    digest = frozen().key.digest
    monkeypatch.setenv("HBENCH_HOME", str(tmp_path / "another machine"))
    monkeypatch.setattr("hbench.data.folds.shuffled", lambda names, *salt: sorted(names))
    assert frozen().key.digest == digest


def test_a_frozen_task_ships_as_a_plug_in(cli, hbench_process, tmp_path, monkeypatch):
    package = tmp_path / "written" / "our_lab"
    package.mkdir(parents=True)
    monkeypatch.chdir(package)
    touch_lab(name="our-presses")
    cli("data", "freeze", "task.toml")
    digest = frozen().key.digest
    Path("__init__.py").write_text(
        "from pathlib import Path\nfrom hbench.own.loading import packaged_task\n"
        'TASKS = [packaged_task(Path(__file__).parent / "task.toml")]\n'
    )
    monkeypatch.chdir(tmp_path)
    site = Path(shutil.move(package.parent, tmp_path / "site"))
    (site / "our_lab-1.dist-info").mkdir()
    (site / "our_lab-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: our-lab\nVersion: 1\n")
    (site / "our_lab-1.dist-info/entry_points.txt").write_text("[hbench.tasks]\nour_lab = our_lab:TASKS\n")
    monkeypatch.setenv("PYTHONPATH", str(site))
    assert "our-presses" in hbench_process("tasks").stdout
    done = hbench_process("evaluate", "random", "--task", "our-presses", "--json")
    assert json.loads(done.stdout)["results"][0]["digest"] == digest
    shutil.rmtree(site / "our_lab/img")
    with pytest.raises(HbenchError, match="prepare our-presses --from DIR"):
        (task := packaged_task(site / "our_lab/task.toml")).importer(task.manifest, None)
