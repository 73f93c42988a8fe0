from collections import Counter

import numpy as np
import polars as pl
import pytest

import hbench
from hbench.data.store import load_key
from hbench.kinds.retrieval.key import with_documents
from hbench.own.loading import find_task
from hbench_baselines.random_model import RandomEncoder


class Constant:
    def encode_text(self, items):
        return np.ones((len(items), 4))

    encode_vibration = encode_touch = encode_text


def ranking(result):
    return result.metrics[result.ranking_metric]


@pytest.mark.parametrize("model", [Constant, "random"])
def test_constant_and_random_models_score_chance(model):
    for result in hbench.evaluate(model, ["demo-retrieval", "demo-touch"]).results:
        assert ranking(result).low <= ranking(result).chance <= ranking(result).high
        assert (result.mode, result.transductive, result.synthetic) == ("zero-shot", False, True)


def test_classic_finds_the_planted_signal_in_every_demo_task():
    results = hbench.evaluate("classic", suite="demo").results
    assert {result.task for result in results} == {"demo-retrieval", "demo-touch", "demo-eeg"}
    assert all(ranking(result).low > ranking(result).chance and not result.transductive for result in results)


def test_on_hapticcap_core_constant_and_random_score_as_a_random_ranking(mirror):
    for model in (Constant, "random"):
        result = hbench.evaluate(model, "hapticcap-core", tracks="all").results[0]
        precision = result.metrics["precision@10"]
        guessing = np.mean(result.per_unit.chance["precision@10"])
        assert (result.units, guessing, precision.chance) == pytest.approx((159, 0.032, 0.046), abs=1e-3)
        assert precision.low < guessing < precision.high and not result.notes


def test_equal_captions_are_one_document():
    texts = ["It feels calm.", "it  feels CALM", "It feels calm?!", "1.5 Hz", "15 Hz", "🙂", "🙁", "...", "!!"]
    documents = with_documents(pl.DataFrame({"text": texts}))["document"]
    assert (documents[:3].n_unique(), documents.n_unique()) == (1, 7)


def test_each_fold_has_a_fresh_model_that_never_trains_on_its_test_signals():
    models = []

    class Spy(RandomEncoder):
        def fit(self, train, validation):
            models.append(self)
            self.sides = [{pair.signal.digest for pair in pairs} for pairs in (train, validation)]
            self.groups = [{pair.group for pair in pairs} for pairs in (train, validation)]
            self.names = {name for pair in train for name in (pair.item, pair.group)}
            self.tested = set()

        def encode_vibration(self, signals):
            self.tested |= {signal.digest for signal in signals}
            return super().encode_vibration(signals)

    hbench.evaluate(Spy, "demo-retrieval", shares=__name__)
    key = load_key(find_task("demo-retrieval")).table
    assert len(set(map(id, models))) == 5
    assert len(set().union(*(model.tested for model in models))) == 120
    for model in models:
        assert [len(side) for side in (*model.sides, model.tested)] == [84, 12, 24]
        assert len(model.tested.union(*model.sides)) == 120
        assert not set.intersection(*model.groups)
        assert not model.names & {*key["signal"], *key["group"]}


@pytest.mark.parametrize(("task", "method", "items"), [("retrieval", "vibration", 120), ("touch", "touch", 144)])
def test_without_training_each_item_is_encoded_once_for_all_folds_and_tracks(task, method, items):
    seen = Counter()

    class Spy(RandomEncoder):
        def fit(self, train, validation):
            raise AssertionError("zero-shot skips fit")

    def encode(self, batch):
        vectors = getattr(RandomEncoder, f"encode_{method}")(self, batch)
        seen.update(vector.tobytes() for vector in vectors if len(batch) > 1)  # The probe's come alone.
        return vectors

    setattr(Spy, f"encode_{method}", encode)
    run = hbench.evaluate(Spy, f"demo-{task}", zero_shot=True)
    assert (len(seen), set(seen.values()), run.results[0].mode) == (items, {1}, "zero-shot")


def test_the_order_of_test_items_gives_nothing_away():
    class Counting:
        """Matches the n-th share of the items with the n-th share of the texts."""

        def encode_text(self, items):
            return np.ones((len(items), 1))

        encode_vibration = encode_touch = encode_text

        def similarity(self, queries, texts):
            return -np.abs(np.linspace(0, 1, len(queries))[:, None] - np.linspace(0, 1, len(texts)))

    for result in hbench.evaluate(Counting, ["demo-retrieval", "demo-touch"]).results:
        assert ranking(result).low <= ranking(result).chance
        assert not result.transductive  # It reads nothing of any item, and so only guesses.


