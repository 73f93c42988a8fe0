import dataclasses
import gzip
import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from msgspec.structs import replace

from hbench._util.errors import HbenchError, UnavailableError
from hbench.core import registry
from hbench.data.store import load_key
from hbench.formats.predictions import read_predictions, write_predictions
from hbench.submissions import layout
from hbench.submissions.reading import read_submissions
from hbench.submissions.recomputing import Recomputer
from hbench.submissions.report import Report
from hbench.submissions.verifying import Verifier, folders_at
from hbench_leaderboard.building import site_files

ROOT = Path("submissions")
FOLDER = ROOT / "mine"


def verdicts():
    return Verifier().verify(folders_at(ROOT)).verdicts


def refusal():
    [verdict] = verdicts()
    assert verdict.status == "refused"
    return verdict.reason


def edit(pattern, change):
    [path] = FOLDER.glob(pattern)
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def edit_result(path, change):
    def apply(content):
        *parents, last = path
        node = content["results"][0]
        for step in parents:
            node = node[step]
        node[last] = change(node[last])

    edit("*.scores.json", apply)


def edit_predictions(change):
    [path] = FOLDER.glob("*.csv.gz")
    write_predictions(path, change(read_predictions(path)))


def unavailable(manifest, source):
    raise UnavailableError("No connection.")


def test_each_kind_passes_and_the_report_is_the_only_output(submitted, cli):
    for run in ("eeg", "retrieval", "touch"):
        submitted(run)
    report = json.loads(cli("verify", "--json"))
    assert {v["task"]: v["status"] for v in report["verdicts"]} == dict.fromkeys(
        ("eeg", "retrieval", "touch"), "passed"
    )


@pytest.mark.parametrize(
    ("run", "path", "change"),
    [
        ("eeg", ("metrics", "balanced_accuracy", "value"), lambda value: value + 1e-6),
        ("eeg", ("metrics", "macro_f1", "low"), lambda value: value + 1e-6),
        ("eeg", ("metrics",), lambda metrics: dict(reversed(metrics.items()))),
        ("eeg", ("above_chance",), lambda verdict: not verdict),
        ("eeg", ("per_unit", "counts", 0, 4), lambda count: count + 1),
        ("eeg", ("details", "match_ratio"), lambda value: 1.0),
        ("eeg", ("details",), lambda details: details | {"award": "absent"}),
        ("eeg", ("notes",), lambda notes: ["The best."]),
        ("eeg", ("seeds",), lambda seeds: 5),
        ("eeg", ("transductive",), lambda _: True),
        ("touch", ("details", "confusion_matrix", 0, 0), lambda count: count + 1),
        ("touch", ("metrics", "accuracy", "chance"), lambda value: 0.0),
        ("retrieval", ("per_unit", "scores", "ndcg@10", 3), lambda value: value + 0.01),
        ("retrieval", ("per_unit", "groups", 0), lambda name: "other"),
    ],
)
def test_any_edited_part_of_a_result_is_refused(submitted, run, path, change):
    submitted(run)
    edit_result(path, change)
    assert "edited" in refusal()


@pytest.mark.parametrize("path", [("metrics",), ("details",)])
def test_a_submission_may_lack_a_metric_or_a_detail_that_is_newer(submitted, path):
    submitted("eeg")
    edit_result(path, lambda stored: dict(list(stored.items())[:-1]))
    assert [verdict.status for verdict in verdicts()] == ["passed"]


def test_float_rounding_is_no_edit(submitted):
    submitted("eeg")
    edit_result(("metrics", "accuracy", "value"), lambda value: value + 1e-12)
    assert [verdict.status for verdict in verdicts()] == ["passed"]


