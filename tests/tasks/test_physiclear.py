import json
import shutil

import numpy as np
import polars as pl
import pytest

from hbench._util.errors import HbenchError
from hbench.core.task import AnswerKey
from hbench.data.folds import fold_names, side
from hbench.data.store import load_key
from hbench.formats.images import decode_image
from hbench.formats.video import frame_rate, frames, peak_frame
from hbench.kinds import load_task_data
from hbench.own.loading import find_task
from hbench_tasks.physiclear.folds import stratified_folds
from hbench_tasks.physiclear.importer import videos
from hbench_tasks.physiclear.labels import item_of, read_objects

TASK = find_task("physiclear")
TRACKS = ["material", "hardness", "roughness"]
CONSTANTS = """
open("it-was-run", "w")
DESCRIPTIONS = {"physiclear_pen_pad": ["Firm."], "physiclear_unlabelled": ["Odd."]}
HARDNESS_RANK = {"physiclear_pen_pad": 0, "physiclear_pen_pad": 1}
HARDNESS_MAP = {0: "soft", 1: "moderately hard"}
ROUGHNESS_RANK = {"physiclear_pen_pad": 0}
ROUGHNESS_MAP = {0: "smooth"}
RANKS = {"hardness": HARDNESS_RANK}
MATERIALS = {"physiclear_pen_pad": "rubber"}
"""


def test_upstream_constants_are_parsed_and_never_run(tmp_path):
    (tmp_path / "constants.py").write_text(CONSTANTS)
    assert read_objects(tmp_path / "constants.py").rows() == [
        ("pen_pad", "pen", "rubber", "moderately hard", "smooth", "Firm.")
    ]
    (tmp_path / "constants.py").write_text(CONSTANTS + 'MATERIALS = open("it-was-run", "w")')
    with pytest.raises(HbenchError, match="does not hold PhysiCLeAR's label tables"):
        read_objects(tmp_path / "constants.py")
    assert not (tmp_path / "it-was-run").exists()


def test_the_tables_read_alike_as_python_and_as_json(mirror, tmp_path):
    converted = mirror / "clear-nus/octopi/utils/constants.json"
    if not converted.exists():
        pytest.skip("needs a mirror that holds the tables as JSON")
    tables = json.loads(converted.read_bytes())
    tables |= {name: {int(k): v for k, v in table.items()} for name, table in tables.items() if name.endswith("_MAP")}
    (tmp_path / "constants.py").write_text("\n".join(f"{name} = {table!r}" for name, table in tables.items()))
    assert len(read_objects(converted)) == 74
    assert read_objects(tmp_path / "constants.py").equals(read_objects(converted))


def test_parts_belong_to_their_item_and_namesakes_do_not():
    assert item_of("feather_duster") == item_of("feather_duster_handle")
    assert item_of("hairbrush_bristles_side") == item_of("hairbrush_handle")
    assert item_of("rice") != item_of("rice_spatula_base")
    assert item_of("toilet_paper") != item_of("toilet_brush_handle")


def test_each_video_is_tested_once_by_a_model_that_saw_every_class_but_not_its_item(mirror):
    key = load_key(TASK).table
    assert sorted(name for fold in fold_names(key) for name in side(key, fold, "test")["id"]) == sorted(videos())
    assert len(key) == 408
    for fold in fold_names(key):
        assert key.select("item", fold).n_unique() == 56
        assert [side(key, fold, "train")[track].n_unique() for track in TRACKS] == [9, 3, 3]
        assert [side(key, fold, "test")[track].n_unique() for track in TRACKS[1:]] == [3, 3]
    assert stratified_folds(key, TRACKS) == TASK.manifest.folds


def test_the_frozen_choices_are_those_of_the_videos(mirror):
    paths, choices, media = videos(), TASK.manifest.choices, load_task_data(TASK).open_media()
    assert [name for name, path in paths.items() if frame_rate(path) < 15] == choices["slow_videos"]
    for name in [*list(paths)[::60], "hairbrush_bristles_side_4", "tv_remote_back_3"]:
        peak = choices["peak_frames"][name]
        assert peak_frame(paths[name]) == peak
        assert np.array_equal(decode_image(media.read(name), name), list(frames(paths[name]))[peak])


def test_pinned_files_are_taken_from_a_named_folder(mirror, tmp_path):
    shutil.copy(videos()["egg_0"], tmp_path / "EGG_0.MOV")
    (tmp_path / "egg_1.mov").write_text("another file of the same name")
    paths = videos(tmp_path)
    assert paths["egg_0"] == tmp_path / "EGG_0.MOV"
    assert paths["egg_1"].is_relative_to(mirror)


def test_the_audit_would_find_a_frame_rate_that_gave_the_class_away(mirror):
    key = load_key(TASK)
    slow = pl.col("id").is_in(TASK.manifest.choices["slow_videos"])
    planted = key.table.with_columns(hardness=pl.when(slow).then(pl.lit("soft")).otherwise(pl.lit("hard")))
    [real], [rigged] = TASK.auditor(key), TASK.auditor(AnswerKey(key.manifest, planted, ""))
    assert rigged.figures["hardness"] == 1
    assert real.figures["hardness"] < 0.4
    assert real.figures["slow_videos"] == 73
