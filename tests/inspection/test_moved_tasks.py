"""An old run still opens after its own task has been moved, renamed, edited or deleted."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import hbench
from hbench.kinds.scoring import restricted
from inspection import awkward

MAKERS = {"touch": awkward.touch, "retrieval": awkward.vibrations, "eeg": awkward.eeg}


def add_line(folder, line):
    with (folder / "task.toml").open("a") as file:
        file.write(f"{line}\n")


def without_last_row(folder):
    table = folder / "table.csv"
    table.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[:-1]))


CHANGES = {
    "moved": lambda folder: folder.rename("elsewhere"),
    "renamed": lambda folder: add_line(folder, 'name = "other"'),
    "refused": lambda folder: add_line(folder, 'a_key_of_an_older_release = "x"'),
    "edited": without_last_row,
    "deleted": shutil.rmtree,
}


def with_map_alone(run):
    """Any other metric must then be computed from the answer key."""
    return replace(run, results=[restricted(result, ["map"]) for result in run.results])


@pytest.mark.parametrize("change", CHANGES)
def test_the_cache_has_the_data_as_it_was(change, cli):
    lab = awkward.vibrations("lab", seconds=0.1)
    runs = [hbench.evaluate("random", lab, seeds=seeds, tracks="all") for seeds in (1, 2)]
    cli("inspect", runs[0].path, "--out", "before.html")
    CHANGES[change](lab)
    cli("inspect", runs[0].path, "--out", "after.html")
    assert Path("after.html").read_bytes() == Path("before.html").read_bytes()
    again = hbench.compare(*map(with_map_alone, runs), metric="auc")
    assert again.differences == hbench.compare(*runs, metric="auc").differences


@pytest.mark.parametrize("kind", MAKERS)
def test_without_the_cache_the_error_prints_what_to_run_and_once_is_enough(kind, cli, empty_home):
    run = hbench.evaluate("random", MAKERS[kind]("lab"), tracks=["ps"] if kind == "eeg" else [])
    key = run.key("lab")
    shutil.rmtree(empty_home)
    Path("lab").rename("new place")
    with pytest.raises(hbench.HbenchError, match="no longer there") as refusal:
        cli("inspect", run.path)
    command = re.search(r"hbench (inspect .*) FOLDER_OR_TOML", str(refusal.value))[1]
    cli(*shlex.split(command), "new place")
    assert "not at hand" not in (run.path / "report.html").read_text()
    assert run.key("lab").table.equals(key.table) and run.key("lab").manifest.name == "lab"


def test_python_takes_the_new_place_and_other_data_is_refused(empty_home):
    lab = awkward.vibrations("lab", seconds=0.1)
    run = with_map_alone(hbench.evaluate("random", lab))
    shutil.rmtree(empty_home)
    shutil.copytree(lab, "kept")
    without_last_row(lab)
    with pytest.raises(hbench.HbenchError, match="has changed since"):
        run.with_metrics("auc")
    with pytest.raises(hbench.HbenchError, match="labels or folds differ"):
        run.task("lab", moved_to=lab)
    with pytest.raises(hbench.HbenchError, match="recordings differ"):
        run.task("lab", moved_to=awkward.vibrations("longer", seconds=0.2))
    run.task("lab", moved_to="kept")
    assert {result.task for result in run.with_metrics("auc").results if "auc" in result.metrics} == {"lab"}


def test_a_damaged_cache_gives_way_to_the_tasks_own_files(empty_home):
    run = hbench.evaluate("random", awkward.eeg("lab"))
    [key] = empty_home.glob("data/lab/*/key.parquet")
    key.write_bytes(b"damaged")
    assert run.key("lab").digest == run.planned("lab").digest


def test_a_moved_task_can_be_refitted(cli):
    lab = awkward.eeg("lab")
    run = hbench.evaluate("majority", lab, tracks=["ps"])
    cli("analyse", run.path, "--refits", "19", "--out", "before")
    lab.rename("elsewhere")
    cli("analyse", run.path, "--refits", "19", "--out", "after")
    before, after = ({file.name: file.read_text() for file in Path(out).rglob("*.csv")} for out in ("before", "after"))
    assert before
    assert after == before
