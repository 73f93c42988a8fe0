"""The folds, the agreement filter and the reference line, which all follow from the captions."""

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

from hbench.authoring.freezing import measured_manifest
from hbench.core.task import AnswerKey
from hbench.data.folds import fold_names
from hbench.data.store import load_key
from hbench.own.loading import find_task
from hbench_tasks.embeddings import mean_embeddings
from hbench_tasks.hapticcap import agreement, reference
from hbench_tasks.hapticcap.captions import pinned_captions, rater_folds


@pytest.fixture(scope="module")
def keys(mirror):
    """Of the four tasks, without any waveform."""
    tasks = [find_task(f"hapticcap{suffix}") for suffix in ("", "-agreed", "-core", "-core-agreed")]
    offline = {"search_for_copies": False}
    return {
        task.name: task.importer(replace(task.manifest, choices=task.manifest.choices | offline), None).key
        for task in tasks
    }


def embedded(encoder, texts):
    pytest.importorskip("transformers")
    try:
        return mean_embeddings(encoder, texts.to_list())
    except OSError:
        pytest.skip(f"needs the weights of {encoder}")


@pytest.mark.parametrize("name", ["hapticcap", "hapticcap-core"])
def test_the_folds_part_raters_and_known_copies_and_test_each_signal_once(keys, name):
    key, manifest = keys[name], find_task(name).manifest
    folds = fold_names(key)
    assert rater_folds(key, manifest.choices["copies"]) == manifest.folds
    assert key.select("rater", *folds).n_unique() == key["rater"].n_unique()
    assert key.select(pl.sum_horizontal(pl.col(folds) == "test").unique()).item() == 1
    for pair in manifest.choices["copies"]:
        assert key.filter(pl.col("signal").is_in(pair)).select(folds).n_unique() == 1


@pytest.mark.parametrize("name", ["hapticcap", "hapticcap-agreed"])
def test_the_full_tasks_state_the_sizes_and_chance_of_their_captions(keys, name):
    manifest = find_task(name).manifest
    assert replace(measured_manifest(AnswerKey(manifest, keys[name], ""), None), key_digest=None) == manifest


def test_the_agreed_tasks_drop_the_same_captions_and_change_nothing_else(keys):
    columns = ["signal", "rater", "category"]
    for name in ("hapticcap", "hapticcap-core"):
        kept = keys[name].join(keys["hapticcap-agreed"], on=columns, how="semi")
        assert len(kept) < len(keys[name])
        assert kept.sort("id", *columns).equals(keys[f"{name}-agreed"].sort("id", *columns))


def test_agreement_is_with_the_others_of_the_same_signal_and_category():
    captions = pl.DataFrame(
        {
            "signal": ["F1"] * 6 + ["F2"] * 2,
            "category": ["sensory"] * 4 + ["emotional"] * 2 + ["sensory"] * 2,
            "rater": ["d", "a", "c", "b", "a", "b", "a", "b"],
        }
    )
    vectors = np.eye(2, dtype=np.float32)[[0, 0, 1, 0, 1, 1, 1, 1]]
    assert agreement.agreement(captions, vectors) == pytest.approx([2 / 3, 2 / 3, 0, 2 / 3, 1, 1, 1, 1])
    assert agreement.low_agreement(captions, vectors) == {"F1": "s2"}
    assert agreement.only_agreed(captions, {"F1": "s2"}).equals(captions.filter(pl.col("rater") != "c"))


def test_t5_gives_the_frozen_outcome_on_a_sample(mirror):
    frozen = find_task("hapticcap-agreed").manifest.choices["low_agreement"]
    sample = pinned_captions().filter(pl.col("signal").is_in(list(frozen)[:2]))
    found = agreement.low_agreement(sample, embedded(agreement.ENCODER, sample["text"]))
    assert found == dict(list(frozen.items())[:2])


def test_the_reference_line_is_recomputed(mirror):
    key = load_key(find_task("hapticcap-core"))
    line = reference.other_raters_line(key, embedded(reference.ENCODER, key.table["text"]))
    frozen = key.manifest.references
    assert [replace(figure, value=0) for figure in line] == [replace(figure, value=0) for figure in frozen]
    assert [figure.value for figure in line] == pytest.approx([figure.value for figure in frozen], abs=1e-3)


def test_the_reference_gains_nothing_from_a_caption_itself_or_its_raters_style(mirror):
    key, random = load_key(find_task("hapticcap-core")), np.random.default_rng(0)

    def noise_by(*columns):
        index = key.table.select(pl.struct(columns).rank("dense")).to_series().to_numpy()
        return random.normal(size=(index.max() + 1, 64)).astype(np.float32)[index]

    def precision(vectors):
        line = reference.other_raters_line(key, vectors)
        return next(figure.value for figure in line if (figure.track, figure.metric) == ("all", "precision@10"))

    private = noise_by("rater") + noise_by("rater", "signal") + noise_by("rater", "signal", "category")
    assert precision(private) == pytest.approx(0.032, abs=0.015)  # A random ranking.
    assert precision(private + 2 * noise_by("signal")) > 0.9
