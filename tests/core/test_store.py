from dataclasses import replace

import msgspec
import polars as pl
import pytest
from hypothesis import given, strategies as st

from hbench._util.errors import HbenchError
from hbench.core.manifest import Track
from hbench.data.digests import key_digest
from hbench.data.folds import balanced_folds
from hbench.data.store import load_key
from hbench.kinds import load_task_data
from hbench.own.loading import find_task


@pytest.mark.parametrize("name", ["key.parquet", "media.parquet", "ring.npy", "frozen.json"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:90] + b"\xff" * 40 + data[130:], None]
)
def test_a_damaged_cache_is_made_again(empty_home, name, damage):
    task = find_task("demo-eeg")
    path = load_task_data(task).folder / name
    intact = path.read_bytes()
    path.write_bytes(damage(intact)) if damage else path.unlink()
    assert load_task_data(task).key.digest == task.manifest.key_digest
    assert path.read_bytes() == intact


def test_an_edited_key_is_never_used(empty_home):
    task = find_task("demo-eeg")
    frozen = load_task_data(task)
    frozen.key.table.with_columns(sr="ps").write_parquet(frozen.folder / "key.parquet")
    assert load_key(task).table.equals(frozen.key.table)


def test_data_that_differs_from_the_manifest_is_refused(empty_home):
    task = find_task("demo-touch")
    prompts = [msgspec.structs.replace(track, prompts=["{}"]) for track in task.manifest.tracks]
    for change in ({"tracks": prompts}, {"media_digest": "0" * 64}):
        with pytest.raises(HbenchError, match="is pinned to"):
            load_task_data(replace(task, manifest=msgspec.structs.replace(task.manifest, **change)))


def test_the_keys_digest_ignores_the_order_of_rows_and_columns():
    key = load_key(find_task("demo-touch"))
    reordered = key.table.reverse().select(reversed(key.table.columns))
    assert key_digest(reordered, key.manifest.tracks) == key.digest


def test_two_classes_with_one_name_are_refused():
    with pytest.raises(HbenchError, match="same name"):
        Track(name="material", unit="item", classes=["Wood", "wood"])


@given(
    st.lists(st.integers(1, 50), min_size=8, max_size=40),
    st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=3),
)
def test_folds_test_each_group_once_and_never_part_linked_groups(sizes, links):
    together = [(f"g{first}", f"g{second}") for first, second in links]
    folds = balanced_folds({f"g{number}": size for number, size in enumerate(sizes)}, together)
    assert sorted(group for fold in folds for group in fold.test) == sorted(f"g{n}" for n in range(len(sizes)))
    for fold in folds:
        assert fold.test and fold.validation and len({*fold.test, *fold.validation}) < len(sizes)
        assert not set(fold.test) & set(fold.validation)
        assert all((a in side) == (b in side) for a, b in together for side in (fold.test, fold.validation))


def test_hapticcap_core_keeps_raters_and_copies_on_one_side_of_each_fold(mirror):
    key = load_key(find_task("hapticcap-core")).table
    assert (key["signal"].n_unique(), len(key)) == (159, 6192)
    assert (key.select(pl.sum_horizontal(pl.col("^fold_.$") == "test")).to_series() == 1).all()
    for fold in (f"fold_{number}" for number in range(5)):
        assert key.group_by("rater").agg(pl.col(fold).n_unique())[fold].max() == 1
        for copies in (["F26", "F78"], ["F51", "F53"]):
            assert key.filter(pl.col("signal").is_in(copies))[fold].n_unique() == 1
        signals = key.unique("signal")[fold]
        assert (signals == "validation").sum() == 16 and (signals == "test").sum() in (31, 32)
