"""hbench submit, verify and compare. The commands of `exchange` and `hub` join them here."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from hbench._util.documents import to_json
from hbench._util.progress import say
from hbench.cli import exchange, hub, options
from hbench.formats.rendering import Format

app = typer.Typer()
app.add_typer(exchange.app)
app.add_typer(hub.app)

REFUSED, NOT_VERIFIED = 1, 3


@app.command()
def submit(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder made by `evaluate` or `score`.")],
    name: Annotated[
        str | None, typer.Option(help="On the leaderboard. By default, the one it was submitted under, or the model's.")
    ] = None,
    summary: Annotated[str | None, typer.Option(help="A sentence on what the model is.")] = None,
    author: Annotated[list[str] | None, typer.Option(help="May be repeated.")] = None,
    link: Annotated[list[str] | None, typer.Option(metavar="LABEL=URL", help="Such as code=https://...")] = None,
    licence: Annotated[str | None, typer.Option("--licence", "--license", help="Of the model.")] = None,
    parameters: Annotated[int | None, typer.Option(help="By default, what the model says.")] = None,
    training_data: Annotated[str | None, typer.Option(help="What it learnt from before the evaluation.")] = None,
    trained_on: Annotated[
        list[str] | None, typer.Option(metavar="TASK", help="A task whose data is among that. May be repeated.")
    ] = None,
    designed_on: Annotated[
        list[str] | None,
        typer.Option(metavar="TASK", help="A task whose test items guided its design or settings. May be repeated."),
    ] = None,
    command: Annotated[str | None, typer.Option(help="Reproduces the run. By default, the run's own.")] = None,
    task: Annotated[list[str] | None, typer.Option(help="Only these tasks of the run.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite your earlier results.")] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder of submissions.")] = Path("submissions"),
    pr: Annotated[bool, typer.Option("--pr", help="Open the pull request, through gh.")] = False,
) -> None:
    """Make a submission of a run. If one of yours has the same name, the run's tasks are added to it."""
    from hbench.runs.run import load_run
    from hbench.submissions import pull_request, writing
    from hbench.submissions.summary import summarise

    fields = {
        "name": name and name.strip(),
        "summary": summary,
        "authors": author and [one.strip() for one in author],
        "links": link and dict(map(_labelled, link)),
        "licence": licence,
        "parameters": parameters,
        "training_data": training_data,
        "trained_on": trained_on,
        "designed_on": designed_on,
    }
    stated = {field: value for field, value in fields.items() if value not in (None, [])}
    submission = writing.submit(
        load_run(run), out, stated, tasks=task or (), command=command, replace=replace, held_only=pr
    )
    held = ", ".join(f"{entry.task} ({entry.mode})" for entry in submission.entries)
    print(f"Wrote {submission.folder}, with {held}.")
    description = submission.description
    wanted = {
        "--author": description.authors,
        "--link code=URL": description.links.get("code"),
        "--licence": description.licence,
        "--training-data": description.training_data,
        "--command": all(entry.provenance.command for entry in submission.entries),
    }
    if unstated := [option for option, value in wanted.items() if not value]:
        say(f"To tell readers more, run this again with: {', '.join(unstated)}")
    if pr:
        _, tables = summarise([submission.folder])
        print(pull_request.open_pull_request(submission, "\n".join(table.markdown() for table in tables)))
    else:
        steps = pull_request.git_steps(submission)
        print("To propose it, run this again with --pr. Or, in your fork of hbench:", *steps, sep="\n  ")


def _labelled(link: str) -> tuple[str, str]:
    """A bare address is labelled by its host."""
    label, _, address = link.partition("=")
    if address and "://" not in label:
        return label.strip(), address.strip()
    return urlsplit(link.replace("[", "")).hostname or "link", link.strip()


@app.command()
def verify(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Submissions. By default, all of submissions/.")
    ] = None,
    allow_unverified: Annotated[
        bool, typer.Option("--allow-unverified", help="Exit with 0 where only an answer key is lacking.")
    ] = False,
    form: options.Form = Format.terminal,
    json: options.Json = False,
) -> None:
    """Recompute submitted scores. Exits with 1 if any is refused, and with 3 if any is not verified."""
    from hbench.submissions.summary import summarise
    from hbench.submissions.verifying import Verifier, folders_at

    folders = list(dict.fromkeys(folder for path in paths or [Path("submissions")] for folder in folders_at(path)))
    if json:
        report = Verifier().verify(folders)
        print(to_json(report))
    else:
        report, tables = summarise(folders)
        for table in tables[:1] if form is Format.csv else tables:
            table.show(form)
    statuses = {verdict.status for verdict in report.verdicts}
    if "refused" in statuses:
        raise typer.Exit(REFUSED)
    if "not verified" in statuses and not allow_unverified:
        raise typer.Exit(NOT_VERIFIED)


@app.command()
def compare(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN RUN...", help="Runs or submissions.")],
    task: Annotated[list[str] | None, typer.Option(help="Only these tasks.")] = None,
    track: Annotated[list[str] | None, typer.Option(help="Only these tracks.")] = None,
    metric: Annotated[
        str | None, typer.Option(help="Any of ours or of ranx's. By default, the ranking metric.")
    ] = None,
    form: options.Form = Format.terminal,
    json: options.Json = False,
) -> None:
    """Paired tests between models, and the ranks that follow."""
    from hbench import comparison

    compared = comparison.compare(*runs, tasks=task or (), tracks=track or (), metric=metric)
    if json:
        differences = [vars(difference) | {"better": difference.better} for difference in compared.differences]
        print(
            to_json({"format_version": 1, "differences": differences, "ranks": compared.ranks, "notes": compared.notes})
        )
        return
    tables = compared.tables()
    for table in tables[:1] if form is Format.csv else tables:
        table.show(form)
    if form is Format.csv:
        say("\n".join(tables[0].notes))
