"""`submit --pr` with the real git, bare repositories on disk, and a `gh` that only takes notes."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import hbench
from hbench._util.errors import HbenchError

GH = """#!/bin/sh
[ "$1" != repo ] || exec cat "$NOTES/repository"
printf '%s\\n' "$@" > "$NOTES/arguments"
cat > "$NOTES/body"
[ -z "$GH_ERROR" ] || { echo "$GH_ERROR" >&2; exit 1; }
echo https://example.org/pull/1
"""


def git(*arguments):
    return subprocess.run(["git", *map(str, arguments)], capture_output=True, text=True, check=True).stdout.strip()


@pytest.fixture
def remote(tmp_path, monkeypatch):
    """The current folder becomes a clone of it."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/gh").write_text(GH)
    (tmp_path / "repository").write_text('{"isFork": false, "parent": null}')
    (tmp_path / "bin/gh").chmod(0o755)
    variables = {f"GIT_{who}_{what}": "tester" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "NOTES": tmp_path, "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    bare = tmp_path / "lab/hbench.git"
    git("init", "--bare", "-b", "main", bare)
    git("init", "-b", "main", "clone")
    monkeypatch.chdir("clone")
    git("commit", "--allow-empty", "-m", "Start")
    git("remote", "add", "origin", bare)
    git("push", "origin", "main")
    return bare


def proposed(remote):
    return git("-C", remote, "diff", "--name-only", "main...submit-random").splitlines()


def test_only_the_submission_is_proposed_and_the_clone_is_untouched(remote, made, cli, tmp_path):
    for name in ("committed.py", "staged.py"):
        Path(name).write_text("private")
        git("add", name)
    git("commit", "-m", "Private work", "committed.py")
    before = git("rev-parse", "HEAD"), git("diff", "--cached"), git("branch")
    assert cli("submit", made("eeg").path, "--pr").endswith("https://example.org/pull/1\n")
    assert [name.rpartition("/")[0] for name in proposed(remote)] == ["submissions/random"] * 3
    assert (git("rev-parse", "HEAD"), git("diff", "--cached"), git("branch")) == before
    assert (tmp_path / "arguments").read_text().startswith("pr\ncreate\n--repo\nlab/hbench\n--head\nsubmit-random\n")
    assert "| eeg | ps | trained | random |" in (tmp_path / "body").read_text()


def test_a_second_task_updates_the_open_pull_request(remote, made, cli, monkeypatch):
    cli("submit", made("eeg").path, "--pr")
    monkeypatch.setenv("GH_ERROR", "a pull request for this branch already exists: https://example.org/pull/1")
    assert "Updated" in cli("submit", made("touch").path, "--pr")
    assert len(proposed(remote)) == 5


def test_a_fork_gets_the_branch_and_its_upstream_the_pull_request(remote, made, cli, tmp_path):
    git("clone", "--bare", remote, tmp_path / "me/hbench.git")
    git("remote", "rename", "origin", "upstream")
    git("remote", "add", "origin", tmp_path / "me/hbench.git")
    cli("submit", made("eeg").path, "--pr")
    assert "--repo\nlab/hbench\n--head\nme:submit-random" in (tmp_path / "arguments").read_text()
    assert len(proposed(tmp_path / "me/hbench.git")) == 3 and git("-C", remote, "branch") == "* main"


def test_a_clone_of_a_fork_proposes_to_its_parent_on_the_parents_latest_commit(remote, made, cli, tmp_path):
    fork = tmp_path / "me/touch.git"
    git("clone", "--bare", remote, fork)
    git("commit", "--allow-empty", "-m", "Later")
    git("push", "origin", "main")
    git("remote", "set-url", "origin", fork)
    (tmp_path / "repository").write_text("")
    with pytest.raises(HbenchError, match="nothing was pushed"):
        cli("submit", made("eeg").path, "--pr")
    assert git("-C", fork, "branch") == "* main"
    parent = {"id": "1", "name": "hbench", "owner": {"id": "2", "login": "lab"}}
    (tmp_path / "repository").write_text(json.dumps({"isFork": True, "parent": parent}))
    cli("submit", made("eeg").path, "--pr")
    assert "--repo\nlab/hbench\n--head\nme:submit-random" in (tmp_path / "arguments").read_text()
    assert git("-C", fork, "rev-parse", "submit-random^") == git("-C", remote, "rev-parse", "main")


def test_the_submission_that_was_made_from_the_run_is_the_one_proposed(remote, cli):
    run = hbench.evaluate("random", ["eeg", "touch"]).path
    cli("submit", run, "--name", "X", "--author", "A", "--trained-on", "touch", "--task", "touch")
    cli("submit", run, "--pr")
    sent = json.loads(git("-C", remote, "show", "submit-X:submissions/X/submission.json"))
    assert (sent["description"]["trained_on"], sent["description"]["authors"]) == (["touch"], ["A"])
    assert [entry["task"] for entry in sent["entries"]] == ["touch"] and not Path("submissions/random").exists()


def test_a_stale_clone_does_not_undo_what_was_merged(remote, made, cli):
    cli("submit", made("eeg").path, "--pr")
    git("-C", remote, "branch", "-f", "main", "submit-random")
    with pytest.raises(HbenchError, match="since you last pulled"):
        cli("submit", made("touch").path, "--pr")


def test_failures_name_the_remedy_and_keep_the_submission(remote, made, cli, monkeypatch):
    monkeypatch.setenv("GH_ERROR", "not logged in")
    with pytest.raises(HbenchError, match=r"(?s)not logged in.*gh auth status"):
        cli("submit", made("eeg").path, "--pr")
    git("remote", "set-url", "--push", "origin", "nowhere")
    with pytest.raises(HbenchError, match="gh repo fork"):
        cli("submit", made("eeg").path, "--pr")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(HbenchError, match="needs the program"):
        cli("submit", made("eeg").path, "--pr")
    assert Path("submissions/random/submission.json").is_file()
