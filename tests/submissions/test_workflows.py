"""The script that checks a pull request, and the workflows around it."""

import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

import hbench_tasks
from hbench._util.documents import read_document
from hbench._util.errors import UnavailableError
from hbench_tasks.sources import Sources

GITHUB = Path(__file__).parents[2] / ".github"


def commit(*added):
    for name in added:
        Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
        Path("clone", name).write_text(name)
    for arguments in (["add", "-A"], ["-c", "user.name=t", "-c", "user.email=t", "commit", "-m", "Change"]):
        subprocess.run(["git", "-C", "clone", *arguments], check=True, capture_output=True)


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Runs the script with an `hbench` that prints its arguments and refuses."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    Path("hbench").write_text('#!/bin/sh\nprintf "[%s]" "$@"\nexit 7\n')
    Path("hbench").chmod(0o755)
    subprocess.run(["git", "init", "-q", "clone"], check=True)
    commit("submissions/old/submission.json", "submissions/old/a.csv.gz")
    return lambda: subprocess.run([GITHUB / "scripts/check-submissions", "clone"], capture_output=True, text=True)


def test_only_the_changed_submissions_are_verified_and_their_status_is_the_jobs(check):
    commit("submissions/a $(b)/submission.json")
    done = check()
    assert (done.returncode, done.stdout) == (7, "[verify][--format][markdown][--][clone/submissions/a $(b)]")


def test_a_reviewer_is_told_of_other_changes(check):
    commit("code.py", "submissions/README.md")
    done = check()
    assert done.returncode == 0 and "outside submissions/" in done.stdout


@pytest.mark.parametrize(
    ("change", "once_allowed"),
    [
        (lambda old: (old / "submission.json").write_text("edited"), 7),
        (lambda old: (old / "b.csv.gz").touch(), 7),
        (lambda old: (old / "a.csv.gz").unlink(), 7),
        (lambda old: (old / "a.csv.gz").chmod(0o755), 7),
        (lambda old: old.rename(old.with_name("new")), 7),
        (lambda old: old.rename(old.parent.with_name("elsewhere")), 0),
        (shutil.rmtree, 0),
        (lambda old: shutil.rmtree(old.parent), 0),
    ],
)
def test_any_change_to_an_existing_submission_fails_until_it_is_allowed(check, monkeypatch, change, once_allowed):
    change(Path("clone/submissions/old"))
    commit()
    monkeypatch.setenv("CHANGES_ALLOWED", "false")
    done = check()
    assert done.returncode == 1 and "existing submission:** old" in done.stdout and "changes-allowed" in done.stdout
    monkeypatch.setenv("CHANGES_ALLOWED", "true")
    assert check().returncode == once_allowed


def test_without_a_base_to_compare_with_nothing_passes(check):
    assert check().returncode


@pytest.mark.parametrize("name", [".hidden/submission.json", "loose.txt", "nested/deep/submission.json"])
def test_what_is_no_submission_is_refused(check, name):
    commit(f"submissions/{name}")
    done = check()
    assert done.returncode == 1 and "Refused" in done.stdout


def test_every_pinned_file_is_downloaded_and_a_failure_stops_the_job(monkeypatch):
    def throttled(files):
        raise UnavailableError("Cannot download")

    asked = []
    monkeypatch.setattr("hbench.sdk.fetch", asked.extend)
    runpy.run_path(str(GITHUB / "scripts/download-pinned"))
    pins = [read_document(path, Sources) for path in Path(hbench_tasks.__file__).parent.glob("*/sources.json")]
    pinned = {f"{name}/{path}" for pin in pins for name, held in pin.repositories.items() for path in held.files}
    assert {file.path for file in asked} == pinned
    monkeypatch.setattr("hbench.sdk.fetch", throttled)
    with pytest.raises(SystemExit, match="Cannot download"):
        runpy.run_path(str(GITHUB / "scripts/download-pinned"))


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflows_are_clean_under_actionlint():
    done = subprocess.run(["actionlint", *GITHUB.glob("workflows/*.yml")], capture_output=True, text=True)
    assert not done.returncode, done.stdout
