"""From submissions and task manifests to a folder of static files."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from hbench.sdk import Manifest, read_report, read_submissions, tasks
from hbench_leaderboard.comparison import comparison_files
from hbench_leaderboard.content import gather
from hbench_leaderboard.downloads import download_files
from hbench_leaderboard.folder import check_replaceable, write_folder
from hbench_leaderboard.pages import page_files

STATIC = Path(__file__).parent / "static"


def build_site(
    out: Path, submissions: Path, verification: Path | None = None, manifests: Sequence[Manifest] | None = None
) -> None:
    """By default, for every installed task."""
    check_replaceable(out)
    if manifests is None:
        manifests = [task.manifest for task in tasks().values()]
    site = gather(read_submissions(submissions), manifests, read_report(verification) if verification else None)
    write_folder(out, chain(_static_files(), comparison_files(site), download_files(site), page_files(site)))


def _static_files() -> Iterator[tuple[str, bytes]]:
    yield ".nojekyll", b""  # Or GitHub Pages drops a page whose name begins with an underscore.
    for path in sorted(STATIC.rglob("*.*")):
        yield path.relative_to(STATIC.parent).as_posix(), path.read_bytes()
