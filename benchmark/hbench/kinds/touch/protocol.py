"""Touch: each test image takes the class whose prompts are nearest. One encoding serves every track."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hbench._util.errors import ModelError
from hbench._util.progress import with_progress
from hbench._util.shuffling import opaque, shuffled
from hbench.core.manifest import Track
from hbench.core.results import Mode
from hbench.data.folds import fold_names, side
from hbench.data.media_table import MediaTable
from hbench.data.store import AnswerKey, TaskData
from hbench.kinds.encoding import Encoders, Vectors, unit_length
from hbench.kinds.touch.images import decoded, pairs_of, read_image
from hbench.kinds.trial import Outcome, Trial
from hbench.models.guard import Guarded

IMAGE_BATCH = 64


def derive(frozen: TaskData) -> list[str]:
    return []


def folds(key: AnswerKey) -> list[str]:
    return fold_names(key.table)


def mode(model: Guarded, key: AnswerKey) -> Mode:
    trainable = not side(key.table, folds(key)[0], "train").is_empty()
    if model.has("fit_labels"):
        if not trainable:
            raise ModelError(f"The model learns from labels, and {key.manifest.name} has no training images.")
        return "supervised"
    return "trained" if trainable and model.has("fit") and "text" in key.table.columns else "zero-shot"


def predict(trial: Trial, folds: list[str]) -> Outcome:
    """Several folds come together only for a model that is not trained."""
    key, media, model = trial.frozen.key.table, trial.frozen.open_media(), trial.fresh_model()
    labelled = key.filter(pl.any_horizontal(pl.col(track.name).is_not_null() for track in trial.tracks))
    test = pl.concat(side(labelled, fold, "test").with_columns(fold=pl.lit(fold)) for fold in folds)
    batches = media.batches(test["id"], IMAGE_BATCH)
    encoders = Encoders(model)
    if trial.mode == "trained":
        model.call("fit", *(pairs_of(media, side(key, folds[0], role)) for role in ("train", "validation")))
    if trial.mode == "supervised":
        _fit_labels(model, media, key.filter(pl.col(folds[0]) != "test"), trial.tracks)
        answers = _by_classifier(model, media, batches, trial.tracks)
    else:
        answers = _by_prompts(encoders, media, batches, trial.tracks)
    wanted = pl.concat(
        test.drop_nulls(track.name).select("fold", "id", track=pl.lit(track.name)) for track in trial.tracks
    )
    return Outcome(wanted.join(pl.concat(answers), on=["track", "id"]), encoders.transductive, model)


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


def _fit_labels(model: Guarded, media: MediaTable, training: pl.DataFrame, tracks: list[Track]) -> None:
    rows = training.drop_nulls([track.name for track in tracks])
    model.call(
        "fit_labels",
        [read_image(media, name) for name in rows["id"]],
        {track.name: rows[track.name].to_list() for track in tracks},
        [opaque("unit", group) for group in rows["group"]],
    )


def _by_classifier(
    model: Guarded, media: MediaTable, batches: list[list[str]], tracks: list[Track]
) -> Iterator[pl.DataFrame]:
    for ids, images in with_progress(decoded(media, batches), "classify", len(batches)):
        answers = model.call("classify", images)
        for track in tracks:
            names = [str(name) for name in answers.get(track.name, ())] if isinstance(answers, dict) else []
            if len(names) != len(ids) or not set(names) <= set(track.classes):
                raise ModelError(f"classify must map {track.name!r} to one of its classes for each image.")
            yield pl.DataFrame({"track": track.name, "id": ids, "prediction": names})
