"""A submission's pull request. Its commit is made aside, so the user's branch, index and files stay as they are."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from hbench._util.errors import HbenchError
from hbench.submissions.format import Submission

TEMPLATE = ".github/pull_request_template.md"


class _Repository(NamedTuple):
    name: str
    """OWNER/NAME"""
    source: str
    """The remote or the address that git fetches it from."""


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
    """Pushes to `origin`, and proposes to the repository that it is a fork of. Returns what `gh` says: the address."""
    for program, source in (("git", "https://git-scm.com"), ("gh", "https://cli.github.com")):
        if not shutil.which(program):
            raise HbenchError(f"--pr needs the program {program}. Install it from {source}, or leave --pr out.")
    clone = _Clone(submission.folder)
    origin, target = clone.repository("origin"), clone.target()
    branch = _branch(submission)
    commit = clone.commit_aside(target, branch, _title(submission))
    clone.git(
        *("push", "origin", f"{commit}:refs/heads/{branch}"),
        remedy="If you cannot write to that repository, run `gh repo fork --remote`, and then this command again.",
    )
    # Without --repo, gh takes the first remote when it cannot ask, and that may be the fork.
    head = branch if target == origin else f"{origin.name.partition('/')[0]}:{branch}"
    arguments = ["--repo", target.name, "--head", head]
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

    def repository(self, remote: str) -> _Repository:
        return _Repository("/".join(re.split("[/:]", self._address(remote))[-2:]), remote)

    def target(self) -> _Repository:
        """The remote `upstream`, or else the parent of `origin`, or `origin` itself if it is no fork."""
        origin = self.repository("origin")
        if "upstream" in self.git("remote").split() and (upstream := self.repository("upstream")).name != origin.name:
            return upstream
        done = _run(["gh", "repo", "view", origin.name, "--json", "isFork,parent"], self.top)
        try:
            about = json.loads(done.stdout)
            if not about["isFork"]:
                return origin
            parent = f"{about['parent']['owner']['login']}/{about['parent']['name']}"
        except (ValueError, LookupError, TypeError):
            raise HbenchError(
                f"gh could not tell what {origin.name} is a fork of, so nothing was pushed. {done.stderr.strip()}\n"
                "Check `gh auth status`, or add hbench's own repository as the remote `upstream`."
            ) from None
        return _Repository(parent, f"{self._address('origin').removesuffix(origin.name)}{parent}.git")

    def commit_aside(self, target: _Repository, branch: str, message: str) -> str:
        """The target's latest commit with this one folder changed, whatever else the user has committed."""
        base = self._fetch(target.source, "HEAD")
        ancestor = self.git("merge-base", base, "HEAD", remedy=f"Pull from {target.name} first.")
        if self.git("diff", "--name-only", ancestor, base, "--", self.path):
            raise HbenchError(
                f"{self.path} has changed on {target.name} since you last pulled. Pull, and submit again."
            )
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            self.git("read-tree", base, **index)
            self.git("add", "--all", "--force", "--", self.path, **index)
            tree = self.git("write-tree", **index)
        if tree == self.git("rev-parse", f"{base}^{{tree}}"):
            raise HbenchError(f"{target.name} has this very submission already, so there is nothing to propose.")
        parents = ["-p", base]
        # With the branch of an earlier attempt as a parent, the push needs no force.
        if self.git("ls-remote", "origin", f"refs/heads/{branch}"):
            parents = ["-p", self._fetch("origin", f"refs/heads/{branch}"), *parents]
        return self.git("commit-tree", tree, *parents, "-m", message)

    def _address(self, remote: str) -> str:
        address = self.git("config", f"remote.{remote}.url", remedy=f"The clone needs the remote `{remote}`.")
        return address.rstrip("/").removesuffix(".git")

    def _fetch(self, remote: str, reference: str) -> str:
        self.git("fetch", remote, reference)
        return self.git("rev-parse", "FETCH_HEAD")
