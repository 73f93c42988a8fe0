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
Repository = Annotated[
    str | None,
    typer.Option(metavar="URL", help="For the pages' links. By default, the clone's origin, if that is a web address."),
]
Manual = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A built manual to copy in. Without it, pages link to the repository's docs."),
]


@commands.command()
def build(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or an earlier build.")] = Path("site"),
    submissions: Submissions = SUBMISSIONS,
    verification: Verification = None,
    repository: Repository = None,
    manual: Manual = None,
    require_ranks: Annotated[
        bool, typer.Option("--require-ranks", help="Fail if an entry lacks a rank only because it is not verified.")
    ] = False,
) -> None:
    """Write the static site. It needs no data, torch or network."""
    from hbench_leaderboard.building import site_files
    from hbench_leaderboard.folder import check_replaceable, write_folder

    check_replaceable(out)
    if manual and out.resolve().is_relative_to(manual.resolve()):
        raise HbenchError(f"{out} is within the manual, which is copied into it. Name another folder with --out.")
    files = site_files(submissions, verification, repository=repository, manual=manual, require_ranks=require_ranks)
    write_folder(out, files)
    print(f"Built the site. Open {(out / 'index.html').resolve().as_uri()}")


@commands.command()
def serve(
    site: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A built site. By default, a fresh build.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    submissions: Submissions = SUBMISSIONS,
    verification: Verification = None,
    repository: Repository = None,
    manual: Manual = None,
) -> None:
    """Preview the site, on this machine only."""
    from hbench_leaderboard.building import site_files
    from hbench_leaderboard.serving import serve_site

    if site and (verification or repository or manual or submissions != SUBMISSIONS):
        raise HbenchError(f"{site} is served as it was built. Leave it out to use the options of a build.")
    serve_site(site or site_files(submissions, verification, repository=repository, manual=manual), port)
