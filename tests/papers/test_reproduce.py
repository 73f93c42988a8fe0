import csv
import io
from dataclasses import replace
from pathlib import Path

import msgspec
import polars as pl
import pytest
from distributed import LocalCluster

import hbench
from hbench._util.errors import UnavailableError
from hbench.core import registry
from hbench_baselines.papers import caption_statistics, sources, tlv
from hbench_baselines.papers.sources import Cost, Evaluation

SUBJECTS = ["s1", "s2", "s3", "s4", "s5"]


@pytest.fixture
def smaller_demo(monkeypatch):
    """One fold of demo-retrieval and five subjects of demo-eeg: the recipes are tested, not their scores."""
    retrieval, eeg = (registry.tasks()[name] for name in ("demo-retrieval", "demo-eeg"))
    one_fold = msgspec.structs.replace(retrieval.manifest, key_digest=None, folds=retrieval.manifest.folds[:1])

    def fewer_subjects(manifest, source):
        imported = eeg.importer(manifest, source)
        return replace(imported, key=imported.key.filter(pl.col("subject").is_in(SUBJECTS)))

    unpinned = msgspec.structs.replace(eeg.manifest, key_digest=None)
    monkeypatch.setitem(registry.tasks(), retrieval.name, replace(retrieval, manifest=one_fold))
    monkeypatch.setitem(registry.tasks(), eeg.name, replace(eeg, manifest=unpinned, importer=fewer_subjects))


@pytest.fixture
def reproduce(cli):
    def run(*arguments):
        return by_place(cli("reproduce", *arguments, "--format", "csv"))

    return run


@pytest.fixture
def quick_tlv(monkeypatch):
    """Table 3, with a cheap model of our choice behind each row."""

    def use(**sources):
        rows = dict(zip(tlv.ABLATIONS, sources.values(), strict=False))
        recipes = {row: Evaluation(*source, Cost(3600, "A guess."), "A toy.") for row, source in rows.items()}
        monkeypatch.setattr(tlv, "_on_demo", lambda changes: recipes)
        return "tlv", "--suite", "demo", "--table", "3"

    return use


def by_place(text):
    return {(row["Table"], row["Row"].lstrip("'"), row["Column"]): row for row in csv.DictReader(io.StringIO(text))}


def run_of(cell):
    return hbench.load_run(cell["Run"])


def assert_all_measured(cells, runs):
    assert {cell["State"] for cell in cells.values()} <= {"stand-in", "reported only"}
    assert all(bool(cell["Ours"]) == (cell["State"] == "stand-in") for cell in cells.values())
    assert len(list(Path("runs").glob("*/results.json"))) == runs


def test_every_hapticcap_recipe_runs(reproduce, smaller_demo):
    cells = reproduce("hapticcap", "--suite", "demo")
    assert_all_measured(cells, runs=12 + 36 + 4 + 4)
    across = cells["Table 5", "Llama+AST, Sensory", "Emotional nDCG@10"]
    score = run_of(across).result("demo-retrieval", "in-batch@emotional").metrics["ndcg@10"]
    assert (across["Ours"], across["Chance"]) == (f"{score.value:.4f}", f"{score.chance:.4f}")
    assert "trained on sensory" in across["Model's note"]
    scratch = cells["Table 4", "T5+Encodec", "Association"]
    score = run_of(scratch).result("demo-retrieval", "in-batch@associative").metrics["precision@10"]
    assert scratch["Ours"] == f"{100 * score.value:.2f}" and "from scratch" in scratch["Model's note"]


def test_every_tlv_recipe_runs(reproduce):
    cells = reproduce("tlv", "--suite", "demo")
    assert_all_measured(cells, runs=5)
    cell = cells["Table 3", "-VL", "Hard/Soft"]
    assert cell["Ours"] == f"{100 * run_of(cell).result('demo-touch', 'hardness').metrics['accuracy'].value:.1f}"
    assert "no camera" not in cell["Model's note"]
    # Rank 16 on four 1024 x 1024 projections in each of 24 blocks, beside ViT-L-14's 304 million weights.
    tuned = 24 * 4 * 2 * 1024 * 16
    assert cells["Table 2", "TLV-Link", "Parameter tuning ratio"]["Ours"] == f"{tuned / (tuned + 304e6):.2%}"


