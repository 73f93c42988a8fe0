"""The commands that the baselines add to `hbench`."""

import typer

from hbench_baselines.papers import cli as papers
from hbench_baselines.touch.tlv_link import cli as tlv

app = typer.Typer()
app.add_typer(papers.app)
app.add_typer(tlv.app)
