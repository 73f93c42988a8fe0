"""A task of waveforms as one of features, so that `hbench check` can try a model that needs those."""

import dataclasses
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from hbench.core.manifest import Manifest
from hbench.core.task import Imported, Importer, Media, Task
from hbench.kinds.eeg.ring import subject_file

FEATURES = 18
"""As many as the laser tasks have, for a model whose first layer is of that size."""


def as_features(task: Task) -> Task:
    manifest = replace(task.manifest, name=f"{task.name}-features", inputs="features", media_digest=None)
    return dataclasses.replace(task, manifest=manifest, importer=partial(_imported, task.importer))


def _imported(importer: Importer, manifest: Manifest, source: Path | None) -> Imported:
    imported = importer(manifest, source)

    def media() -> Media:
        waveforms, files = imported.media(), []
        for file in waveforms.files:
            spans = np.array_split(np.load(BytesIO(file.content)).mean(axis=1), FEATURES, axis=1)
            files.append(subject_file(file.id, np.stack([span.mean(axis=1) for span in spans], axis=1)))
        return Media(waveforms.digest, files, {"ch_names": [f"span {number + 1}" for number in range(FEATURES)]})

    return Imported(imported.key, media)
