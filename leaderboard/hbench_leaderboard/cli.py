"""hbench leaderboard"""

from pathlib import Path
from typing import Annotated

import typer

from hbench import HbenchError

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Build or preview the leaderboard's site.")
app.add_typer(commands, name="leaderboard")

SUBMISSIONS = Path("submissions")
Submissions = Annotated[Path, typer.Option(metavar="DIR", help="The folder of submissions.")]
Verification = Annotated[
    Path | None,
    typer.Option(metavar="REPORT.json", help="From `hbench verify --json`. Only what passed is then ranked."),
]


@commands.command()
def build(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or an earlier build.")] = Path("site"),
    submissions: Submissions = SUBMISSIONS,
    verification: Verification = None,
) -> None:
    """Write the static site. It needs no data, torch or network."""
    from hbench_leaderboard.building import build_site

    build_site(out, submissions, verification)
    print(f"Built the site. Open {(out / 'index.html').resolve().as_uri()}")


@commands.command()
def serve(
    site: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A built site. By default, a fresh temporary build.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    submissions: Submissions = SUBMISSIONS,
    verification: Verification = None,
) -> None:
    """Preview the site, on this machine only."""
    from tempfile import TemporaryDirectory

    from hbench_leaderboard.building import build_site
    from hbench_leaderboard.serving import serve_site

    if site and (verification or submissions != SUBMISSIONS):
        raise HbenchError(f"{site} is served as it was built. Leave it out to use --submissions or --verification.")
    with TemporaryDirectory(prefix="hbench-site-") as scratch:
        if site is None:
            site = Path(scratch) / "site"
            build_site(site, submissions, verification)
        serve_site(site, port)
