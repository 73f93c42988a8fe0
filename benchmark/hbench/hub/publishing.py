"""Pushing a task's frozen splits to the Hub, in one commit, and pinning that commit."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from hbench._util.documents import read_document, write_document
from hbench._util.errors import HbenchError
from hbench._util.files import sha256_of
from hbench.core.manifest import HubCopy, Manifest
from hbench.core.task import Task
from hbench.data.location import KEY, MEDIA
from hbench.hub.bundle import SPLITS, write_bundle


@contextmanager
def bundled(task: Task, repo: str) -> Iterator[dict[str, Path]]:
    """Each file to upload, by its name in the repository."""
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo, re.ASCII):
        raise HbenchError(f"--repo takes OWNER/NAME, and got {repo!r}.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_bundle(task, repo, folder)
        yield {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def publish(task: Task, repo: str) -> HubCopy:
    import huggingface_hub as hub

    if hub.get_token() is None:
        raise HbenchError("Publishing needs a Hub token that can write. Run `hf auth login`, or set HF_TOKEN.")
    with bundled(task, repo) as paths:
        api = hub.HfApi()
        try:
            api.create_repo(repo, repo_type="dataset", exist_ok=True)
            earlier = api.list_repo_files(repo, repo_type="dataset")
            stale = [name for name in earlier if name not in paths and name.partition("/")[0] in (SPLITS, KEY, MEDIA)]
            commit = api.create_commit(
                repo,
                [*map(hub.CommitOperationDelete, stale), *(hub.CommitOperationAdd(*item) for item in paths.items())],
                commit_message=f"Publish {task.name}, version {task.manifest.version}",
                repo_type="dataset",
            )
        except Exception as error:  # The client's errors have no common class: HTTP, validation, Xet.
            raise HbenchError(
                f"The Hub did not take {repo}: {error}\nCheck the connection, and that the token can write there."
            ) from error
        return HubCopy(repo=repo, revision=commit.oid, files={name: sha256_of(path) for name, path in paths.items()})


def pin(task: Task, copy: HubCopy) -> None:
    write_document(task.path, replace(read_document(task.path, Manifest), hub=copy))
