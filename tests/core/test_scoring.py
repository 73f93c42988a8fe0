import subprocess
import sys

import polars as pl
import pytest

import hbench
from hbench.kinds.scoring import score_predictions


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return hbench.evaluate("random", suite="demo", seeds=2, out=tmp_path_factory.mktemp("runs"))


def first_replaced(column, value):
    return lambda rows: rows.with_columns(rows[column].scatter(0, value))


FAULTS = [
    ("demo-retrieval", lambda rows: rows.slice(1), "missing ranks"),
    ("demo-retrieval", lambda rows: rows.filter(pl.col("query") != "s000"), r"missing items \(s000\)"),
    ("demo-retrieval", first_replaced("query", "nobody"), "unknown ids: nobody"),
    ("demo-retrieval", first_replaced("document", "nothing"), "not in the query's gallery: nothing"),
    ("demo-retrieval", first_replaced("rank", 2), "repeated document or rank"),
    ("demo-retrieval", first_replaced("rank", -1), "missing ranks"),
    ("demo-retrieval", lambda rows: first_replaced("document", rows["document"][1])(rows), "repeated document"),
    ("demo-touch", lambda rows: pl.concat([rows, rows.head(1)]), "repeated ids"),
    ("demo-touch", first_replaced("prediction", "velvet"), "no class 'velvet'"),
    ("demo-touch", first_replaced("prediction", None), "empty cells"),
    ("demo-touch", first_replaced("track", "hardnes"), "Did you mean 'hardness'"),
    ("demo-eeg", lambda rows: rows.filter(~pl.col("id").str.starts_with("s2")), r"missing whole folds \(s2\)"),
    ("demo-eeg", lambda rows: rows.filter(seed=1), "never picked"),
    ("demo-eeg", lambda rows: rows.filter((pl.col("seed") == 0) | (pl.col("track") == "ps")), "missing some of the 2"),
    ("demo-eeg", lambda rows: rows.clear(), "no predictions"),
]


@pytest.mark.parametrize(("task", "spoil", "message"), FAULTS)
def test_predictions_that_are_not_exactly_the_tasks_are_refused(run, task, spoil, message):
    with pytest.raises(hbench.HbenchError, match=message):
        score_predictions(run.key(task), spoil(run.predictions(task)), "zero-shot")


@pytest.mark.parametrize("task", ["demo-retrieval", "demo-touch", "demo-eeg"])
def test_scores_follow_from_the_stored_predictions_in_any_order_and_average_the_seeds(run, task):
    stored, rows = [result for result in run.results if result.task == task], run.predictions(task)
    shuffled = rows.sample(fraction=1, shuffle=True, seed=0)
    assert score_predictions(run.key(task), shuffled, stored[0].mode, False, stored[0].media_digest) == stored
    alone = [score_predictions(run.key(task), rows.filter(seed=s).with_columns(seed=0), "trained")[0] for s in (0, 1)]
    for metric, both in stored[0].metrics.items():
        first, second = (result.metrics[metric].value for result in alone)
        assert first != second
        assert both.value == pytest.approx((first + second) / 2)


def test_swapped_labels_and_a_single_answer_are_pointed_out(run):
    key = run.key("demo-eeg")
    swapped = pl.col("ps").replace({"weak": "strong", "strong": "weak"})
    for prediction, note in ((swapped, "Far below chance"), (pl.lit("weak"), "Nearly always the same answer: 'weak'")):
        rows = key.table.select("id", seed=0, track=pl.lit("ps"), prediction=prediction)
        [only] = score_predictions(key, rows, "trained")[0].notes
        assert only.startswith(note)
    assert not any(result.notes for result in run.results)


def test_even_guesses_are_not_taken_for_swapped_labels_where_a_constant_answer_does_better(run):
    from dataclasses import replace

    key = run.key("demo-eeg")
    key = replace(key, table=key.table.filter((pl.col("ps") == "weak") | (pl.col("subject") == "s1")))
    in_turn = pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.lit("weak")).otherwise(pl.lit("strong"))
    rows = key.table.select("id", seed=0, track=pl.lit("ps"), prediction=in_turn)
    [result] = score_predictions(key, rows, "trained")
    assert result.metrics["balanced_accuracy"].chance > 0.9
    assert not any("Far below" in note for note in result.notes)


def test_a_subject_who_lacks_a_class_is_scored_on_the_classes_that_occur(run):
    from dataclasses import replace

    key = run.key("demo-eeg")
    table = key.table.with_columns(sr=pl.when(subject="s1").then(pl.lit("weak")).otherwise("sr"))
    rows = table.select("id", seed=0, track=pl.lit("sr"), prediction=pl.lit("weak"))
    [result] = score_predictions(replace(key, table=table), rows, "trained")
    balanced = result.metrics["balanced_accuracy"]
    assert (result.units, balanced.value, balanced.chance) == pytest.approx((6, 3.5 / 6, 3.5 / 6))


def test_scoring_imports_no_model_media_or_torch():
    code = (
        "import sys, hbench.kinds.scoring, hbench.kinds.retrieval.scoring, "
        "hbench.kinds.eeg.protocol; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "polars" in loaded
    assert not {"torch", "PIL", "soundfile", "sklearn", "numba", "hbench.models.origins"} & set(loaded)