@pytest.mark.parametrize(
    ("run", "change", "message"),
    [
        ("eeg", lambda rows: rows.filter(~pl.col("id").str.starts_with("s2")), "missing whole folds (s2)"),
        ("eeg", lambda rows: rows[1:], "missing items"),
        ("eeg", lambda rows: rows.filter(track="ps"), "edited"),
        ("eeg", lambda rows: pl.concat([rows, rows[:1]]), "repeated ids"),
        ("eeg", lambda rows: pl.concat([rows, rows[:1].with_columns(id=pl.lit("x"))]), "unknown ids: x"),
        ("eeg", lambda rows: rows.with_columns(prediction=pl.lit("weak")), "edited"),
        ("eeg", lambda rows: rows.drop("prediction"), "lack the column"),
        ("eeg", lambda rows: rows.with_columns(seed=pl.int_range(pl.len())), "more than 100 seeds"),
        ("eeg", lambda rows: rows.with_columns(advert=pl.lit("x")), "not scored"),
        ("touch", lambda rows: rows[1:], "missing items"),
        ("retrieval", lambda rows: rows.filter(pl.col("query") != "s000"), "missing items"),
        ("retrieval", lambda rows: rows[1:], "missing ranks"),
        ("retrieval", lambda rows: rows.with_columns(document=pl.lit("x")), "unknown ids"),
    ],
)
def test_predictions_that_are_not_exactly_the_tasks_are_refused(submitted, run, change, message):
    submitted(run)
    edit_predictions(change)
    assert message in refusal()


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [("version", 2, "version 2"), ("digest", "0" * 64, "digest 000"), ("media_digest", None, "media digest")],
)
def test_a_wrong_version_or_digest_is_refused(submitted, field, value, message):
    submitted("eeg")
    edit_result((field,), lambda _: value)
    assert message in refusal()


@pytest.mark.parametrize(("task", "message"), [("demo-eeg", "demo results"), ("../task.toml", "own tasks")])
def test_demo_results_and_tasks_from_elsewhere_are_refused(submitted, task, message):
    submitted("eeg")
    edit("submission.json", lambda index: index["entries"][0].update(task=task))
    edit("*.scores.json", lambda scores: [result.update(task=task) for result in scores["results"]])
    assert message in refusal()


def test_names_that_differ_in_letter_case_clash(submitted):
    submitted("eeg", "Other")
    (ROOT / "Other").rename("Other")
    submitted("eeg", "other")
    Path("Other").rename(ROOT / "Other")
    assert [(v.status, "letter case" in v.reason) for v in verdicts()] == [("refused", True)] * 2


def test_a_copy_cannot_take_anothers_name_in_a_folder_of_its_own(submitted):
    shutil.copytree(submitted("eeg").folder, ROOT / "second")
    assert [(v.submission, v.status) for v in verdicts()] == [("mine", "passed"), ("second", "refused")]


@pytest.mark.parametrize("pattern", ["mine", "mine/submission.json", "mine/*.csv.gz"])
def test_a_link_is_refused(submitted, tmp_path, pattern):
    submitted("eeg")
    [path] = ROOT.glob(pattern)
    path.symlink_to(path.rename(tmp_path / path.name))
    assert "is a link" in refusal()


@pytest.mark.parametrize("prefix", ["../mine/", "/tmp/", "C:\\"])
def test_a_path_that_leaves_the_folder_is_refused(submitted, prefix):
    stem = submitted("eeg").entries[0].stem
    edit("submission.json", lambda index: index["entries"][0].update(stem=prefix + stem))
    assert "stem" in refusal()


def test_a_link_in_the_description_is_a_web_address(submitted):
    submitted("eeg")
    edit("submission.json", lambda index: index["description"].update(links={"code": "javascript:alert(1)"}))
    assert "links" in refusal()


def test_code_is_refused(submitted):
    (submitted("eeg").folder / "model.py").write_text("print('hello')")
    assert "model.py is not a file that" in refusal()


def test_a_result_listed_twice_is_refused(submitted):
    submitted("eeg")
    edit("submission.json", lambda index: index["entries"].append(index["entries"][0]))
    assert "two results" in refusal()


@pytest.mark.parametrize("pattern", ["submission.json", "*.scores.json", "*.csv.gz"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:200])])
def test_a_missing_or_cut_file_is_refused(submitted, pattern, damage):
    [path] = submitted("eeg").folder.glob(pattern)
    damage(path)
    assert path.name in refusal()


