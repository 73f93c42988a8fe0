"""hbench evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from hbench._util.errors import HbenchError
from hbench.cli import options

app = typer.Typer()


@app.command()
def evaluate(
    model: Annotated[str | None, typer.Argument(metavar="MODEL", help=options.MODEL_HELP, show_default=False)] = None,
    task: Annotated[list[str] | None, typer.Option(help="A task's name or a task.toml. May be repeated.")] = None,
    suite: Annotated[
        str | None, typer.Option(metavar="demo|dev|core|papers", help="Each of its tasks that fits.")
    ] = None,
    track: Annotated[list[str] | None, typer.Option(help="Only these tracks, such as sr-calibrated.")] = None,
    metric: Annotated[list[str] | None, typer.Option(help="A further metric, such as ranx's mrr.")] = None,
    settings: options.Settings = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Average over the seeds 0 to N-1.")] = 1,
    zero_shot: Annotated[bool, typer.Option("--zero-shot", help="Skip `fit`.")] = False,
    train_on: Annotated[str | None, typer.Option(metavar="TASK", help="Fit once on all of this task instead.")] = None,
    prompt: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[TRACK=]TEXT", help="In place of a touch task's, with {} for the class. May be repeated."
        ),
    ] = None,
    shares: options.Shares = None,
    device: options.Device = None,
    jobs: options.Jobs = 1,
    cluster: options.Cluster = None,
    out: options.RunsFolder = Path("runs"),
    resume: Annotated[Path | None, typer.Option(metavar="DIR", help="Finish an interrupted run.")] = None,
    json: options.Json = False,
) -> None:
    """Run a model and score it. By default, on each core task that it fits."""
    if resume and any((model, task, suite, track, settings, seeds != 1, zero_shot, train_on, prompt, device)):
        raise HbenchError(
            "--resume finishes a run as it was planned. Give it only --shares, --jobs, --cluster, --metric or --json."
        )
    if not (model or resume):
        raise HbenchError("Name a model, as in: hbench evaluate classic --suite demo. `hbench models` lists ours.")
    from hbench.runs import evaluation

    with options.quiet_stdout():
        if resume:
            run = evaluation.resume(resume, shares=shares or (), jobs=jobs, cluster=cluster).with_metrics(*metric or ())
        else:
            run = evaluation.evaluate(
                model,
                task or (),
                suite=suite,
                tracks=track or (),
                metrics=metric or (),
                settings=options.parse_settings(settings),
                seeds=seeds,
                zero_shot=zero_shot,
                train_on=train_on,
                prompts=prompt or (),
                shares=shares or (),
                device=device,
                jobs=jobs,
                cluster=cluster,
                out=out,
            )
    options.show_run(run, json)


@app.command()
def fit(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=options.MODEL_HELP)],
    task: options.TaskName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new file, which Python's pickle.load reads.")],
    track: Annotated[str | None, typer.Option(help="Whose classes it learns. By default, the task's first.")] = None,
    settings: options.Settings = None,
    device: options.Device = None,
) -> None:
    """Fit a model on all of a task, and save it for your own use."""
    from hbench.runs import fitting

    if out.exists():
        raise HbenchError(f"{out} exists already. Choose another name with --out.")
    with options.quiet_stdout():
        fitting.fit_and_save(model, task, track, options.parse_settings(settings), device, out)
    print(f"Wrote {out}. It is a pickle, so load only your own, where the model's code can be imported.")
