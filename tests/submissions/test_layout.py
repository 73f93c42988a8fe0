import pytest

from hbench.submissions.layout import folder_for, folder_name
from hbench.submissions.reading import read_submissions
from leaderboard.invented import invent


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("José's model, v2.", "Jose-s-model-v2"),
        ("触覚モデル ベータ", "触覚モデル-ベータ"),
        ("نموذج v2", "نموذج-v2"),
        ("स्पर्श", "स्पर्श"),
        ("촉각\N{RIGHT-TO-LEFT OVERRIDE}/..", "촉각"),
    ],
)
def test_a_name_keeps_its_script(name, folder):
    assert folder_name(name) == folder


def test_names_of_symbols_alone_differ():
    assert folder_name("☃") != folder_name("☂")


@pytest.mark.parametrize(("name", "first"), [("触覚", "unnamed"), ("Søren 2", "S-ren-2")])
def test_a_submission_of_format_1_stays_in_its_folder(tmp_path, name, first):
    folder = invent(tmp_path, name, 0.3, ["eeg-laser"]).rename(tmp_path / first)
    assert [submission.name for submission in read_submissions(tmp_path)] == [name]
    assert folder_for(name, tmp_path) == folder
    assert folder_for("脳波", tmp_path) == tmp_path / "脳波"
