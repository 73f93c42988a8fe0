import csv
import io
import socket
from collections import Counter
from pathlib import Path

import pytest

from hbench import HbenchError
from hbench.kinds import find_kind
from hbench.own.loading import find_task
from hbench_baselines.papers.catalog import PAPERS, choose_exhibits
from hbench_baselines.papers.declaration import printed
from hbench_baselines.papers.planning import steps_of
from hbench_baselines.papers.sources import Evaluation
from hbench_baselines.retrieval.framework.settings import choose

CELLS = {
    "hapticcap": {"Table 1": 10, "Table 2": 168, "Table 3": 288, "Table 4": 20}
    | {"Table 5": 72, "Table 6": 20, "Table 7": 24, "Table 8": 18},
    "tlv": {"Table 1": 18, "Table 2": 8, "Table 3": 12},
    "ps-vs-sr": {"Table 1": 16, "Table 2": 48, "Figure 5": 4, "Figure 6": 4, "Figure 7": 4}
    | {"Figure 8": 8, "Figure 9": 12},
}


def cells(paper, suite="papers", **changes):
    exhibits = choose_exhibits(paper, suite, (), changes)
    return {(part.number, cell.row, cell.column): cell for part in exhibits for cell in part.cells}


@pytest.mark.parametrize("suite", ["papers", "core", "demo"])
@pytest.mark.parametrize("paper", PAPERS)
def test_a_dry_run_accounts_for_every_cell_and_touches_nothing(paper, suite, cli, empty_home, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a dry run used the network"))
    rows = list(csv.DictReader(io.StringIO(cli("reproduce", paper, "--suite", suite, "--dry-run", "--format", "csv"))))
    assert Counter(row["Table"] for row in rows) == CELLS[paper]
    assert len({(row["Table"], row["Row"], row["Column"]) for row in rows}) == len(rows)
    assert all(row["Detail"] for row in rows if row["State"] != "planned: paper's data")
    assert not any(row["Ours"] for row in rows) and not list(Path().iterdir())
    if suite == "demo":
        assert {row["State"] for row in rows} <= {"planned: stand-in", "reported only"}


@pytest.mark.parametrize("suite", ["papers", "core"])
def test_every_run_names_a_real_task_and_valid_settings(suite):
    for step in steps_of([part for paper in PAPERS for part in choose_exhibits(paper, suite, (), {})]):
        if isinstance(run := step.source, Evaluation):
            manifest = find_task(run.task).manifest
            assert find_kind(manifest.kind).chosen_tracks(manifest, run.tracks)
            assert bool(run.stand_in) == (suite == "core")
            if run.model == "hapticcap-framework":
                assert choose(**run.settings).loss == "paper"


def test_misprints_and_gaps_stay_as_printed():
    found = cells("hapticcap")
    assert found["3", "Llama+WavVec", "Associative R@10, full"].reported == "24.67"
    assert found["2", "Mistral+AST", "nDCG@10, full"].reported == "0.46002"
    assert [place[1:] for place, cell in found.items() if not cell.reported] == [
        ("BERT+WavVec", "Emotional R@10, full"),
        ("BERT+EnCodec", "Associative R@10, full"),
    ]


def test_tables_share_their_runs():
    found = cells("hapticcap")
    main = found["2", "T5+AST", "P@10, agreed"].source
    assert main.task == "hapticcap-agreed" and found["2", "T5+AST", "P@10, full"].source.task == "hapticcap"
    assert main == found["6", "n=3", "Sensory"].source == found["4", '"Ours": T5+AST, pretrained', "Emotion"].source
    assert main != found["6", "n=2", "Sensory"].source
    emotional = found["3", "Llama+AST", "Emotional P@10, agreed"].source
    assert emotional == found["5", "Llama+AST, Emotion", "Sensory P@10"].source
    assert emotional.settings["category"] == "emotional"


def test_the_runs_take_the_settings_of_table_7():
    found = cells("hapticcap")
    for row, (n, m, rate, temperature) in printed("hapticcap")[7].rows.items():
        used = choose(**found["2", row.replace("Encodec", "EnCodec"), "P@10, agreed"].source.settings)
        assert (used.text_layers, used.vibration_layers, used.temperature) == (int(n), int(m), float(temperature))
        assert used.learning_rate == float(rate.replace("10^", "1e"))


def test_a_changed_setting_makes_a_stand_in():
    assert not cells("ps-vs-sr")["2", "DFF, ATCNet", "PS"].source.stand_in
    assert "epochs=3" in cells("ps-vs-sr", epochs=3)["2", "DFF, ATCNet", "PS"].source.stand_in
    ablated = cells("tlv", table="tlv.csv")["3", "-TV", "Material"].source
    assert "your table" in ablated.stand_in and (ablated.settings["alpha"], ablated.settings["beta"]) == (0.1, 0)


def test_a_figure_is_found_by_any_of_its_names():
    assert [part.label for part in choose_exhibits("ps-vs-sr", "demo", ["Figure 7", "fig5", "2"], {})] == [
        "Table 2",
        "Figure 5",
        "Figure 7",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hapticap"], "Did you mean 'hapticcap'"),
        (["ps-vs-sr", "--table", "3"], "Choose from: 1, 2, 5, 6, 7, 8, 9"),
        (["tlv", "--suite", "all"], "no suite 'all'"),
        (["hapticcap", "--set", "text=bert"], "tables vary text"),
        (["tlv", "--jobs", "0"], "at least 1"),
    ],
)
def test_bad_arguments_are_refused_before_any_run(arguments, message, cli):
    with pytest.raises(HbenchError, match=message):
        cli("reproduce", *arguments, "--dry-run")


def test_latex_comes_in_pieces_that_fit_a_page(cli):
    latex = cli("reproduce", "hapticcap", "--table", "3", "--dry-run", "--format", "latex")
    assert latex.count("Table 3: Trained on one category") == 8
    assert r"-(TV\&VL)" in cli("reproduce", "tlv", "--dry-run", "--format", "latex")
