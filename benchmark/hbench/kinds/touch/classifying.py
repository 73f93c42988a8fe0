"""Calls into a touch model. Each image is encoded once for all tracks, and takes the class of the nearest prompts."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hbench._util.progress import with_progress
from hbench._util.shuffling import opaque, shuffled
from hbench.core.manifest import Track
from hbench.data.folds import side
from hbench.data.media_table import MediaTable
from hbench.kinds.encoding import Encoders, Vectors, unit_length
from hbench.kinds.frozen import Head
from hbench.kinds.protocol import Assignment, Outcome
from hbench.kinds.touch.answering import by_classifier, by_words
from hbench.kinds.touch.images import IMAGE_BATCH, decoded, pairs_of, read_image, stored
from hbench.models.guard import Guarded

ANSWERS = dict.fromkeys(("track", "id", "prediction"), pl.String)


def classified(assignment: Assignment, tracks: list[Track], asked: list[Track]) -> Outcome:
    """An answer in at least the `asked` tracks, for each test image that has a label in any of `tracks`."""
    key, media, folds = assignment.data.key.table, assignment.data.open_media(), assignment.folds
    labelled = key.filter(pl.any_horizontal(pl.col(track.name).is_not_null() for track in tracks))
    batches = media.batches(pl.concat(side(labelled, fold, "test") for fold in folds)["id"], IMAGE_BATCH)
    encoders = Encoders(model := assignment.fresh_model())
    if assignment.mode == "trained":
        encoders.fit(*(pairs_of(media, side(key, folds[0], role)) for role in ("train", "validation")))
    if assignment.mode == "supervised":
        _fit_labels(model, media, labelled.filter(pl.col(folds[0]) != "test"), tracks)
    if isinstance(model.inner, Head):
        answers = by_classifier(encoders, ((ids, stored(media, ids)) for ids in batches), asked)
    elif model.has("fit_labels") and model.has("classify"):
        answers = by_classifier(encoders, with_progress(decoded(media, batches), "classify", len(batches)), asked)
    elif model.has("encode_touch") and model.has("encode_text"):
        answers = _by_prompts(encoders, media, batches, tracks)
    else:
        answers = by_words(encoders, with_progress(decoded(media, batches), "choose_class", len(batches)), asked)
    return Outcome(pl.concat(list(answers) or [pl.DataFrame(schema=ANSWERS)]), encoders.transductive, encoders.model)


def _by_prompts(
    encoders: Encoders, media: MediaTable, batches: list[list[str]], tracks: list[Track]
) -> Iterator[pl.DataFrame]:
    # Of equal scores the earlier class wins, so the classes come in a fixed pseudo-random order.
    classes = {track.name: shuffled(track.classes, "ties") for track in tracks}
    prompts = {
        track.name: encoders.texts([p.replace("{}", name) for name in classes[track.name] for p in track.prompts])
        for track in tracks
    }
    stream = encoders.stream("encode_touch", decoded(media, batches), len(batches))
    # Filled in place: thousands of small frames would each keep their own buffers.
    best = {name: np.empty(sum(map(len, batches)), np.int32) for name in classes}
    margins = {name: np.empty(len(chosen), np.float32) for name, chosen in best.items()}
    start = 0
    for images in stream:
        rows = slice(start, start := start + len(images))
        for name, names in classes.items():
            scores = _class_scores(encoders, images, prompts[name], len(names))
            best[name][rows] = scores.argmax(axis=1)
            margins[name][rows] = np.ptp(np.sort(scores, axis=1)[:, -2:], axis=1)
    ids = [name for batch in batches for name in batch]
    for name, names in classes.items():
        chosen = pl.Series(names).gather(best[name])
        yield pl.DataFrame({"track": name, "id": ids, "prediction": chosen, "margin": margins[name]})


def _class_scores(encoders: Encoders, images: Vectors, prompts: Vectors, classes: int) -> Vectors:
    """A class is the mean of its unit-length prompts. A model's own similarity is averaged over them instead."""
    if not encoders.model.has("similarity"):
        prompts = unit_length(prompts.reshape(classes, -1, prompts.shape[1]).mean(axis=1))
    [scores] = encoders.similarities(images, prompts, rows=len(images))
    return np.asarray(scores.reshape(len(images), classes, -1).mean(axis=2))


def _fit_labels(model: Guarded, media: MediaTable, rows: pl.DataFrame, tracks: list[Track]) -> None:
    model.call(
        "fit_labels",
        stored(media, rows["id"])
        if isinstance(model.inner, Head)
        else [read_image(media, name) for name in rows["id"]],
        {track.name: rows[track.name].to_list() for track in tracks},
        [opaque("unit", group) for group in rows["group"]],
    )
