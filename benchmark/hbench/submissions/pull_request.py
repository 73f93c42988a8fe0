"""A submission's pull request. Its commit is made aside, so the user's branch, index and files stay as they are."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from hbench.errors import HbenchError
from hbench.submissions.format import Submission

TEMPLATE = ".github/pull_request_template.md"


def git_steps(submission: Submission) -> list[str]:
    branch = _branch(submission)
    steps = (
        ["git", "switch", "-c", branch],
        ["git", "add", str(submission.folder)],
        ["git", "commit", "-m", _title(submission)],
        ["git", "push", "-u", "origin", branch],
        ["gh", "pr", "create"],
    )
    return [shlex.join(step) for step in steps]


def open_pull_request(submission: Submission, summary: str) -> str:
    """Pushes to `origin`, and proposes to `upstream` if there is one. Returns what `gh` says: the address."""
    for program, source in (("git", "https://git-scm.com"), ("gh", "https://cli.github.com")):
        if not shutil.which(program):
            raise HbenchError(f"--pr needs the program {program}. Install it from {source}, or leave --pr out.")
    clone = _Clone(submission.folder)
    target = "upstream" if "upstream" in clone.git("remote").split() else "origin"
    branch = _branch(submission)
    commit = clone.commit_aside(target, branch, _title(submission))
    clone.git(
        *("push", "origin", f"{commit}:refs/heads/{branch}"),
        remedy="If you cannot write to that repository, run `gh repo fork --remote`, and then this command again.",
    )
    arguments = ["--head", branch]
    if target == "upstream":
        fork = clone.repository("origin")
        arguments = ["--repo", clone.repository(target), "--head", f"{fork.partition('/')[0]}:{branch}"]
    template = clone.top / TEMPLATE
    body = summary + (f"\n{template.read_text(encoding='utf-8')}" if template.is_file() else "")
    done = _run(["gh", "pr", "create", *arguments, "--title", _title(submission), "--body-file", "-"], clone.top, body)
    if done.returncode and "already exists" not in done.stderr:
        raise HbenchError(
            f"The branch {branch} is pushed, but gh failed: {done.stderr.strip()}\n"
            "Check `gh auth status`, and run this command again."
        )
    return f"Updated: {done.stderr.strip()}" if done.returncode else done.stdout.strip()


def _branch(submission: Submission) -> str:
    return f"submit-{submission.id.replace('.', '-')}"


def _title(submission: Submission) -> str:
    return f"Submit {submission.name}"


def _run(command: list[str], folder: Path, stdin: str = "", **variables: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, input=stdin, env=os.environ | variables, capture_output=True, encoding="utf-8", check=False
    )


class _Clone:
    def __init__(self, folder: Path) -> None:
        self.top = folder
        self.top = Path(self.git("rev-parse", "--show-toplevel", remedy="Run --pr in a clone of hbench."))
        self.path = folder.resolve().relative_to(self.top.resolve()).as_posix()

    def git(self, *arguments: str, remedy: str = "", **variables: str) -> str:
        done = _run(["git", "--literal-pathspecs", *arguments], self.top, **variables)
        if done.returncode:
            raise HbenchError(f"git {arguments[0]} failed: {done.stderr.strip()}\n{remedy}".strip())
        return done.stdout.strip()

    def repository(self, remote: str) -> str:
        """OWNER/NAME"""
        address = self.git("config", f"remote.{remote}.url").rstrip("/").removesuffix(".git")
        return "/".join(re.split("[/:]", address)[-2:])

    def commit_aside(self, target: str, branch: str, message: str) -> str:
        """The target's latest commit with this one folder changed, whatever else the user has committed."""
        base = self._fetch(target, "HEAD")
        ancestor = self.git("merge-base", base, "HEAD", remedy=f"Run: git pull {target}")
        if self.git("diff", "--name-only", ancestor, base, "--", self.path):
            raise HbenchError(f"{self.path} has changed on {target} since you last pulled. Pull, and submit again.")
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            self.git("read-tree", base, **index)
            self.git("add", "--all", "--force", "--", self.path, **index)
            tree = self.git("write-tree", **index)
        if tree == self.git("rev-parse", f"{base}^{{tree}}"):
            raise HbenchError(f"{target} has this very submission already, so there is nothing to propose.")
        parents = ["-p", base]
        # With the branch of an earlier attempt as a parent, the push needs no force.
        if self.git("ls-remote", "origin", f"refs/heads/{branch}"):
            parents = ["-p", self._fetch("origin", f"refs/heads/{branch}"), *parents]
        return self.git("commit-tree", tree, *parents, "-m", message)

    def _fetch(self, remote: str, reference: str) -> str:
        self.git("fetch", remote, reference)
        return self.git("rev-parse", "FETCH_HEAD")
