"""Parquet, `datasets` folders, patterns and a lab's own split, through public names alone."""

import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest
import soundfile

import hbench
from own.labs import (
    buzz,
    frozen,
    notes,
    paste_printed_line,
    press,
    refused,
    touch_lab,
    vibration_lab,
    write_table,
    write_task,
)


def scored(track):
    run = hbench.evaluate("random", "task.toml")
    return next(result for result in run.results if result.track == track)


def sides(column="group"):
    key = frozen().key.table
    assert "fold_1" not in key.columns
    return {role: sorted(set(rows[column])) for (role,), rows in key.group_by("fold_0")}


def with_split(rows, *names):
    """A name for each group."""
    rows = [[*rows[0], "Split"], *([*row, names[int(row[2][1:])]] for row in rows[1:])]
    write_table(rows)
    return rows


def frame(rows):
    return pl.DataFrame(rows[1:], rows[0], orient="row")


def embedded(paths, named=True):
    return pl.Series([{"bytes": Path(path).read_bytes(), "path": Path(path).name if named else None} for path in paths])


def test_a_parquet_table_and_a_pattern_give_the_same_task_as_paths_in_csv():
    table = frame(vibration_lab())
    clean = frozen()
    table.with_columns(Signal=pl.col("file").str.extract(r"(\d+)").cast(float)).drop("file").write_parquet("t.parquet")
    write_task(kind="retrieval", table="t.parquet", columns={"file": "wav/{signal}.wav"})
    assert (frozen().key.digest, frozen().media_digest) == (clean.key.digest, clean.media_digest)
    write_task(kind="retrieval", table="t.parquet", columns={"file": "wav/{Signal:03}.wav"})
    refused("Missing: wav/000.wav (t.parquet row 1)")
    write_task(kind="retrieval", table="t.parquet", columns={"file": "wav/{id}.wav"})
    refused("lacks id")


def test_one_column_has_two_roles():
    touch_lab(columns={"text": "label"})
    assert frozen().key.table["text"].equals(frozen().key.table["label"])
    write_table([["file", "text", "who"], *vibration_lab()[1:]])
    write_task(kind="retrieval", table="table.csv", columns={"group": "who", "rater": "Who"})
    assert frozen().key.table["rater"].equals(frozen().key.table["group"])
    assert scored("all").units == 10


def test_empty_captions_are_left_out_and_counted():
    rows = vibration_lab(12)
    rows[1][1], rows[2][1], rows[3][1] = "", "NA", " "
    write_table(rows)
    assert scored("all").units == 11 and len(frozen().key.table) == 21
    assert "3 empty captions of 24 (table.csv row 2, " in notes() and "1 signal that had no other" in notes()


@pytest.mark.parametrize("name", ["text-to-vibration", "In-Batch", "in-batch@all"])
def test_a_category_cannot_be_called_like_a_derived_track(name):
    header, *rows = vibration_lab()
    write_table([[*header, "category"], *([*row, name] for row in rows)])
    refused(repr(name), "keeps for itself")


@pytest.mark.parametrize(("lab", "track", "units"), [(vibration_lab, "all", 4), (touch_lab, "label", 2)])
def test_a_labs_split_is_the_one_fold(lab, track, units, cli):
    with_split(lab(12), "Train", "train ", "training", "val", "TEST", "test")
    assert sides() == {"train": ["g0", "g1", "g2"], "validation": ["g3"], "test": ["g4", "g5"]}
    assert scored(track).units == units
    assert json.loads(cli("data", "audit", "task.toml", "--json"))["leaks"] == 0


def test_a_split_may_test_one_group_and_lack_a_validation_set():
    with_split(touch_lab(), *["train"] * 5, "test")
    assert len(sides()["validation"]) == 1 and sides()["test"] == ["g5"]
    assert scored("label").metrics["accuracy"].low is None


def test_stated_folds_come_before_the_split():
    with_split(touch_lab(folds=3), *"abcdef")
    assert len(frozen().key.manifest.folds) == 3 and "own split is not used" in notes()


def test_the_user_says_what_a_split_is_for():
    with_split(touch_lab(), "train", "train", "train", "pilot", "dev", "dev")
    refused("'pilot' in table.csv row 8", 'splits = { "pilot" = "?" }')
    write_task(kind="touch", table="table.csv", splits={"Pilot": "skip"})
    paste_printed_line("no test rows")
    assert sides()["test"] == ["g4", "g5"] and "g3" not in frozen().key.table["group"]


def test_nothing_is_on_both_sides_of_a_labs_split():
    rows = with_split(touch_lab(), "train", "train", "train", "val", "test", "test")
    write_table([*rows[:-1], [*rows[-1][:3], "train"]])
    refused("group 'g5' is on both sides", "test in table.csv row 12 and train in table.csv row 13")
    write_table([[file, label, split] for file, label, _, split in [*rows, [*rows[1][:3], "test"]]])
    refused("file 'img/0.png' is on both sides")
    write_table([*rows[:2], [*rows[2][:3], "val"], *rows[3:]])
    paste_printed_line("group 'g0'", "only the validation set")
    assert sides()["test"] == ["g4", "g5"]
    press(0).save("img/11.png", compress_level=1)
    write_task(kind="touch", table="table.csv", splits={"val": "train"}, copies="together")
    refused("One recording is on both sides of your split", "img/0.png", "img/11.png")


def test_a_frozen_task_keeps_its_folds_or_its_split(cli):
    rows = touch_lab()
    cli("data", "freeze", "task.toml")
    with_split(rows, "train", "train", "train", "val", "test", "test")
    assert len(frozen().key.manifest.folds) == 5
    write_task(kind="touch", table="table.csv", version=2)
    cli("data", "freeze", "task.toml")
    assert sides()["test"] == ["g4", "g5"]
    with_split(rows, "train", "train", "val", "train", "test", "test")
    refused("The answer key", "new version")


