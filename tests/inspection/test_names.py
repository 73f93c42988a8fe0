"""Names in any script, as file names and as labels."""

import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

import hbench
from hbench._util.files import safe_name
from hbench.formats.labels import isolated, shortened, without_folders, wrapped
from hbench.own.task_file import read_spec
from inspection import awkward


@given(st.text(st.characters(codec="ascii"), max_size=100))
def test_an_ascii_name_has_the_file_name_that_it_was_released_with(name):
    assert safe_name(name) == (re.sub(r"[^A-Za-z0-9_.]+", "-", name).strip("-.")[:80] or "unnamed")


@given(st.sets(st.text("触覚ж é/\\.:\u202e🙂-\udc80", max_size=40).map("触{}".format), min_size=5))
def test_other_names_get_a_safe_file_name_each(names):
    files = {safe_name(name) for name in names}
    assert len(files) == len(names)
    assert all(re.fullmatch(r"触[\w.-]*(?<!\.)", file) and len(file.encode()) <= 80 for file in files)
    assert all(safe_name(file) == file for file in files)


@pytest.mark.parametrize("name", ["触覚", "स्पर्श", "لمس", "осязание-2", "données", "촉각"])
def test_a_name_stays_in_its_script_however_the_system_spells_it(name):
    assert safe_name(name) == safe_name(unicodedata.normalize("NFD", name)) == name
    assert read_spec(awkward.eeg(name, subjects=2) / "task.toml").name == name


@pytest.mark.parametrize("name", ["../触", "触 覚", "触" * 60, "_a", "a\\u202eb"])
def test_a_stated_name_that_is_no_file_name_is_refused_with_one_that_is(name):
    path = Path("task.toml")
    path.write_text(f'kind = "eeg"\ntable = "t.csv"\nname = "{name}"', encoding="utf-8")
    with pytest.raises(hbench.HbenchError, match="used in file names") as refusal:
        read_spec(path)
    offered = re.search("Try '(.*)',", str(refusal.value))[1]
    path.write_text(f'kind = "eeg"\ntable = "t.csv"\nname = "{offered}"', encoding="utf-8")
    assert read_spec(path).name == offered


def test_two_tasks_and_a_model_in_another_script_keep_their_names():
    Path("模型.py").write_text("from sklearn.dummy import DummyClassifier as model")
    run = hbench.evaluate("模型.py", [awkward.eeg("脳波", subjects=3), awkward.eeg("触覚", subjects=4)], tracks="ps")
    assert run.path.name.startswith("模型-")
    assert [len(run.predictions(task)) for task in ("脳波", "触覚")] == [72, 96]


@given(st.sets(st.lists(st.sampled_from(["a" * 30, "b", "c" * 9]), min_size=1, max_size=6).map("".join), min_size=2))
def test_shortened_names_differ(names):
    labels = shortened(list(names), 20)
    assert len(set(labels)) == len(names) and max(map(len, labels)) <= 25


def test_a_shortened_name_keeps_the_part_that_differs():
    names = [f"the second study in the laboratory, {part}, with the usual cap and gel" for part in ("left", "right")]
    assert ["left" in label for label in shortened(names, 36)] == [True, False]


def test_paths_keep_only_what_tells_them_apart():
    assert without_folders(["/home/me/s1/a.wav", "/home/me/s2/a.wav", "x/y.wav"]) == ["s1/a.wav", "s2/a.wav", "x/y.wav"]
    assert without_folders([r"C:\Users\me\a.wav", "/"]) == ["a.wav", "/"]


def test_only_text_that_reads_from_the_right_is_marked_and_on_every_line():
    assert isolated("a soft سطح surface") == "a soft سطح surface"
    assert isolated(isolated(awkward.ARABIC)) == f"\u2067{awkward.ARABIC}\u2069"
    assert all(re.fullmatch("\u2067[^\u2067\u2069]+\u2069", line) for line in wrapped(awkward.ARABIC, 14).split("\n"))


def test_slashes_in_users_text_stay_and_the_folders_of_their_files_do_not(cli, tmp_path):
    classes, folder = ["/ba/", "strong /weak/strong", "/da/ga/"], awkward.vibrations("far away/sounds")
    table = folder.joinpath("table.csv").read_text().replace("steady hum", classes[1])
    Path("lab").mkdir()
    Path("lab/table.csv").write_text(re.sub(r"^(\d+\.wav)", rf"{folder.absolute()}/\1", table, flags=re.MULTILINE))
    Path("lab/task.toml").write_text('kind = "retrieval"\ntable = "table.csv"')
    for task in (awkward.eeg("eeg", classes=classes), awkward.touch("touch", classes), "lab"):
        cli("inspect", hbench.evaluate("random", task).path, "--out", "page.html")
        page = Path("page.html").read_text()
        assert all(name in page for name in (classes[1:2] if task == "lab" else classes))
        assert str(tmp_path) not in page and "far away" not in page
