import dataclasses
import json
from pathlib import Path

import msgspec
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st

from hbench._util.errors import HbenchError
from hbench.core import registry
from hbench.core.task import AnswerKey
from hbench.data.store import load_key
from hbench.exchange.external_run import score_file
from hbench.formats.tables import ROW
from hbench.kinds import find_kind
from hbench.kinds.outside.translator import numbers
from hbench.kinds.retrieval.outside import galleries
from hbench.own.loading import find_task
from hbench.submissions.reading import read_submissions


def translator(key):
    return find_kind(key.manifest.kind).translator(key)


@pytest.fixture(scope="module")
def truth(shared_home):
    """The right stimulus for each trial of demo-eeg, under the export's ids."""
    key = load_key(find_task("demo-eeg"))
    return translator(key).items.join(key.table, on="id").select(id="alias", track=pl.lit("ps"), prediction="ps")


@pytest.fixture(scope="module")
def flat(shared_home):
    """The same score for each query and caption of demo-retrieval."""
    key = load_key(find_task("demo-retrieval"))
    items = translator(key).items.select("fold", query="alias")
    gallery = galleries(key).filter(track="all")
    return items.join(gallery, on="fold").select("query", document="alias", score=pl.lit("0.5")).sort("query")


def score(task, rows, **options):
    rows.write_csv("answers.csv")
    return score_file(find_task(task), Path("answers.csv"), **options)


def value(run):
    return next(iter(run.results[0].metrics.values())).value


def test_a_table_as_a_spreadsheet_saves_it(truth):
    lines = [f"{name.upper()};PS; {answer.title()} " for name, _, answer in truth.rows()]
    Path("a.csv").write_text("\r\n".join(["My results;;", "", "ID;Track;Prediction", *lines, ";;"]), "utf-8-sig")
    assert value(score_file(find_task("demo-eeg"), Path("a.csv"))) == 1


def test_the_tasks_own_ids_and_several_seeds_are_taken():
    right = load_key(find_task("demo-eeg")).table.select("id", "ps", seed=0)
    run = score("demo-eeg", pl.concat([right, right.with_columns(ps=pl.lit("weak"), seed=1)]))
    assert (value(run), run.plan.seeds) == (0.75, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[1:], r"missing items \(q[0-9a-f]{16}\)"),
        (lambda rows: pl.concat([rows, rows[:1]]), "repeated ids: q"),
        (lambda rows: pl.concat([rows, rows[:1].with_columns(id=pl.lit("q1"))]), "unknown ids: q1"),
        (lambda rows: rows.with_columns(prediction=1), "no class '1'. Use: weak, strong"),
        (lambda rows: rows.with_columns(prediction=pl.lit("NaN")), "no class 'NaN'"),
        (lambda rows: rows.with_columns(prediction=None), "Row 2 has no prediction"),
        (lambda rows: rows.with_columns(seed=1), "from 0"),
        (lambda rows: rows.with_columns(track=pl.lit("sp")), "Choose from: ps, sr"),
        (lambda rows: rows.drop("track"), "--track"),
        (lambda rows: rows.drop("prediction"), "needs the column `prediction`"),
    ],
)
def test_faulty_classes_are_refused_and_leave_no_run(truth, change, message):
    with pytest.raises(HbenchError, match=message):
        score("demo-eeg", change(truth))
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *(
            (
                lambda rows, text=text: pl.concat([rows[:-1], rows[-1:].with_columns(score=pl.lit(text))]),
                "number is needed",
            )
            for text in ("NaN", "-inf", "NA", "1e999")
        ),
        (lambda rows: pl.concat([rows, rows[:1].with_columns(score=pl.lit("0"))]), "repeated"),
        (lambda rows: pl.concat([rows, rows[:1].with_columns(document=pl.lit("d1"), score=pl.lit("0"))]), "unknown id"),
        (lambda rows: rows.group_by("query").head(9), "too few documents"),
        (lambda rows: rows.drop("score"), "`score` or `rank`"),
    ],
)
def test_faulty_rankings_are_refused_even_below_the_cutoff(flat, change, message):
    with pytest.raises(HbenchError, match=message):
        score("demo-retrieval", change(flat))


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_the_order_of_rows_breaks_no_tie(flat, seed):
    key = load_key(find_task("demo-retrieval"))
    one, other = (
        translator(key).translate(rows.with_row_index(ROW), ["all", "sensory"]).sort(pl.all())
        for rows in (flat, flat.sample(fraction=1, shuffle=True, seed=seed))
    )
    assert one.equals(other) and set(one["track"]) == {"all", "sensory"}


def test_ranks_and_negated_scores_agree(flat):
    ranked = flat.drop("score").with_columns(rank=pl.int_range(1, pl.len() + 1).over("query"))
    by_score = ranked.select("query", "document", score=-pl.col("rank"))
    assert score("demo-retrieval", ranked).results == score("demo-retrieval", by_score).results


def test_a_decimal_comma_is_read_unless_it_may_be_a_thousands_separator():
    def read(*cells):
        return numbers(pl.DataFrame({"score": cells}).with_row_index(ROW), "score").to_list()

    assert read("0,5", "\N{MINUS SIGN}1,250", "2") == [0.5, -1.25, 2]
    for cells in (("1,250", "999"), ("0,5", "0.5")):
        with pytest.raises(HbenchError):
            read(*cells)


def test_answers_for_items_that_a_track_does_not_test_are_left_out():
    key = load_key(find_task("demo-touch"))
    table = key.table.with_columns(hardness=pl.when(pl.col("material") != "wood").then("hardness"))
    rows = key.table.select("id", "material", "hardness").with_row_index(ROW)
    predictions = translator(AnswerKey(key.manifest, table, "other")).translate(rows)
    assert dict(predictions.group_by("track").len().rows()) == {"material": 144, "hardness": 96}


def test_outside_predictions_are_submitted_as_such(truth, cli, monkeypatch, tmp_path):
    demo = find_task("demo-eeg")
    real = dataclasses.replace(demo, manifest=msgspec.structs.replace(demo.manifest, name="real", suite=None))
    monkeypatch.setitem(registry.tasks(), "real", real)
    truth.drop("track").write_csv("answers.csv")
    output = cli("score", "real", tmp_path / "answers.csv", "--track", "ps", "--transductive", "--json")
    cli("submit", json.loads(output)["run"], "--name", "in-matlab")
    [entry] = read_submissions(Path("submissions"))[0].entries
    assert entry.external and entry.results[0].transductive and not entry.provenance.hardware
    assert "1 passed" in cli("verify")


def test_an_error_shows_a_files_control_characters_as_text(hbench_process):
    Path("p.csv").write_text("id,ps\n\x1b[2Jstranger,weak\n")
    done = hbench_process("score", "demo-eeg", "p.csv")
    assert done.returncode == 1 and r"\x1b[2Jstranger" in done.stderr and "\x1b" not in done.stderr
