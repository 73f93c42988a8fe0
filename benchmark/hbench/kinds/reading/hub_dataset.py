"""A data set on the Hugging Face Hub, at one commit. Once its files are here, the Hub is not asked again."""

import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from hbench._util.documents import Document, read_document, write_document
from hbench._util.errors import HbenchError, UnavailableError
from hbench._util.home import home
from hbench._util.progress import with_progress
from hbench.kinds.reading.paths import MAX_FILES

MAX_BYTES = 100_000_000_000
DOWNLOADS_AT_ONCE = 8


class HubFiles(Document, kw_only=True, frozen=True):
    sizes: dict[str, int]


class HubDataset:
    def __init__(self, repo: str, revision: str) -> None:
        self.repo, self.revision = repo, revision
        if not re.fullmatch("[0-9a-f]{40}", revision):
            raise HbenchError(
                f"A data set on the Hub can change, so the task must name a commit. To pin {revision or 'main'} of "
                f'{repo} as it is now, put in task.toml:\nrevision = "{self._commit()}"'
            )
        self.folder = home() / "downloads" / "datasets" / repo / revision

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Of all its files but the hidden ones, by name."""
        kept = self.folder.with_suffix(".json")
        with suppress(HbenchError):
            return read_document(kept, HubFiles).sizes
        from huggingface_hub import HfApi, RepoFile

        with self._asking():
            api = HfApi(os.environ.get("HF_ENDPOINT"))
            tree = api.list_repo_tree(self.repo, recursive=True, revision=self.revision, repo_type="dataset")
            files = list(islice((entry for entry in tree if isinstance(entry, RepoFile)), MAX_FILES + 1))
        if len(files) > MAX_FILES:
            raise HbenchError(f"{self.repo} holds more than {MAX_FILES:,} files, which is the limit.")
        sizes = {file.path: file.size for file in files if not re.search(r"(^|/)\.|^/|[\\:]", file.path)}
        write_document(kept, HubFiles(sizes=sizes), indent=-1)
        return sizes

    def fetch(self, name: str) -> Path:
        if not self._has(name):
            from huggingface_hub import hf_hub_download

            with self._asking():
                hf_hub_download(
                    self.repo,
                    name,
                    repo_type="dataset",
                    revision=self.revision,
                    local_dir=self.folder,
                    endpoint=os.environ.get("HF_ENDPOINT"),
                    force_download=(self.folder / name).exists(),
                )
        return self.folder / name

    def fetch_all(self, names: Iterable[str]) -> None:
        if not (missing := [name for name in names if not self._has(name)]):
            return
        if sum(map(self.sizes.__getitem__, missing)) > MAX_BYTES:
            raise HbenchError(f"{self.repo} is over {MAX_BYTES // 10**9} GB, the limit. Choose a smaller `config`.")
        with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
            list(with_progress(pool.map(self.fetch, missing), f"Downloading {self.repo}", len(missing)))

    def _has(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and path.stat().st_size == self.sizes[name]

    def _commit(self) -> str | None:
        from huggingface_hub import HfApi

        with self._asking():
            return HfApi(os.environ.get("HF_ENDPOINT")).dataset_info(self.repo, revision=self.revision or None).sha

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The client's errors have no common class: HTTP, files, Xet.
            cause = str(error).strip().partition("\n")[0]
            raise UnavailableError(
                f"Cannot get the Hub's data set {self.repo} ({cause}). Check `hub`, `revision` and the network. "
                "A private or gated one needs `hf auth login`."
            ) from error
