"""A kind, a protocol and a metric from another package reach evaluate, submit, verify and the site."""

import json
import os
import shutil
from pathlib import Path

import pytest

import hbench

ENTRY_POINTS = "".join(
    f"[hbench.{g}]\nlab = weighing:{g.upper()}\n" for g in ("kinds", "protocols", "metrics", "tasks")
)
ABOUT = dict.fromkeys(("title", "description", "licence", "credit", "citation"), "Lifted objects")
SCALES = """
class model:
    def __init__(self, off=0):
        self.off = off

    def weigh(self, objects):
        return [len(content) + self.off + len(content) % 3 for content in objects]
"""


@pytest.fixture
def extended(hbench_process, tmp_path):
    packages = tmp_path / "packages"
    (packages / "weighing-1.dist-info").mkdir(parents=True)
    (packages / "weighing-1.dist-info/METADATA").write_text("Name: weighing\nVersion: 1\n")
    (packages / "weighing-1.dist-info/entry_points.txt").write_text(ENTRY_POINTS)
    shutil.copy(Path(__file__).with_name("plugin") / "weighing.py", packages)
    manifest = {"format_version": 2, "name": "objects", "version": 1, "kind": "weight", "suite": "core", **ABOUT}
    (packages / "objects.json").write_text(json.dumps(manifest | {"tracks": [{"name": "grams", "unit": "id"}]}))
    paths = os.pathsep.join(filter(None, [str(packages), os.environ.get("PYTHONPATH")]))

    def run(*arguments):
        done = hbench_process(*arguments, env=os.environ | {"PYTHONPATH": paths})
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_fourth_kind_whose_metric_is_better_when_lower(extended):
    Path("scales.py").write_text(SCALES)
    extended("data", "freeze", "objects")
    for name, off in (("fine", 0), ("coarse", 9)):
        printed = json.loads(extended("evaluate", "scales", "--set", f"off={off}", "--json"))
        assert printed["results"][0]["above_chance"]
        extended("submit", printed["run"], "--name", name)
    ranks = {row.split()[3]: row for row in extended("verify").splitlines() if row.startswith("objects ")}
    assert "1 of 2" in ranks["fine"] and "2 of 2" in ranks["coarse"]
    extended("leaderboard", "build")
    page = Path("site/tasks/objects.html").read_text()
    assert "Error in grams" in page and page.index("models/fine.html") < page.index("models/coarse.html")


def test_a_protocol_and_a_metric_for_eeg_which_earlier_submissions_lack(extended, mirror, cli):
    cli("submit", hbench.evaluate("majority", "eeg-laser", tracks="ps").path)
    printed = json.loads(extended("evaluate", "random", "--task", "eeg-laser", "--track", "ps-late", "--json"))
    [result] = printed["results"]
    assert result["items"] == 4618 - 29 * 30 and result["metrics"]["worst_recall"]["high"] < 0.5
    extended("submit", printed["run"])
    assert "2 passed" in extended("verify")
    extended("leaderboard", "build")
    assert all(words in Path("site/tasks/eeg-laser.html").read_text() for words in ("Ps-late", "Worst recall"))
