"""Our own share of a run: the model `random` on each core task, and on ten copies of it. Needs HBENCH_MIRROR.

With the argument `subjects`, a model that does nothing on 1, 10 and 100 copies of eeg-laser's 29 subjects. Other
arguments name the tasks to run.
"""

import dataclasses
import os
import sys
import tempfile

import msgspec
import polars as pl

import hbench
from hbench.core.task import Imported, Media, MediaFile
from hbench.kinds import load_task_data
from hbench.own.loading import find_task

CORE = ("hapticcap-core", "hapticgen", "physiclear", "eeg-laser", "eeg-laser-large", "eeg-laser-graded")
NAMES = ("id", "signal", "item", "group", "subject", "document", "text")


def repeated(name, copies):
    """Each copy has its own signals, captions, items or subjects, in the folds of the original."""
    task = find_task(name)

    def importer(manifest, source):
        frozen = load_task_data(task)
        key, media = frozen.key.table, frozen.open_media()
        renamed = pl.col(column for column in NAMES if column in key.columns)
        files = (
            MediaFile(f"{file}-{copy}", media.read(file), media.suffix(file), rate)
            for file, rate, _ in media.index.iter_rows()
            for copy in range(copies)
        )
        keys = (key.with_columns(renamed + f"-{copy}") for copy in range(copies))
        return Imported(pl.concat(keys), lambda: Media(frozen.media_digest, files, media.details))

    manifest = msgspec.structs.replace(task.manifest, name=f"{name}-{copies}", key_digest=None)
    return task if copies == 1 else dataclasses.replace(task, manifest=manifest, importer=importer)


class Idle:
    def fit(self, X, y):
        pass

    def predict(self, X):
        return [0] * len(X)


def measured(model, name, sizes):
    from side_by_side import in_turns, python

    for copies in sizes:
        load_task_data(repeated(name, copies))
    runs = in_turns({copies: python(__file__, "--run", model, name, copies) for copies in sizes})
    return [f"{run.seconds:.1f} s, {run.megabytes:.0f} MB" for run in runs.values()]


def main(names):
    from side_by_side import show

    if names == ["subjects"]:
        rows = [(model, *measured(model, "eeg-laser", (1, 10, 100))) for model in ("idle", "random")]
        show("Growth with the subjects", ("Model", "29", "290", "2,900"), rows)
    else:
        rows = [(name, *measured("random", name, (1, 10))) for name in names]
        show("Our own share of a run", ("Task", "Usual size", "Ten times"), rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--run"]:
        model, name, copies = sys.argv[2:]
        hbench.evaluate(Idle if model == "idle" else model, repeated(name, int(copies)))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            os.environ["HBENCH_HOME"] = f"{scratch}/home"
            main(sys.argv[1:] or CORE)
