"""From submissions and task manifests to the files of a static site."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from hbench import HbenchError
from hbench.sdk import Manifest, read_report, read_submissions, some_of, standings, tasks
from hbench_leaderboard.comparison import comparison_files
from hbench_leaderboard.content import Site, gather
from hbench_leaderboard.downloads import download_files
from hbench_leaderboard.links import links_of
from hbench_leaderboard.pages import page_files

STATIC = Path(__file__).parent / "static"


def site_files(
    submissions: Path,
    verification: Path | None = None,
    *,
    repository: str | None = None,
    manual: Path | None = None,
    require_ranks: bool = False,
    manifests: Sequence[Manifest] | None = None,
) -> dict[str, bytes]:
    """Each file's content by its path. By default, for every installed task."""
    if manifests is None:
        manifests = [task.manifest for task in tasks().values()]
    site = gather(read_submissions(submissions), manifests, read_report(verification) if verification else None)
    if require_ranks:
        _check_no_rank_is_lost(site, manifests)
    links = links_of(submissions, repository, manual)
    texts = chain(comparison_files(site), download_files(site), page_files(site, links))
    return dict(chain(_static_files(), links.manual_files(), ((path, text.encode()) for path, text in texts)))


def _check_no_rank_is_lost(site: Site, manifests: Sequence[Manifest]) -> None:
    if not site.verified:
        raise HbenchError("--require-ranks needs --verification, with a report from `hbench verify --json`.")
    doubted = {(row.submission.id, row.entry.stem): row.submission for row in site.rows if not row.trusted}
    submissions = {submission.id: submission for submission in doubted.values()}
    as_claimed = (standing for ranking in standings(submissions.values(), manifests) for standing in ranking.standings)
    lost = [s for s in as_claimed if s.ranks and (s.submission.id, s.entry.stem) in doubted]
    if names := dict.fromkeys(f"{standing.submission.id} on {standing.entry.task}" for standing in lost):
        raise HbenchError(
            f"The site would lose the ranks of {some_of(names)}, which did not pass verification. The report says "
            "why. If a download failed, run `hbench verify --json` again."
        )


def _static_files() -> Iterator[tuple[str, bytes]]:
    yield ".nojekyll", b""  # Or GitHub Pages drops a page whose name begins with an underscore.
    for path in sorted(STATIC.rglob("*.*")):
        yield path.relative_to(STATIC.parent).as_posix(), path.read_bytes()
