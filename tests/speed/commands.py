"""Each command as a whole process on the core tasks, and our start beside MTEB's and ranx's. Needs HBENCH_MIRROR."""

import json
import os
import sys
import tempfile
from pathlib import Path

from side_by_side import RATIO_COLUMNS, hbench, in_turns, once, python, ratio_cells, show

CORE = ("hapticcap-core", "physiclear", "eeg-laser")
FIRST_RANX = (
    "import ranx; ranx.evaluate({'q': {'d': 1}}, {'q': {'d': 0.9}}, ['ndcg@10', 'precision@10', 'recall@10', 'map@10'])"
)
IN_PYTHON = {
    "hbench.compare": "hbench.compare(*{runs!r})",
    "hbench.load_task": "hbench.load_task({task!r})",
    "to_dataset": "hbench.load_task({task!r}).to_dataset()",
}
ENCODER = """
class model:
    def encode_vibration(self, signals):
        return [[signal.samples.std(), abs(signal.samples).max()] for signal in signals]
"""


def starts(scratch):
    mteb = [Path(sys.executable).with_name("mteb"), "--help"]
    runs = in_turns({"--help": hbench("--help"), "tasks": hbench("tasks"), "mteb": mteb}, repeats=5)
    rows = [(f"hbench {name}", "mteb --help", *ratio_cells(runs[name], runs["mteb"])) for name in ("--help", "tasks")]
    ours = once(*hbench("evaluate", "random", "--task", "demo-retrieval"))
    ranx = once(*python("-c", FIRST_RANX), env=os.environ | {"NUMBA_CACHE_DIR": f"{scratch}/numba"})
    rows.append(("The first evaluation, caches empty", "ranx", *ratio_cells(ours, ranx)))
    show("Starting", ("Ours", "Peer", *RATIO_COLUMNS), rows)


def cell(measured):
    return f"{measured.seconds:.1f} s, {measured.megabytes:.0f} MB"


def commands():
    table = {}
    for task in CORE:
        row = {"data prepare": once(*hbench("data", "prepare", task))}
        evaluate = {model: hbench("evaluate", model, "--task", task, "--json") for model in ("random", "classic")}
        row["evaluate random"] = in_turns({"random": evaluate["random"]})["random"]
        row["evaluate classic"] = once(*evaluate["classic"])
        random, classic = (json.loads(row[f"evaluate {model}"].output)["run"] for model in evaluate)
        others = {
            "data audit": ("data", "audit", task),
            "data export": ("data", "export", task),
            "inspect": ("inspect", classic),
            "compare": ("compare", random, classic),
            "table": ("table", random, classic),
            "fit classic": ("fit", "classic", task, "--out", f"{task}.pkl"),
            "submit": ("submit", classic, "--name", task),
            "verify": ("verify", f"submissions/{task}"),
        }
        table[task] = row | {name: once(*hbench(*words)) for name, words in others.items()}
        for name, call in IN_PYTHON.items():
            table[task][name] = once(*python("-c", f"import hbench; {call.format(task=task, runs=(random, classic))}"))
    show(
        "Commands", ("Command", *CORE), [(name, *(cell(table[task][name]) for task in CORE)) for name in table[CORE[0]]]
    )
    once(*hbench("new", "retrieval", "my_model"))
    Path("encoder.py").write_text(ENCODER)
    rest = [
        ("check", "my_model"),
        ("evaluate", "probe:encoder", "--task", "hapticcap-core"),
        ("evaluate", "classic", "--task", "eeg-laser", "--train-on", "eeg-laser-large"),
        ("analyse", classic),
        ("leaderboard", "build"),
        ("reproduce", "hapticcap", "--dry-run"),
    ]
    show("Other commands", ("Command", "Cost"), [(" ".join(words[:2]), cell(once(*hbench(*words)))) for words in rest])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["HBENCH_HOME"] = f"{scratch}/home"
        starts(scratch)
        commands()