def test_a_file_past_the_limit_is_refused(submitted):
    [path] = submitted("eeg").folder.glob("*.csv.gz")
    with path.open("r+b") as file:
        file.truncate(layout.MAX_FILE_BYTES + 1)
    assert "larger than 25 MB" in refusal()


def test_a_file_that_unpacks_past_the_limit_is_refused_even_without_the_key(
    submitted, monkeypatch, change_task, empty_home
):
    [path] = submitted("eeg").folder.glob("*.csv.gz")
    shutil.rmtree(empty_home)
    change_task("eeg", unavailable)
    monkeypatch.setattr(layout, "MAX_UNPACKED_BYTES", 1_000_000)
    path.write_bytes(gzip.compress(b"seed," + b"0" * 3_000_000))
    assert "unpacks to more than 1 MB" in refusal()


def test_without_the_key_an_entry_is_not_verified_and_the_exit_status_says_so(made, request, capfd, change_task):
    from hbench.cli.main import build_app

    request.getfixturevalue("submitted")("eeg")
    request.getfixturevalue("empty_home")
    change_task("eeg", unavailable)
    assert build_app()(["verify"], standalone_mode=False) == 3
    assert not build_app()(["verify", "--allow-unverified"], standalone_mode=False)
    output = capfd.readouterr().out
    assert "1 not verified" in output and "No connection" in output and "passed" not in output
    edit_result(("version",), lambda _: 9)
    assert build_app()(["verify", "--allow-unverified"], standalone_mode=False) == 1


def test_other_files_of_an_unpinned_task_verify_nothing(submitted, change_task):
    submitted("eeg")
    change_task("eeg", key_digest=None)
    edit("*.scores.json", lambda scores: [result.update(digest="0" * 64) for result in scores["results"]])
    assert [verdict.status for verdict in verdicts()] == ["not verified"]


def test_a_folder_that_is_no_submission_does_not_pass(made):
    for path in (made("eeg").path, Path("nowhere")):
        with pytest.raises(HbenchError, match="not a folder"):
            folders_at(path)
    [verdict] = Verifier().verify([made("eeg").path]).verdicts
    assert verdict.status == "refused" and "hbench submit RUN" in verdict.reason


def test_the_summary_ranks_a_submission_among_its_verified_neighbours(submitted, cli):
    submitted("good")
    edit_result(("metrics", "balanced_accuracy", "value"), lambda _: 1.0)
    submitted("good", "best")
    new = submitted("bad", "<b>new|one</b>")
    summary = cli("verify", new.folder, "--format", "markdown")
    [row] = [line for line in summary.splitlines() if line.startswith("| eeg | ps")]
    assert r"\<b\>new\|one\</b\>" in row and row.endswith("| 2 of 2 |")


def test_rewording_a_note_refuses_no_earlier_submission(submitted, change_task):
    submitted("eeg")
    tracks = [replace(track, caveat="Worded anew.") for track in registry.tasks()["eeg"].manifest.tracks]
    change_task("eeg", tracks=tracks)
    assert [verdict.status for verdict in verdicts()] == ["passed"]


@pytest.mark.parametrize(
    ("part", "fields"),
    [
        *(("effort", {"seconds": value}) for value in (-1, 1e300, float("nan"), float("inf"))),
        *(("effort", {"parameters": value}) for value in (-1, 10**18)),
        ("effort", {"note": "x" * 5_000_000}),
        *(("provenance", {name: "x" * 20_000}) for name in ("command", "started")),
        *(("provenance", {name: {"a": "x" * 20_000}}) for name in ("versions", "hardware")),
        ("provenance", {"started": "yesterday"}),
        ("settings", {"a": [["x" * 100] * 200]}),
    ],
)
def test_what_no_recomputation_covers_has_bounds(submitted, part, fields):
    submitted("eeg")
    edit("submission.json", lambda index: index["entries"][0][part].update(fields))
    assert len(refusal()) < 400