def test_a_folder_that_datasets_saved():
    import datasets

    table = frame(touch_lab())
    columns = {"image": embedded(table["file"]).to_list(), "label": [0, 0, 1, 1] * 3, "group": list(table["group"])}
    features = datasets.Features(
        image=datasets.Image(), label=datasets.ClassLabel(names=["wood", "metal"]), group=datasets.Value("string")
    )
    whole = datasets.Dataset.from_dict(columns, features)
    whole.save_to_disk("whole", num_shards=2)
    whole.save_to_disk("whole", num_shards=3)  # The first shards stay behind.
    datasets.DatasetDict(train=whole.select(range(8)), test=whole.select(range(8, 12))).save_to_disk("parts")
    whole.to_parquet("t.parquet")
    shutil.rmtree("img")
    digests = set()
    for source in ({"dataset": "whole"}, {"table": "t.parquet"}):
        write_task(kind="touch", **source)
        digests.add((frozen().key.digest, frozen().media_digest))
        assert "again" not in notes()
    assert len(digests) == 1
    assert set(frozen().key.table["group", "label"].rows()) == set(table["group", "label"].rows())
    write_task(kind="touch", dataset="parts")
    assert sides()["test"] == ["g4", "g5"] and scored("label").items == 4


@pytest.mark.parametrize("form", ["bytes", "unnamed", "array", "trace"])
def test_embedded_signals_with_lists_of_captions(form):
    vibration_lab()
    paths = [f"wav/{number}.wav" for number in range(10)]
    samples = [soundfile.read(path)[0].tolist() for path in paths]
    audio = {
        "bytes": embedded(paths),
        "unnamed": embedded(paths, named=False),
        "array": [{"array": one, "sampling_rate": 2000} for one in samples],
        "trace": samples,
    }[form]
    captions = [[f"soft {number}", f"quick {number}", ""] for number in range(10)]
    Path("set").mkdir()
    pl.DataFrame({"audio": audio, "captions": captions, "file": "/gone.wav"}).write_parquet("set/train-00000.parquet")
    columns = {"text": "captions"} | ({"file": "audio"} if form == "trace" else {})
    write_task(kind="retrieval", dataset="set", columns=columns, rate=2000)
    assert scored("all").units == 10 and len(frozen().key.table) == 20 and "10 empty captions" in notes()
    assert form != "bytes" or re.fullmatch(r"embedded:0-[0-9a-f]{16}\.wav", frozen().key.table["id"].min())


def test_of_two_columns_of_images_the_user_chooses():
    table = frame(touch_lab())
    table.with_columns(gel=embedded(table["file"]), camera=embedded(table["file"][::-1])).write_parquet("t.parquet")
    write_task(kind="touch", table="t.parquet")
    refused("recordings in gel, camera", 'columns = { file = "gel" }')
    write_task(kind="touch", table="t.parquet", columns={"vision": "camera"})
    assert frozen().key.table["vision"].n_unique() == 12


def test_an_audio_folder_with_metadata():
    for split, numbers in (("train", range(6)), ("test", range(6, 10))):
        Path("set", split).mkdir(parents=True)
        for number in numbers:
            soundfile.write(f"set/{split}/{number}.wav", buzz(number), 2000)
        write_table([("file_name", "text"), *((f"{n}.wav", f"buzz {n}") for n in numbers)], f"set/{split}/metadata.csv")
    write_task(kind="retrieval", dataset="set")
    assert sides("id")["test"] == [f"test/{number}.wav" for number in range(6, 10)]
    before = frozen().media_digest
    soundfile.write("set/test/6.wav", buzz(60), 2000)
    assert frozen().media_digest != before and scored("all").units == 4


def test_tables_are_of_the_split_in_their_name():
    header, *rows = touch_lab()
    write_table([header, *rows[:8]], "presses_train.csv")
    write_table([header, *rows[8:]], "test-0.csv")
    write_task(kind="touch", dataset=".")
    assert sides()["test"] == ["g4", "g5"] and "not read: table.csv" in notes()
    write_task(kind="touch", dataset=".", labels=["material"])
    refused("lacks material", "map them in `columns`")


def test_an_image_folder_with_a_folder_for_each_split():
    for number in range(12):
        folder = Path("set", "train" if number < 8 else "test", ("wood", "metal")[number % 2])
        folder.mkdir(parents=True, exist_ok=True)
        press(number).save(folder / f"{number}.png")
    write_task(kind="touch", folder="set")
    refused("are splits, not classes", "`dataset`")
    write_task(kind="touch", dataset="set")
    assert sides("label")["test"] == ["metal", "wood"] and scored("label").items == 4


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"set.py": "raise SystemExit"}, "has no table"),
        ({"dataset_dict.json": '{"splits": ["../up"]}'}, "lacks its file ../up/state.json"),
        ({"dataset_dict.json": "{"}, "does not describe a data set"),
        ({"README.md": "---\nconfigs: [\n---"}, "does not describe a data set"),
        ({"README.md": "---\nconfigs:\n- config_name: a\n- config_name: b\n---"}, 'config = "a"'),
        ({"train.parquet": "version https://git-lfs.github.com/spec/v1"}, "cannot be read as Parquet"),
    ],
)
def test_a_faulty_data_set_is_explained(files, message):
    Path("set").mkdir()
    for name, text in files.items():
        Path("set", name).write_text(text)
    write_task(kind="retrieval", dataset="set")
    refused(message)
