"""hbench reproduce"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from hbench import HbenchError
from hbench.sdk import Format, options

app = typer.Typer()


@app.command()
def reproduce(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="hapticcap, tlv or ps-vs-sr.")],
    table: Annotated[
        list[str] | None, typer.Option(metavar="N", help="Only this table or figure. May be repeated.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan and every cell; run nothing.")] = False,
    suite: Annotated[
        str, typer.Option(metavar="papers|core|demo", help="The paper's data, real stand-ins, or toy size.")
    ] = "papers",
    settings: options.Settings = None,
    form: options.Form = Format.terminal,
    out: options.RunsFolder = Path("runs"),
    jobs: options.Jobs = 1,
    cluster: options.Cluster = None,
    device: options.Device = None,
) -> None:
    """Rebuild a paper's tables. Our values stand beside the reported ones. Repeat it to resume."""
    from hbench.sdk import Workers, say
    from hbench_baselines.papers.catalog import choose_exhibits
    from hbench_baselines.papers.planning import plan_table, steps_of
    from hbench_baselines.papers.presenting import Reproduced, as_records, tally
    from hbench_baselines.papers.running import fill, obtain_all
    from hbench_baselines.papers.sources import Bench, State

    paper = paper.lower()
    exhibits = choose_exhibits(paper, suite, table or (), options.parse_settings(settings))
    bench, steps = Bench(out, Workers(jobs, cluster), device), steps_of(exhibits)
    folder = out / "reproduced" / f"{paper}-{suite}"
    plan_is_output = dry_run and form is not Format.csv
    with nullcontext() if plan_is_output else options.quiet_stdout():
        plan_table(f"{paper}, suite {suite}", steps, bench).show(form if plan_is_output else Format.terminal)
        obtained = None if dry_run else obtain_all(steps, bench)
    reproduced = [Reproduced(paper, part, [fill(cell, obtained) for cell in part.cells]) for part in exhibits]
    tables = [as_records(reproduced)] if form is Format.csv else [t for part in reproduced for t in part.tables(form)]
    for shown in tables:
        shown.show(form)
    say(tally(reproduced))
    if dry_run:
        return
    for part in reproduced:
        part.save(folder, form)
    say(f"Saved in {folder}")
    if failed := [filled for part in reproduced for filled in part.cells if filled.state is State.failed]:
        raise HbenchError(
            f"{len(failed):,} of the cells failed. The first reason: {failed[0].detail}\n"
            "Mend that and repeat the command: finished runs and folds are kept."
        )