@pytest.mark.parametrize(
    ("run", "path", "value"),
    [
        ("eeg", ("metrics", "accuracy", "value"), 1e300),
        ("eeg", ("metrics", "accuracy", "low"), -0.5),
        ("eeg", ("per_unit", "counts", 0, 0), 10**12),
        ("eeg", ("per_unit", "counts", 0, 4), -1),
        ("eeg", ("per_unit", "names", 0), "x" * 1000),
        ("eeg", ("media_digest",), "x" * 1000),
        ("eeg", ("details",), {"a": "x" * 300_000}),
        ("eeg", ("items",), -1),
        ("retrieval", ("per_unit", "scores", "ndcg@10", 3), 7.0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_impossible_results_are_refused_without_recomputing(submitted, run, path, value):
    submitted(run)
    edit_result(path, lambda _: value)
    with pytest.raises(HbenchError, match="must be from 0"):
        read_submissions(ROOT)


@pytest.mark.parametrize(
    ("run", "mode", "change", "message"),
    [
        ("eeg", "supervised", None, "in the mode supervised"),
        ("retrieval", "supervised", None, "in the mode supervised"),
        ("touch", "trained", lambda key: key.drop("text"), "no descriptions"),
        ("touch", "supervised", lambda key: key.with_columns(pl.col("^fold.*$").replace("train", "test")), "no train"),
    ],
)
def test_a_mode_that_the_task_cannot_have_is_refused(submitted, monkeypatch, run, mode, change, message):
    submitted(run)
    edit("submission.json", lambda index: index["entries"][0].update(mode=mode))
    edit("*.scores.json", lambda scores: [result.update(mode=mode) for result in scores["results"]])
    if change:
        assert [verdict.status for verdict in verdicts()] == ["passed"]
        key = load_key(registry.tasks()[run])
        monkeypatch.setattr(Recomputer, "_key", lambda *_: dataclasses.replace(key, table=change(key.table)))
    assert message in refusal()


@pytest.mark.parametrize(
    "change",
    [
        lambda: edit("submission.json", lambda index: index["description"].update(trained_on=[])),
        lambda: edit_result(("metrics", "accuracy", "value"), lambda _: 1.0),
        lambda: edit_predictions(lambda rows: rows[1:]),
        lambda: next(FOLDER.glob("*.csv.gz")).unlink(),
    ],
)
def test_a_report_vouches_only_for_the_bytes_that_it_saw(submitted, change):
    stem = submitted("eeg", trained_on=["eeg"]).entries[0].stem
    report = Report(verdicts=verdicts())
    assert not report.unverified(read_submissions(ROOT))
    change()
    assert report.unverified(read_submissions(ROOT)) == {("mine", stem)}


def test_a_report_without_digests_ranks_nothing_and_the_build_says_why(submitted, cli, capfd):
    submitted("eeg")
    report = json.loads(cli("verify", "--json"))
    del report["verdicts"][0]["digest"]
    Path("report.json").write_text(json.dumps(report))
    files = site_files(ROOT, Path("report.json"), manifests=[registry.tasks()["eeg"].manifest])
    assert "does not vouch for the present files of mine" in capfd.readouterr().err
    results = json.loads(files["data/results.json"])["results"]
    assert {(result["verification"], result["rank_best"]) for result in results} == {("not verified", None)}


def test_files_that_change_during_the_check_do_not_pass(submitted, monkeypatch):
    submitted("eeg")
    monkeypatch.setattr("hbench.submissions.verifying.check_equal", lambda *_: edit_predictions(lambda rows: rows[1:]))
    assert "changed while" in refusal()


def test_a_report_holds_no_absolute_path(submitted, tmp_path):
    next(submitted("eeg").folder.glob("*.csv.gz")).unlink()
    (submitted("touch", "other").folder / "model.py").touch()
    root = ROOT.rename(tmp_path / "some one & co, a b c d e")
    first, second = (verdict.reason for verdict in Verifier().verify(folders_at(root)).verdicts)
    assert first.startswith("mine/eeg-") and "some one" not in first and second.startswith("other/model.py is not")
