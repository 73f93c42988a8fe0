import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from PIL import Image

from hbench_baselines.touch.classic import ClassicTouch
from hbench_baselines.touch.ridge import fit_ridge
from hbench_baselines.touch.vocabulary import plain_words


@pytest.mark.parametrize(
    ("text", "gist"),
    [
        ("Solid and sturdy; it lacks any roughness.", ["hard", "smooth"]),
        ("somewhat firm, with a slight roughness", ["moderately hard", "slightly rough"]),
        ("There are no bumps and it is rigid", ["hard"]),
        ("slightly rough but HARD", ["hard", "slightly rough"]),
        ("not hard or smooth", ["soft", "rough"]),
        ("No object is being touched.", []),
    ],
)
def test_hedges_and_negations_are_read(text, gist):
    assert plain_words(text) == gist


def test_beats_chance_on_the_demo(cli):
    results = json.loads(cli("evaluate", "classic", "--task", "demo-touch", "--json"))["results"]
    scores = [result["metrics"]["balanced_accuracy"] for result in results]
    assert len(scores) == 3
    assert all(score["low"] > score["chance"] for score in scores)


def test_learns_words_outside_its_word_list(make_pairs, accuracy):
    pairs = [replace(pair, text="blick" if "rough" in pair.text else "dax") for pair in make_pairs(24)]
    model = ClassicTouch()
    model.fit(pairs[:12], pairs[12:16])
    assert accuracy(model, pairs[16:], ["blick", "dax"]) == 1


def test_untrained_it_follows_its_stated_rules():
    flat = Image.new("RGB", (320, 240), "grey")
    grit = Image.fromarray(np.random.default_rng(0).integers(0, 256, (60, 80, 3), dtype=np.uint8))
    model = ClassicTouch()
    model.fit([], [])
    for prompts in (["smooth", "rough"], ["soft", "hard"], ["made of fabric", "made of concrete"]):
        assert (model.encode_touch([flat, grit]) @ model.encode_text(prompts).T).argmax(1).tolist() == [0, 1]
    assert "untrained" in model.note


@pytest.fixture(scope="module")
def fitted(make_pairs):
    model = ClassicTouch()
    model.fit([replace(pair, item="the only one") for pair in make_pairs(4)], [])
    return model


@settings(max_examples=15)
@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from(["RGB", "L", "RGBA"]), st.text())
def test_any_image_and_text_give_a_usable_vector(fitted, width, height, mode, text):
    for model in (fitted, ClassicTouch()):
        vectors = np.vstack([model.encode_touch([Image.new(mode, (width, height))]), model.encode_text([text])])
        assert np.isfinite(vectors).all()
        assert vectors.any(axis=1).all()


def test_the_penalty_is_not_fooled_by_repeats_of_one_item():
    random = np.random.default_rng(0)
    features, targets = (np.repeat(random.normal(size=(30, width)), 5, axis=0) for width in (60, 2))
    ridge = fit_ridge(features, targets, np.repeat(np.arange(30), 5).astype(str).tolist())
    assert ridge.error > 0.8 * targets.var()


def test_neither_it_nor_the_commands_import_torch():
    modules = "hbench_baselines.touch.classic, hbench_baselines.touch.tlv_link.cli"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True)
