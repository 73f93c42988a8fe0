"""The commands that the baselines add to `hbench`."""

import typer

from hbench_baselines.papers import cli as papers

app = typer.Typer()
app.add_typer(papers.app)
