import polars as pl
import pytest

from hbench._util.errors import HbenchError
from hbench.kinds.reading.labels import WHERE, require_filled
from own.labs import frozen, notes, refused, touch_lab, vibration_lab, write_table, write_task

WORDS = ["n/a", "NA", "N.A.", "NaN", "nan", "#N/A", "<NA>", "NULL", "<undefined>", "#REF!", "-", "?", ".", "", None]


def check(column, *cells):
    require_filled(pl.DataFrame({column: cells, WHERE: [f"row {n}" for n in range(len(cells))]}), [column])


@pytest.mark.parametrize("word", WORDS)
def test_a_word_for_a_missing_value_is_missing(word):
    for column in ("ps", "label", "subject", "group"):
        with pytest.raises(HbenchError, match=f"`{column}` is empty in row 1"):
            check(column, "cold", word)


def test_none_is_a_class_and_no_subject():
    check("ps", "None", "none", "unknown", "nap", "banana", "-1", "0", "+", "-")
    with pytest.raises(HbenchError, match="'None'"):
        check("subject", "s1", "None")


def test_a_missing_label_leaves_an_image_out_of_that_track_alone():
    header, *rows = touch_lab()
    coats = ["None", "None", "None", "oil", "oil", "oil", *["NA"] * 6]
    rows = [[*row, coat, "NA"] for row, coat in zip(rows, coats, strict=True)]
    write_table([[*header, "coat", "vision"], *rows])
    write_task(kind="touch", table="table.csv", labels=["label", "coat"])
    assert frozen().key.manifest.tracks[1].classes == ["None", "oil"]
    assert "'NA' in `coat` as empty" in notes()
    write_task(kind="touch", table="table.csv", labels=["coat"])
    refused("`coat` is empty in table.csv row 8", "'NA'")


def test_a_missing_category_is_no_track_and_a_missing_rater_no_person():
    header, *rows = vibration_lab()
    write_table([[*header, "category", "rater", "rate"], *([*row, "#N/A", "n/a", "NaN"] for row in rows)])
    assert [track.name for track in frozen().key.manifest.tracks] == ["all"]
    assert frozen().key.table["rater"].count() == 0
