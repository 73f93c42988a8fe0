"""Classes from ratings, and features with gaps."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

import hbench
from hbench.kinds.eeg.own.rules import meets
from hbench.kinds.reading.labels import WHERE
from own.labs import (
    eeg_arrays,
    feature_lab,
    frozen,
    inputs,
    notes,
    paste_printed_line,
    refused,
    trials_of,
    write_table,
    write_task,
)

KEYS = {"kind": "eeg", "table": "table.csv", "features": ["alpha", "n2_amp"]}


def rated_lab(**keys):
    """Subject k rates from 10k to 10k + 7."""
    header, *rows = feature_lab()
    rows = [[*row[:2], number // 24 * 10 + number % 8, *row[3:]] for number, row in enumerate(rows)]
    write_table([header, *rows])
    write_task(**KEYS | keys)
    return [header, *rows]


def column(name, subject):
    return frozen().key.table.filter(subject=subject).sort("position")[name].to_list()


@given(st.lists(st.integers(-40, 40), min_size=1), st.integers(-9, 9), st.sampled_from(".,"))
def test_a_comparison_means_what_it_says_with_either_decimal_mark(quarters, bound, mark):
    rows = pl.DataFrame({"x": [str(n / 4).replace(".", mark) for n in quarters] + ["n/a"]}).with_columns(
        pl.lit("").alias(WHERE)
    )
    assert meets(rows, "x", f"> {bound}, <= 5").to_list() == [bound < n / 4 <= 5 for n in quarters] + [False]
    assert meets(rows, "x", [bound, "n/a"]).to_list() == [n / 4 == bound for n in quarters] + [True]


def test_a_median_is_each_subjects_own():
    rated_lab(classes={"sr": {"low": "<= median", "high": "> median"}})
    assert column("sr", "s0") == column("sr", "s2") == (["low"] * 4 + ["high"] * 4) * 3


def test_a_value_without_a_class_is_left_out_only_on_request():
    rows = rated_lab(classes={"sr": {"low": "< 4", "high": "> 4"}})
    paste_printed_line("3 trials whose `sr` is '4'", "table.csv row 6")
    np.testing.assert_allclose(trials_of("s0"), [row[3:] for row in rows[1:25] if row[2] != 4], rtol=1e-6)
    assert column("sr", "s0")[:7] == ["low"] * 4 + ["high"] * 3


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ({"low": "<= 4", "high": ">= 4"}, "puts in 'low' and 'high'"),
        ({"low": "< 50", "high": ">= 50"}, "No trial is in the class 'high'"),
        ({"low": "< 4", "n/a": ">= 4"}, "named as a missing value"),
    ],
)
def test_faulty_classes_are_explained(classes, message):
    rated_lab(classes={"sr": classes})
    refused(message)


def test_one_column_gives_both_labels_and_is_no_feature():
    rules = {"ps": {"a": "< 2", "b": ">= 2"}, "sr": {"a": "< 6", "b": ">= 6"}}
    rated_lab(columns={"ps": "sr", "sr": "sr"}, classes=rules, features=["*"])
    assert "".join(column("ps", "s0")[:8] + column("sr", "s0")[:8]) == "aabbbbbb" + "aaaaaabb"
    assert inputs() == ["alpha", "n2_amp"]
    np.savez("eeg.npz", **eeg_arrays())
    write_task(kind="eeg", table="eeg.npz", columns={"sr": "ps"})
    assert column("ps", "S1") == column("sr", "S1") == ["cold", "warm"] * 3


def test_missing_features_reach_a_model_from_csv_and_parquet_alike():
    header, *rows = feature_lab()
    rows[3][3] = rows[30][4] = rows[50][4] = None
    pl.DataFrame(rows, header, orient="row").write_parquet("table.parquet")
    rows[30][4], rows[50][4] = "n/a", "NaN"
    write_table([header, *rows])
    write_task(kind="eeg", table="table.csv")
    paste_printed_line('features = ["alpha", "n2_amp"]')
    assert np.argwhere(np.isnan(trials_of("s0"))).tolist() == [[3, 0]]
    assert "1 of `alpha`, 2 of `n2_amp`" in notes()
    from_csv = frozen().version
    write_task(**KEYS | {"table": "table.parquet"})
    assert frozen().version == from_csv
    model = HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=5)
    assert hbench.evaluate(model, "task.toml", tracks="ps").results[0].metrics["balanced_accuracy"].value > 0.6
    with pytest.raises(hbench.HbenchError, match="does not accept missing values"):
        hbench.evaluate(LogisticRegression(), "task.toml", tracks="ps")


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (lambda number, row: "" if row[1] == "low" else row[3], "by being missing or not"),
        (lambda number, row: "" if number % 7 == 0 else row[3] + 50 * (row[1] == "low"), "`alpha` gives `ps` away"),
        (lambda number, row: "", "No trial has a value for alpha"),
    ],
)
def test_gaps_hide_no_label(cell, message):
    header, *rows = feature_lab()
    write_table([header, *([*row[:3], cell(number, row), row[4]] for number, row in enumerate(rows))])
    refused(message)


def test_a_model_gets_missing_features_only_if_it_says_that_it_takes_them():
    class Threshold:
        def fit(self, X, y):
            self.middle = np.nanmean(X)

        def predict(self, X):
            return (np.nanmean(X, axis=1) < self.middle).astype(int)

    rows = feature_lab()
    rows[3][3] = ""
    write_table(rows)
    with pytest.raises(hbench.HbenchError, match="takes_missing = True"):
        hbench.evaluate(Threshold, "task.toml", tracks="ps")
    Threshold.takes_missing = True
    for model, above in ((Threshold, 0.6), ("classic", 0.6), ("random", 0.3), ("majority", 0.4)):
        assert hbench.evaluate(model, "task.toml", tracks="ps").results[0].metrics["balanced_accuracy"].value > above
