"""`hbench table`, through public names alone."""

import csv
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from statistics import stdev

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace as changed

import hbench
from own.labs import feature_lab, touch_lab, vibration_lab


class Cut:
    note = "A stand-in."

    def __init__(self, level=0.5, noise=0):
        self.level, self.noise = level, noise

    def fit(self, X, y):
        self.level += self.noise * np.random.randn()

    def predict(self, X):
        return (X.mean(axis=1) < self.level).astype(int)


def copied(run, folder, **plan):
    return replace(run, path=Path(folder), plan=changed(run.plan, **plan))


def cells(table, *columns):
    return [tuple(row) for row in table.to_frame()[list(columns)].to_numpy()]


def test_from_a_labs_files_to_a_table_in_each_format(cli):
    feature_lab(subjects=8, name="lab")
    runs = [hbench.evaluate(Cut, "task.toml", settings={"level": level, "noise": 0}) for level in (0.5, 0.45, 9)]
    frame = hbench.table(runs, tracks="ps").to_frame().sort_values("value", ascending=False)
    assert list(frame["mark"]) == ["best", "tie", ""] and frame["model"].iloc[2] == "Cut (level=9)"
    best = frame.iloc[0]
    value, interval = f"{100 * best.value:.1f}", f"[{100 * best.low:.1f}, {100 * best.high:.1f}]"
    paths = [run.path for run in runs]
    terminal, markdown, latex = (cli("table", *paths, "--format", form) for form in ("terminal", "markdown", "latex"))
    assert f"{value} best" in terminal and interval in terminal
    assert f"**{value}** {interval}" in markdown and "| Chance | 50.0 | 50.0 |" in markdown
    assert rf"\textbf{{{value}}}" in latex and r"\underline{" in latex
    assert all("(1) A stand-in." in text and "Cut (level=9) (1)" in text for text in (terminal, markdown, latex))
    rows = {row["Model"]: row for row in csv.DictReader(cli("table", *paths, "--format", "csv").splitlines())}
    assert float(rows[best.model]["lab ps balanced_accuracy % low"]) == pytest.approx(100 * best.low, abs=1e-4)
    assert rows[best.model]["Notes"] == "A stand-in."
    # The reports are unrelated to the features, so whoever has the highest score there is at chance.
    assert {s["mark"] for s in json.loads(cli("table", *paths, "--json"))["scores"] if s["track"] == "sr"} == {""}
    assert sorted(cells(hbench.table("runs"), "model", "value")) == sorted(cells(hbench.table(runs), "model", "value"))
    assert pd.concat(run.to_frame() for run in runs)["model"].nunique() == 3


@pytest.mark.parametrize(("lab", "track", "metric"), [(touch_lab, "label", "accuracy"), (vibration_lab, "all", "map")])
def test_the_spread_is_that_of_each_seed_scored_alone(lab, track, metric):
    lab()
    run = hbench.evaluate("random", "task.toml", tracks=track, seeds=3)
    predictions = run.predictions(run.results[0].task)
    alone = [
        hbench.score("task.toml", predictions.filter(seed=seed).drop("seed"), mode="zero-shot") for seed in range(3)
    ]
    spread = stdev(one.results[0].metrics[metric].value for one in alone)
    table = hbench.table(run, metric=metric)
    assert spread > 0 and cells(table, "sd") == [(pytest.approx(spread),)]
    assert f"± {100 * spread:.1f}" in table.markdown() and "of 3 seeds" in table.markdown()


def test_a_spread_that_cannot_be_had_is_said_to_be_missing():
    vibration_lab()
    run = hbench.evaluate("random", "task.toml", seeds=2)
    [predictions] = (path for path in run.path.rglob("*.csv*"))
    predictions.unlink()
    assert "Their spread needs its predictions" in hbench.table(run).markdown()


def test_a_models_runs_on_different_tasks_share_a_row_and_gaps_show(made, submitted):
    text = hbench.table(made("eeg"), made("demo"), submitted("good").folder, tracks="ps").markdown()
    assert text.count("| random") == 1 and "| \N{EN DASH} |" in text
    assert "demo-eeg (synthetic)" in text and "Synthetic data: demo-eeg." in text


def test_only_results_of_the_same_data_and_division_compete(made, submitted):
    assert cells(hbench.table(made("good"), made("bad"), tracks="ps"), "mark") == [("best",), ("",)]
    seen = hbench.table(submitted("good", trained_on=["eeg"]), made("bad"), tracks="ps")
    assert cells(seen, "mark") == [("",), ("",)] and "| trained on this data, and in each fold |" in seen.markdown()
    other = replace(made("bad"), results=[changed(result, digest="0") for result in made("bad").results])
    apart = hbench.table(made("good"), other, tracks="ps")
    assert cells(apart, "mark") == [("",), ("",)] and "separate columns" in apart.markdown()


def test_runs_with_other_prompts_are_named_by_them_and_compete_apart():
    touch_lab()
    runs = [hbench.evaluate("random", "task.toml", prompts=prompts) for prompts in ((), ["feels {}"])]
    (first, own), (second, other) = cells(hbench.table(runs), "model", "mode")
    assert (first, second, other) == ("random", "random (prompt=feels {})", f"{own}, other prompts")


def test_any_metrics_each_where_it_applies(made):
    table = hbench.table(made("eeg"), made("retrieval"), tracks=["ps", "all"], metric=["macro_f1", "hits@5"])
    assert cells(table, "track", "metric") == [("ps", "macro_f1"), ("all", "hits@5")]
    assert "ps, macro_f1 % |" in table.markdown() and "all, hits@5 |" in table.markdown()
    with pytest.raises(hbench.HbenchError, match="together"):
        hbench.table(made("eeg"), made("retrieval"), tracks="ps", metric="map")


@pytest.mark.parametrize(
    ("plans", "names"),
    [
        ([{"settings": {"net": {"lr": lr, "depth": 2}}} for lr in (1, 0.1)], ["net.lr=1", "net.lr=0.1"]),
        ([{"settings": {"w": f"/home/me/{n}.pt"}} for n in "ab"], ["w=a.pt", "w=b.pt"]),
        ([{"settings": {"w": {"$path": f"/home/me/{n}/x.pt"}}} for n in "ab"], ["w=a/x.pt", "w=b/x.pt"]),
        ([{"code_digest": digit * 64} for digit in "12"], ["code=111111", "code=222222"]),
        ([{"device": device} for device in ("cpu", "cuda")], ["device=cpu", "device=cuda"]),
        ([{}, {}], ["run=0", "run=1"]),
    ],
)
def test_runs_of_one_model_are_named_by_what_differs(made, plans, names):
    runs = [copied(made("good"), str(number), **plan) for number, plan in enumerate(plans)]
    assert cells(hbench.table(runs, tracks="ps"), "model") == [(f"Threshold ({name})",) for name in names]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_latex_compiles_with_any_name_and_any_size(made, packages):
    names = ["[a]_b & 5% $#~^\\{x}", '*"--<|>`', "José Škoda ąð β→Δ", "触覚 Ж \U0001f600", *map(str, range(16))]
    runs = [copied(made("good"), f"run{number}", model=name) for number, name in enumerate(names)]
    text = hbench.table(runs, made("retrieval"), made("touch"), metric=["accuracy", "balanced_accuracy", "map"]).latex()
    assert text.count(r"\begin{table}") > 2
    document = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}\listoftables" + "\n"
    Path("paper.tex").write_text(document + text + r"\end{document}", "utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-800:]
    assert "graphicx" not in packages or not (b"Overfull" in done.stdout or b"too large" in done.stdout)
