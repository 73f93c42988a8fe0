"""A task's inputs as WAV, PNG, MAT and CSV files, for a model in another language.

Training media are written once for all folds. Test items are separate copies under other names, so that no
name in one fold's folder leads to a label in another's.
"""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl
from scipy.io import savemat

from hbench._util.documents import FORMAT_VERSION, Record, write_document
from hbench._util.errors import HbenchError
from hbench._util.files import atomic
from hbench._util.progress import with_progress
from hbench._util.templating import templates
from hbench.core.manifest import KindName
from hbench.core.task import Task
from hbench.data.folds import fold_names
from hbench.data.store import TaskData
from hbench.exchange.aliases import alias, galleries, tested_items
from hbench.formats.audio import decode_audio, encode_wav
from hbench.formats.images import decode_image, encode_png
from hbench.kinds import load_task_data
from hbench.kinds.eeg.subjects import Subjects
from hbench.kinds.retrieval.key import texts_of


class ExportRecord(Record, kw_only=True, frozen=True):
    """export.json"""

    format_version: int = FORMAT_VERSION
    task: str
    version: int
    digest: str
    folds: list[str]


def export_task(task: Task, out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise HbenchError(f"{out} exists and is not an empty folder. Remove it, or choose another with --out.")
    if out.resolve() == Path.cwd():
        raise HbenchError("An export makes a folder of its own. Name a new one with --out.")
    frozen = load_task_data(task)
    with atomic(out.resolve()) as scratch:
        export = _Export(frozen, scratch)
        _WRITERS[task.manifest.kind](export)
        export.describe(task)


class _Export:
    def __init__(self, frozen: TaskData, folder: Path) -> None:
        self.frozen, self.key, self.folder = frozen, frozen.key, folder
        self.tested = tested_items(self.key)
        self.folds = {fold: f"fold_{index}" for index, fold in enumerate(self.tested["fold"].unique().sort())}
        if self.key.manifest.kind != "eeg":
            self.folds = {fold: fold for fold in fold_names(self.key.table) if fold in self.folds}
        self._media: dict[str, str] = {}

    def write(self, name: str, content: bytes | str) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def hidden(self, column: str, prefix: str, ending: str = "") -> pl.Expr:
        values = self.key.table[column].drop_nulls().unique()
        names = {value: alias(self.key, prefix, value) + ending for value in values}
        return pl.col(column).replace_strict(names, return_dtype=pl.String)

    def training_file(self, column: str, suffix: str) -> pl.Expr:
        return pl.lit("media/") + self.hidden(column, "m", suffix)

    def write_folds(self, suffix: str, columns: dict[str, pl.Expr], vision: bool = False) -> None:
        """train.csv and test.csv of each fold of a retrieval or touch task. The media are only noted down."""
        sources = {"file": "id"} | ({"vision": "vision"} if vision else {})
        for fold in self.folds:
            rows = self.key.table.filter(pl.col(fold).is_in(["train", "validation"]))
            for source in sources.values():
                self._media |= rows.select(self.training_file(source, suffix).alias("path"), source).drop_nulls().rows()
            paths = {name: self.training_file(source, suffix) for name, source in sources.items()}
            training = rows.select(**paths, split=pl.col(fold), **columns).sort("file", maintain_order=True)
            self.write(f"{fold}/train.csv", training.write_csv())
            test = self.tested.filter(fold=fold).with_columns(file=f"{fold}/test/" + pl.col("alias") + suffix)
            self._media |= test.select("file", "id").rows()
            self.write(f"{fold}/test.csv", test.select(id="alias", file="file").write_csv())

    def write_media(self, convert: Callable[[bytes, str], bytes]) -> None:
        """As the evaluator decodes them, so without metadata. The stored order is a shuffle, so times say nothing."""
        media = self.frozen.open_media()
        paths: dict[str, list[str]] = {}
        for path, name in self._media.items():
            paths.setdefault(name, []).append(path)
        for name in with_progress([name for name in media.index["id"] if name in paths], "Exporting"):
            content = convert(media.read(name), name)
            for path in paths[name]:
                self.write(path, content)

    def describe(self, task: Task) -> None:
        manifest = self.key.manifest
        if manifest.kind != "retrieval":
            classes = [(track.name, name) for track in manifest.tracks for name in track.classes]
            self.write("classes.csv", pl.DataFrame(classes, ["track", "class"], orient="row").write_csv())
        readme = templates("hbench.exchange", ".").get_template("readme.md.jinja")
        reference = task.path.name if task.fingerprint else task.name
        self.write("README.md", readme.render(manifest=manifest, reference=reference, folds=len(self.folds)))
        record = ExportRecord(
            task=manifest.name, version=manifest.version, digest=self.key.digest, folds=list(self.folds.values())
        )
        write_document(self.folder / "export.json", record)


def _retrieval(export: _Export) -> None:
    units = {"item": export.hidden("signal", "i"), "group": export.hidden("group", "g")}
    export.write_folds(".wav", units | {"category": pl.col("category"), "text": pl.col("text")})
    for (fold,), gallery in galleries(export.key, list(export.folds)).group_by("fold"):
        texts = texts_of(export.key.table, gallery["document"])
        export.write(f"{fold}/gallery.csv", gallery.select("track", document="alias", text=texts).write_csv())
    export.write_media(lambda content, name: encode_wav(*decode_audio(content, name)))


def _touch(export: _Export) -> None:
    tracks, known = export.key.manifest.tracks, export.key.table.columns
    columns = {name: pl.col(name) for name in ("text", *(track.name for track in tracks)) if name in known}
    export.write_folds(".png", {"item": export.hidden("group", "i")} | columns, vision="vision" in known)
    prompts = [(t.name, name, prompt.replace("{}", name)) for t in tracks for name in t.classes for prompt in t.prompts]
    export.write("prompts.csv", pl.DataFrame(prompts, ["track", "class", "prompt"], orient="row").write_csv())
    export.write_media(lambda content, name: encode_png(decode_image(content, name)))


def _eeg(export: _Export) -> None:
    subjects = Subjects(export.frozen)
    details = {
        name: np.array(value, object if isinstance(value, list) else float)
        for name, value in subjects.details.items()
        if name in ("sfreq", "ch_names") and value
    }

    def write_trials(name: str, trials: np.ndarray) -> None:
        buffer = BytesIO()
        savemat(buffer, {"X": trials, **details})
        export.write(name, buffer.getvalue())

    numbered = subjects.table.with_columns(row=pl.int_range(1, pl.len() + 1).over("subject"))
    labels = [track.name for track in export.key.manifest.tracks]
    listed = numbered.select(
        "subject",
        export.training_file("subject", ".mat").alias("file"),
        "row",
        export.hidden("subject", "g").alias("group"),
        *labels,
    )
    for subject, fold in with_progress(export.folds.items(), "Exporting", len(export.folds)):
        trials = subjects.trials(subject)
        write_trials(listed.filter(subject=subject)["file"][0], trials)
        training = listed.filter(pl.col("subject") != subject).drop("subject").sort("file", "row")
        export.write(f"{fold}/train.csv", training.write_csv())
        test = export.tested.filter(fold=subject).join(numbered.select("id", "row"), on="id", maintain_order="left")
        write_trials(f"{fold}/test.mat", trials[test["row"].to_numpy() - 1])
        listing = test.select(id="alias", file=pl.lit(f"{fold}/test.mat"), row=pl.int_range(1, pl.len() + 1))
        export.write(f"{fold}/test.csv", listing.write_csv())


_WRITERS: dict[KindName, Callable[[_Export], None]] = {"retrieval": _retrieval, "touch": _touch, "eeg": _eeg}
