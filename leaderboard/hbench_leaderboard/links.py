"""Where the repository and the manual are. Neither address is ever guessed."""

import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from hbench import HbenchError
from hbench.sdk import say

MANUAL = "manual"


@dataclass(frozen=True)
class Links:
    repository: str | None
    built_manual: Path | None

    def manual(self, root: str) -> str | None:
        """`root` leads from a page to the top of the site."""
        if self.built_manual:
            return f"{root}{MANUAL}/index.html"
        return self.repository and f"{self.repository}/tree/HEAD/docs"

    def manual_files(self) -> Iterator[tuple[str, bytes]]:
        """Without the hidden ones, in which a generator keeps its cache."""
        if folder := self.built_manual:
            for path in sorted(folder.rglob("*")):
                name = f"{MANUAL}/{path.relative_to(folder).as_posix()}"
                if path.is_file() and "/." not in name:
                    yield name, path.read_bytes()


def links_of(submissions: Path, repository: str | None, manual: Path | None) -> Links:
    if manual and not (manual / "index.html").is_file():
        raise HbenchError(f"{manual} has no index.html. Build the manual first, and give --manual its folder of pages.")
    address = _web_address(repository or _origin(submissions))
    if repository and not address:
        raise HbenchError("--repository takes the repository's web address, such as https://HOST/OWNER/NAME.")
    if not address:
        say("The pages do not link to the repository, because git knows no web address of it. Give --repository URL.")
    return Links(address, manual)


def _origin(folder: Path) -> str:
    with suppress(OSError):
        command = ["git", "-C", str(folder), "config", "--get", "remote.origin.url"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return ""


def _web_address(text: str) -> str | None:
    """Without a user name or token, which a remote's address may hold."""
    with suppress(ValueError):
        url = urlsplit(text.strip())
        if url.scheme in ("http", "https") and url.hostname:
            return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/').removesuffix('.git')}"
    return None
