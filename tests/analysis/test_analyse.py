import csv
import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from msgspec import structs
from PIL import Image
from scipy import stats

import hbench
from hbench.core.task import AnswerKey
from hbench.formats import fonts
from hbench.kinds.eeg.analysis import perception, subjects
from hbench.kinds.eeg.analysis.questions import QUESTIONS
from hbench.kinds.eeg.analysis.study import Labels, Study
from hbench.kinds.eeg.analysis.summaries import Paired
from hbench.reports.finished import analyses as analyse, finished_task
from inspection import awkward

NEAREST_MEAN = """
import numpy as np

class model:
    def fit(self, X, y):
        self.classes = np.unique(y)
        self.means = np.stack([X[y == c].mean(0).ravel() for c in self.classes])

    def predict(self, X):
        return self.classes[((X.reshape(len(X), 1, -1) - self.means) ** 2).sum(2).argmin(1)]
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "nearest_mean.py"
    path.write_text(NEAREST_MEAN)
    return path


@pytest.fixture(scope="module")
def run(model, tmp_path_factory):
    tracks = ["ps", "sr", "sr-calibrated"]
    return hbench.evaluate(model, "demo-eeg", tracks=tracks, out=tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="module")
def tables(run):
    return tables_of(run)


def tables_of(run, refits=0):
    [analysis] = analyse(run, refits)
    return {section.name: section.tables for section in analysis.sections}


def subject_accuracy(run, scheme, where):
    trials = run.key("demo-eeg").table.join(run.predictions("demo-eeg").filter(track=scheme), on="id").filter(where)
    return trials.group_by("subject").agg(hit=(pl.col(scheme) == pl.col("prediction")).mean()).sort("subject")["hit"]


def own_run(model, subject, **labels):
    X = np.random.default_rng(0).normal(size=(len(subject), 2, 8))
    X += 2 * np.unique(labels["ps"], return_inverse=True)[1][:, None, None]
    np.savez("trials.npz", X=X, subject=subject, sfreq=100, ch_names=["C3", "C4"], **labels)
    Path("task.toml").write_text('kind = "eeg"\nname = "lab"\ntable = "trials.npz"')
    return hbench.evaluate(model, "task.toml")


def test_ps_against_sr_is_a_paired_t_test(run, tables):
    test = stats.ttest_rel(*(subject_accuracy(run, scheme, True) for scheme in ("ps", "sr")))
    row = next(row for row in tables["scores"][0].rows if row[0] == "accuracy")
    assert float(row[-2]) == pytest.approx(test.pvalue, abs=1e-4)


def test_conditions_are_corrected_for_their_number(run, tables):
    rows = tables["per-class"][1].rows
    assert [row[0] for row in rows] == ["level 1", "level 2", "level 3", "level 4"]
    for row in rows:
        ps, sr = (subject_accuracy(run, scheme, pl.col("condition") == row[0]) for scheme in ("ps", "sr"))
        assert float(row[1]) == pytest.approx(100 * ps.mean(), abs=0.051)
        assert float(row[-2]) == pytest.approx(min(1, 4 * stats.ttest_rel(ps, sr).pvalue), abs=1e-4)


def test_the_match_ratio_and_its_correlation(run, tables):
    trials = run.key("demo-eeg").table
    ratios = trials.group_by("subject").agg(r=(pl.col("ps") == pl.col("sr")).mean()).sort("subject")["r"]
    assert float(tables["match-ratio"][0].rows[0][3]) == pytest.approx(100 * ratios.mean(), abs=0.051)
    fit = stats.linregress(ratios, subject_accuracy(run, "sr", True))
    _, r, _, t, p = tables["correlation"][0].rows[0]
    assert [float(r), float(t), float(p)] == pytest.approx([fit.rvalue, fit.slope / fit.stderr, fit.pvalue], abs=0.006)


def test_the_worst_subject_and_the_calibration_are_the_runs(run, tables):
    assert tables["subjects"][0].rows[0][0] == run.result("demo-eeg", "ps").details["worst_subject"]["name"]
    control = run.result("demo-eeg", "sr-calibrated@20").details["control"]["accuracy"]["value"]
    assert tables["calibration"][0].rows[-1][:2] == ["accuracy", 20]
    assert tables["calibration"][0].rows[-1][3].startswith(f"{100 * control:.1f} (")


def test_the_stimulus_rule_never_sees_the_test_subjects_reports(run):
    key = run.key("demo-eeg")
    # One subject has most trials and reports the opposite, so a rule fitted on everyone would get it right.
    table = key.table.with_columns(sr="ps")
    contrary = table.filter(subject="s1").with_columns(pl.col("sr").replace({"weak": "strong", "strong": "weak"}))
    table = pl.concat([table.filter(pl.col("subject") != "s1"), *[contrary] * 10])
    units = perception.from_stimulus(Labels(AnswerKey(key.manifest, table, "")))
    assert all(true != predicted for _, _, true, predicted, _ in units.counts)


def test_pairs_are_of_the_subjects_that_have_both():
    first, second = np.array([[0.9, 0.8, 0.6, 0.7, 0.5, np.nan], [0.5, 0.6, 0.55, 0.7, 0.3, 0.1]])
    assert Paired.of(first, second).p == pytest.approx(stats.ttest_rel(first[:5], second[:5]).pvalue)
    assert Paired.of(np.array([np.nan]), np.array([0.5])).cells()[1] == "too few subjects"


def test_the_command_prints_tables_and_saves_plots(run, cli):
    printed = cli("analyse", run.path, "--out", "figures é", "--format", "markdown")
    assert printed.count("(synthetic data)**") == len(list(Path("figures é").glob("*.md"))) == 11
    sizes = [Image.open(path).size for path in Path("figures é").glob("*.png")]
    assert len(sizes) == 7 and min(map(min, sizes)) > 300


def test_a_task_without_reports(model, cli):
    run = own_run(model, np.repeat(["a", "b", "c"], 24), ps=np.tile(["$x^{", "=1+1", "z"], 24))
    [analysis] = analyse(run)
    assert [s.name for s in analysis.sections] == ["scores", "per-class", "confusions", "subjects", "permutation"]
    assert "no self-reports" in analysis.left_out[0]
    cells = {cell for row in csv.reader(io.StringIO(cli("analyse", run.path, "--format", "csv"))) for cell in row}
    assert {"$x^{", "'=1+1"} <= cells
    assert len(list((run.path / "analysis").glob("*.png"))) == 3


@pytest.mark.filterwarnings("error")
def test_subjects_that_lack_a_class_and_reports_on_another_scale(model):
    ps = np.tile(["low", "high"], 36)
    sr = np.where(np.arange(72) < 24, "none", np.tile(["none", "some", "much"], 24))
    [analysis] = analyse(own_run(model, np.repeat(["a", "b", "c"], 24), ps=ps, sr=sr))
    found = {section.name: section for section in analysis.sections}
    assert "match-ratio" not in found and "other classes" in analysis.left_out[0]
    assert [row[3:] for row in found["permutation"].tables[0].rows] == [
        [f"too few to test: {count} with two classes, and it takes 5", ""] for count in (3, 2, 2)
    ]
    assert found["per-class"].plot.render("pdf").startswith(b"%PDF")


def test_a_run_of_one_track_says_what_it_lacks(model):
    [analysis] = analyse(hbench.evaluate(model, "demo-eeg", tracks="sr-calibrated@10"))
    assert [section.name for section in analysis.sections] == ["match-ratio", "perception", "calibration"]
    assert "--track ps" in analysis.left_out[0]


def test_refits_train_the_runs_own_model_again(model):
    copy = Path("copy.py")
    copy.write_text(model.read_text())
    run = own_run(copy, np.repeat(list("abcde"), 12), ps=np.tile(["low", "high"], 30))
    assert tables_of(run, refits=9)["permutation"][0].rows[0][-1] == "0.1000"
    study, question = Study(finished_task(run, "lab")), QUESTIONS[0]
    table = study.key.table.with_columns(pl.col("ps").replace({"low": "high", "high": "low"}))
    swapped = question.answers(study, study.finished.refitter()(table, "ps"))
    assert (swapped == 1 - question.answers(study)).all()
    copy.write_text(model.read_text() + "\n# changed")
    with pytest.raises(hbench.HbenchError, match="has changed since the run"):
        analyse(run, refits=9)


def test_every_subject_is_listed_with_the_labels_that_it_favours(run, tables):
    [table] = tables["subjects"]
    rows = {row[0]: dict(zip(table.columns, row, strict=True)) for row in table.rows}
    assert sorted(rows) == run.result("demo-eeg", "ps").per_unit.names
    for scheme in ("ps", "sr"):
        trials = run.key("demo-eeg").table.join(run.predictions("demo-eeg").filter(track=scheme), on="id")
        recalls = trials.group_by("subject", scheme).agg(hit=(pl.col(scheme) == pl.col("prediction")).mean())
        for subject, score in recalls.group_by("subject").agg(pl.col("hit").mean()).iter_rows():
            assert float(rows[subject][f"{scheme.upper()} %"]) == pytest.approx(100 * score, abs=0.051)
    for row in rows.values():
        assert float(row["PS less SR"]) == pytest.approx(float(row["PS %"]) - float(row["SR %"]), abs=0.11)


@pytest.mark.filterwarnings("error")
def test_further_tracks_join_the_table_of_subjects(run):
    task = finished_task(run, "demo-eeg")
    further = [structs.replace(result, track=f"{result.track}-other") for result in task.results[:2]]
    for results, columns in ((task.results + further, 9), (further, 6)):
        section = subjects.by_subject(Study(replace(task, results=results)))
        assert section.tables[0].columns[-2] == "PS less SR (other)" and len(section.tables[0].columns) == columns
    assert b"SR other" in section.plot.render("svg")


@pytest.mark.filterwarnings("error")
def test_plots_have_labels_that_differ_and_no_boxes_for_letters(cli, monkeypatch):
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", list)
    fonts._covering.cache_clear()
    run = hbench.evaluate("random", awkward.eeg("lab", subjects=4), tracks="ps")
    cli("analyse", run.path, "--out", "out")
    fonts._covering.cache_clear()
    assert {path.stem for path in Path("out").glob("*.png")} == {"lab-subjects", "lab-perception"}
    drawn = Path("out/lab-confusions.svg").read_text()
    assert all(word in drawn for word in ("強い振動", "weak", "strong", "\u2067GelSight"))


def test_a_letter_that_the_first_font_lacks_comes_from_an_installed_one(monkeypatch):
    stix = fonts.font_manager.findfont("STIXGeneral")  # It comes with Matplotlib, and has one Japanese letter.
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", lambda: [stix])
    assert fonts.families_for("a の 鬱") == (["DejaVu Sans", "STIXGeneral"], "鬱")


def test_saved_tables_and_plots_hold_no_absolute_path(model):
    names = np.repeat([f"/home/someone/data/{name}/eeg.fif" for name in "abc"], 24)
    run = own_run(model, names, ps=np.tile(["low", "high"], 36))
    facts = {"lab": structs.replace(run.facts["lab"], note="loaded /home/someone/best.pt")}
    [analysis] = analyse(replace(run, plan=structs.replace(run.plan, model="/home/someone/m.py"), facts=facts))
    saved = "".join(table.markdown() for section in analysis.sections for table in section.tables)
    saved += analysis.sections[3].plot.render("svg").decode()
    assert "someone" not in saved and "loaded best.pt" in saved and len(re.findall("b/eeg.fif", saved)) >= 2


def test_another_kind_of_run_is_refused():
    with pytest.raises(hbench.HbenchError, match="kind that has an analysis"):
        analyse(hbench.evaluate("random", "demo-touch"))


def test_on_laser_heat_the_stimulus_says_more_than_the_eeg(mirror):
    run = hbench.evaluate("classic", "eeg-laser", tracks="sr")
    scores = {row[:2]: float(row[3]) for row in tables_of(run)["perception"][0].rows}
    assert scores["Stimulus alone", "all"] == pytest.approx(72, abs=1)
    assert scores["EEG", "within a level, mean"] == pytest.approx(60, abs=1)