def test_every_eeg_recipe_runs(reproduce, smaller_demo):
    cells = reproduce("ps-vs-sr", "--suite", "demo")
    assert_all_measured(cells, runs=3)
    cell = cells["Table 2", "UVF, EEG Conformer", "SR"]
    result = run_of(cell).result("demo-eeg", "sr")
    assert run_of(cell).model == "eeg-conformer" and cell["Ours"] == f"{100 * result.metrics['accuracy'].value:.1f}"
    assert cells["Figure 5", "DFF", "Match ratio"]["Ours"] == f"{100 * result.details['match_ratio']:.1f}"
    assert [c["Ours"] for place, c in cells.items() if place[:2] == ("Table 1", "DFF")] == ["5", "4", "12", "2"]
    assert len(list(Path("runs/reproduced/ps-vs-sr-demo").glob("figure-*.png"))) == 4


def test_a_second_call_reuses_finished_runs_and_plans_no_time_for_them(cli, reproduce, quick_tlv):
    arguments = quick_tlv(full=("random", "demo-touch"), same=("random", "demo-touch"))
    assert "1 of 1 steps are left: about 1.0 h" in cli("reproduce", *arguments, "--dry-run")
    first = reproduce(*arguments)
    assert "0 of 1 steps are left" in cli("reproduce", *arguments, "--dry-run")
    assert "1 of 1 steps are left" in cli("reproduce", *arguments, "--dry-run", "--device", "cpu")
    assert reproduce(*arguments) == first == by_place(Path("runs/reproduced/tlv-demo/table-3.csv").read_text())
    assert len(list(Path("runs").glob("*/run.json"))) == 1


def test_what_is_missing_stops_nothing_and_is_asked_for_once(reproduce, quick_tlv, monkeypatch):
    asked, load = [], sources.load_task_data

    def without_physiclear(task):
        if task.name != "physiclear":
            return load(task)
        asked.append(task.name)
        raise UnavailableError("Cannot download the videos.")

    monkeypatch.setattr(sources, "load_task_data", without_physiclear)
    Path("gated.py").write_text(
        "from hbench.sdk import UnavailableError\ndef model():\n    raise UnavailableError('Log in first.')"
    )
    cells = reproduce(
        *quick_tlv(
            a=("random", "physiclear"),
            b=("classic", "physiclear"),
            c=("gated.py", "demo-touch"),
            d=("random", "demo-touch"),
        )
    )
    found = [(cell["State"], cell["Detail"]) for place, cell in cells.items() if place[2] == "Material"]
    no_data = ("not run", "Cannot download the videos.")
    assert found == [no_data, no_data, ("not run", "Log in first."), ("stand-in", "A toy.")]
    assert asked == ["physiclear"]


def test_a_failure_stops_nothing_and_ends_in_an_error(reproduce, quick_tlv):
    Path("broken.py").write_text("def model():\n    return 1 / 0")
    with pytest.raises(hbench.HbenchError, match=r"3 of the cells failed.*ZeroDivisionError"):
        reproduce(*quick_tlv(a=("broken.py", "demo-touch"), b=("random", "demo-touch")))
    saved = by_place(Path("runs/reproduced/tlv-demo/table-3.csv").read_text())
    assert [saved["Table 3", row, "Material"]["State"] for row in ("TLV-Link", "-TV")] == ["failed", "stand-in"]


def test_n_grams_stay_within_a_caption():
    captions = pl.DataFrame({"category": "sensory", "text": ["Buzz buzz.", "buzz BUZZ", "tap"]})
    assert caption_statistics.distinct_share("sensory", 2, captions).value == f"{2 / 3:.4f}"
    assert caption_statistics.entropy_bits("sensory", 2, captions).value == "0.9183"


def test_tables_1_and_8_of_the_real_captions(reproduce, mirror):
    cells = reproduce("hapticcap", "--table", "1", "--table", "8")
    assert {cell["State"] for cell in cells.values()} == {"paper's data"}
    assert cells["Table 1", "Total", "Full Dataset"]["Ours"] == f"{9 * 10_168:,}"
    for (table, *_), cell in cells.items():
        if table == "Table 8":
            assert float(cell["Ours"]) == pytest.approx(float(cell["Reported"]), rel=0.04)


def test_local_processes_and_a_cluster_fill_the_same_cells(reproduce, quick_tlv):
    table = quick_tlv(first=("random", "demo-touch"), second=("classic", "demo-touch"))

    def ours(out, *options):
        return {place: cell["Ours"] for place, cell in reproduce(*table, "--out", out, *options).items()}

    alone = ours("alone")
    assert sum(map(bool, alone.values())) == 6
    assert ours("processes", "--jobs", 2) == alone
    with LocalCluster(host="127.0.0.1", dashboard_address=None, n_workers=2, threads_per_worker=1) as cluster:
        assert ours("cluster", "--cluster", cluster.scheduler_address) == alone
        assert cluster.scheduler.n_tasks == 1 + 5  # The model without fit runs its folds as one.
