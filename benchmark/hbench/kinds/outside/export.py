"""The folder of an export, as a kind fills it.

Training media are written once for all folds. Test items are separate copies under other names, so that no
name in one fold's folder leads to a label in another's.
"""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from hbench._util.progress import with_progress
from hbench.data.folds import fold_names
from hbench.data.store import TaskData
from hbench.kinds.outside.aliases import alias


class Export:
    def __init__(self, data: TaskData, tested: pl.DataFrame, folder: Path) -> None:
        self.data, self.key, self.tested, self.folder = data, data.key, tested, folder
        folds, columns = tested["fold"].unique().sort(), fold_names(self.key.table)
        self.folds = {fold: fold if fold in columns else f"fold_{index}" for index, fold in enumerate(folds)}
        """The folder of each."""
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
        """train.csv and test.csv of each fold. The media are only noted down."""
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
        media = self.data.open_media()
        paths: dict[str, list[str]] = {}
        for path, name in self._media.items():
            paths.setdefault(name, []).append(path)
        for name in with_progress([name for name in media.index["id"] if name in paths], "Exporting"):
            content = convert(media.read(name), name)
            for path in paths[name]:
                self.write(path, content)

    def write_classes(self) -> None:
        classes = [(track.name, name) for track in self.key.manifest.tracks for name in track.classes]
        self.write("classes.csv", pl.DataFrame(classes, ["track", "class"], orient="row").write_csv())
