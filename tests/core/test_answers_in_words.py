import random
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, strategies as st

import hbench
from hbench.data.store import load_key
from hbench.exchange.external_run import score_file
from hbench.kinds.naming import NO_CLASS, ClassNames
from hbench.own.loading import find_task

CLASSES = ["soft", "moderately hard", "hard", "non-woven", "C+", "C-", "1.5 mm", "5 mm", "Straße"]


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        (" HARD ", "hard"),
        ("It feels **Moderately_hard**.", "moderately hard"),
        ("Hard. Really hard!", "hard"),
        ("It isn't soft, it is hard", "hard"),
        ("not soft but hard", "hard"),
        ("No, soft.", "soft"),
        ("a non woven cloth", "non-woven"),
        ("c+", "C+"),
        ("about 1.5 mm", "1.5 mm"),
        ("STRASSE.", "Straße"),
        *(
            (answer, NO_CLASS)
            for answer in ("", "hardly", "soft or hard", "hard, or moderately hard", "not very hard", "a C+", "2")
        ),
    ],
)
def test_which_class_an_answer_names(answer, named):
    assert ClassNames(CLASSES).named_by(answer) == named


@given(st.lists(st.text(min_size=1), min_size=1, unique=True), st.text())
def test_a_class_names_itself_and_any_text_gets_a_verdict(classes, answer):
    names = ClassNames(classes)
    assert list(map(names.named_by, classes)) == classes
    assert names.named_by(answer) in (*classes, NO_CLASS)


def answering(answer, **options):
    class Model:
        def choose_class(self, images, classes):
            return answer(images, classes)

    return hbench.evaluate(Model, "demo-touch", **options)


def by_content(images, classes):
    return [[f"It is {classes[0]}.", " or ".join(classes), None][sum(image.tobytes()) % 3] for image in images]


def test_an_answer_without_one_class_is_wrong_and_counted():
    run = answering(by_content, seeds=2)
    key = load_key(find_task("demo-touch")).table
    for result in run.results:
        rows = run.predictions("demo-touch").filter(track=result.track).join(key, on="id")
        unnamed = (~rows["answer"].fill_null("").str.starts_with("It is")).sum()
        assert result.notes[-1] == f"No class, or several, in {unnamed} of 288 answers. Those count as wrong."
        assert result.metrics["accuracy"].value == pytest.approx((rows["prediction"] == rows[result.track]).mean())
        assert result.metrics["balanced_accuracy"].chance == pytest.approx(1 / key[result.track].n_unique())
        assert (result.mode, result.transductive) == ("zero-shot", False)


def test_only_the_chosen_track_is_asked_about():
    asked = Counter()

    class Model:
        def choose_class(self, images, classes, track):
            asked[track] += len(images)
            return [classes[0]] * len(images)

    hbench.evaluate(Model, "demo-touch", tracks="hardness")
    assert asked == {"hardness": 144 + 16}


def test_answers_that_depend_on_the_batch_are_marked_and_guesses_are_not():
    def by_rank(images, classes):
        levels = [sum(image.tobytes()) for image in images]
        return [f"{classes[level > sum(levels) / len(levels)]}, at {level}" for level in levels]

    assert answering(by_rank).results[0].transductive
    assert not answering(lambda images, classes: random.choices(classes, k=len(images))).results[0].transductive


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda images, classes: [0] * len(images), r"return classes\[number\]"),
        (lambda images, classes: classes[0], "returned str for 64 images"),
        (lambda images, classes: classes[:1], "returned 1 answer for 64 images"),
        (lambda images, classes: [random.choice([a, "?"]) for a in by_content(images, classes)], "decode greedily"),
    ],
)
def test_faulty_answers_are_refused(answer, message):
    with pytest.raises(hbench.HbenchError, match=message):
        answering(answer)


def scored(prediction):
    task = find_task("demo-touch")
    load_key(task).table.select("id", prediction=prediction).write_csv("answers.csv")
    return score_file(task, Path("answers.csv"), tracks=["hardness"], mode="zero-shot").results[0]


def test_a_file_of_answers_in_words_is_scored(capfd):
    place, sentence = pl.int_range(pl.len()), pl.format("I'd say: {}!", pl.col("hardness").str.to_uppercase())
    result = scored(pl.when(place < 30).then(pl.lit("velvet")).when(place >= 36).then(sentence))
    assert result.metrics["accuracy"].value == 0.75
    assert "in 36 of 144 answers" in result.notes[0]
    assert "'velvet', ''" in capfd.readouterr().err
    assert scored(pl.lit(NO_CLASS)).metrics["accuracy"].value == 0


@pytest.mark.parametrize(
    "prediction",
    [
        pl.col("hardness").rank("dense"),
        pl.col("material"),
        pl.lit(None),
        pl.when(pl.int_range(pl.len()) < 3).then("hardness").otherwise(pl.lit("yes")),
    ],
)
def test_a_file_in_which_nearly_nothing_names_a_class_is_refused(prediction):
    with pytest.raises(hbench.HbenchError, match="looks like a mistake in the file"):
        scored(prediction)
    assert not Path("runs").exists()