def test_a_similarity_that_depends_on_the_other_queries_is_marked():
    class DualSoftmax(RandomEncoder):
        def similarity(self, queries, texts):
            scores = np.exp(queries @ texts.T / 1e5)
            return scores / scores.sum(axis=0)

    assert all(result.transductive for result in hbench.evaluate(DualSoftmax, ["demo-retrieval", "demo-touch"]).results)


@pytest.mark.parametrize("task", ["demo-retrieval", "demo-touch"])
def test_dependence_on_the_batch_is_marked_and_mere_randomness_is_not(task):
    class Centring(RandomEncoder):
        def encode_text(self, texts):
            vectors = super().encode_text(texts)
            return vectors - vectors.mean(axis=0)

    class Noisy(RandomEncoder):
        def encode_text(self, texts):
            return np.random.rand(len(texts), 32)

    assert hbench.evaluate(Centring, task).results[0].transductive
    assert not hbench.evaluate(Noisy, task).results[0].transductive


def test_a_model_that_edits_its_samples_in_place_is_not_marked():
    class Editing(RandomEncoder):
        def encode_vibration(self, signals):
            for signal in signals:
                signal.samples[:] += 1
            return [signal.samples[:32] - 1 for signal in signals]

    assert not hbench.evaluate(Editing, "demo-retrieval", tracks="all").results[0].transductive


def test_any_float_type_and_any_scale_give_the_same_ranking():
    import torch

    def predictions(convert):
        class Converted(RandomEncoder):
            def _vectors(self, contents):
                return convert(super()._vectors(contents))

        return hbench.evaluate(Converted, "demo-retrieval", tracks="all").predictions("demo-retrieval")

    plain = predictions(np.asarray)
    for convert in (
        lambda x: torch.tensor(x, dtype=torch.bfloat16, requires_grad=True),
        lambda x: list(torch.tensor(x).double()),
        lambda x: x.astype(np.float16),
        lambda x: x * np.float32(2.0**100),
        lambda x: x * np.float32(2.0**-100),
        np.ndarray.tolist,
    ):
        assert predictions(convert).equals(plain)


def test_a_models_own_similarity_is_used_and_gets_its_own_kind_of_array():
    import torch

    class Own(RandomEncoder):
        def _vectors(self, contents):
            return torch.tensor(super()._vectors(contents))

        def similarity(self, queries, texts):
            return -torch.nn.functional.normalize(queries) @ torch.nn.functional.normalize(texts).T

    class Negated(RandomEncoder):
        def encode_text(self, texts):
            return -super().encode_text(texts)

    own, negated = (hbench.evaluate(model, "demo-retrieval") for model in (Own, Negated))
    assert own.predictions("demo-retrieval").equals(negated.predictions("demo-retrieval"))
    assert not own.results[0].transductive


def test_touch_training_gets_descriptions_of_other_items_and_a_probe_gets_labels():
    class Trained(RandomEncoder):
        def fit(self, train, validation):
            assert not {pair.item for pair in train} & {pair.item for pair in validation}
            assert train[0].text.startswith("This") and train[0].vision is None
            self.seen = {pair.image.tobytes() for pair in train + validation}

        def encode_touch(self, images):
            assert all(image.mode == "RGB" and image.tobytes() not in self.seen for image in images)
            assert not any(getattr(image, "filename", "") for image in images)
            return super().encode_touch(images)

    class Probe:
        def fit_labels(self, images, labels, items):
            self.answers = {track: names[0] for track, names in labels.items()}

        def classify(self, images):
            return {track: [name] * len(images) for track, name in self.answers.items()}

    trained, probe = (hbench.evaluate(model, "demo-touch").results[0] for model in (Trained, Probe))
    assert (trained.mode, probe.mode, trained.items, probe.items) == ("trained", "supervised", 144, 144)
    assert np.sum(trained.details["confusion_matrix"]) == 144


def test_scores_within_batches_have_their_own_chance_level():
    run = hbench.evaluate("random", "demo-retrieval", tracks=["all", "in-batch@all"], seeds=3)
    whole, batched = (run.result("demo-retrieval", track) for track in ("all", "in-batch@all"))
    recall = batched.metrics["recall@10"]
    assert batched.details["largest_gallery"] <= 128 < whole.details["smallest_gallery"]
    assert recall.low < recall.chance < recall.high
    assert recall.chance > 1.8 * whole.metrics["recall@10"].chance
    assert "Never ranked" in batched.notes[0]
