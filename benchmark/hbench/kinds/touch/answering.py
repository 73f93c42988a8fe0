"""Touch models that give no vectors: those that answer in words, and those that have learnt the classes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import polars as pl

from hbench._util.errors import ModelError
from hbench._util.wording import counted
from hbench.core.manifest import Track
from hbench.kinds.encoding import Batches, Encoders, copies
from hbench.kinds.naming import ClassNames
from hbench.models.guard import Guarded, users_code

KEPT_CHARACTERS = 200
"""Of an answer, for `hbench inspect`. All of it is read for a class."""


@dataclass(frozen=True)
class Answer:
    prediction: str
    words: str = field(compare=False)


def by_words(encoders: Encoders, batches: Batches, tracks: list[Track]) -> Iterator[pl.DataFrame]:
    """Each track asks about one batch in turn, so that a model can encode an image once for all of them."""
    askers = [partial(_in_words, encoders.model, track, ClassNames(track.classes)) for track in tracks]
    for track, ids, answers in _answered(encoders, "choose_class", askers, batches):
        predictions, words = zip(*((answer.prediction, answer.words) for answer in answers), strict=True)
        yield pl.DataFrame({"track": track, "id": ids, "prediction": predictions, "answer": words})


def by_classifier(encoders: Encoders, batches: Batches, tracks: list[Track]) -> Iterator[pl.DataFrame]:
    for track, ids, answers in _answered(encoders, "classify", [partial(_classified, encoders.model, tracks)], batches):
        yield pl.DataFrame({"track": track, "id": ids, "prediction": answers})


def _answered(
    encoders: Encoders, method: str, askers: Sequence[Callable[[list[Any]], dict[str, list[Any]]]], batches: Batches
) -> Iterator[tuple[str, Sequence[str], list[Any]]]:
    for number, (ids, images) in enumerate(batches):
        for ask in askers:
            if number == 0:
                answers = encoders.probed_answers(method, ask, images)
            else:
                answers = ask(copies(images) if len(askers) > 1 else images)
            yield from ((track, ids, given) for track, given in answers.items())


def _in_words(model: Guarded, track: Track, names: ClassNames, images: list[Any]) -> dict[str, list[Answer]]:
    optional = model.accepted("choose_class", {"track": track.name})
    output = model.call("choose_class", images, list(track.classes), **optional)
    with users_code("The model's choose_class"):  # It may be a generator.
        answers = list(output) if isinstance(output, Iterable) and not isinstance(output, str | dict) else None
    if answers is None or len(answers) != len(images):
        given = type(output).__name__ if answers is None else counted(len(answers), "answer")
        raise ModelError(
            f"choose_class returned {given} for {counted(len(images), 'image')}. It must return a list with one "
            "text for each image."
        )
    if strangers := [answer for answer in answers if not isinstance(answer, str | None)]:
        raise ModelError(
            f"choose_class answered with {type(strangers[0]).__name__}, and must answer with text. For a class's "
            "number, return classes[number]."
        )
    texts = [(answer or "").encode(errors="replace").decode() for answer in answers]
    return {track.name: [Answer(names.named_by(text), " ".join(text.split())[:KEPT_CHARACTERS]) for text in texts]}


def _classified(model: Guarded, tracks: list[Track], images: list[Any]) -> dict[str, list[str]]:
    answers = model.call("classify", images)
    named = {t.name: list(map(str, answers.get(t.name, ()))) if isinstance(answers, dict) else [] for t in tracks}
    for track in tracks:
        if len(named[track.name]) != len(images) or not set(named[track.name]) <= set(track.classes):
            raise ModelError(f"classify must map {track.name!r} to one of its classes for each image.")
    return named
