"""Signals and captions as files for a model in another language."""

import polars as pl

from hbench.formats.audio import decode_audio, encode_wav
from hbench.kinds.outside.export import Export
from hbench.kinds.retrieval.key import texts_of
from hbench.kinds.retrieval.outside import galleries


def write_export(export: Export) -> None:
    units = {"item": export.hidden("signal", "i"), "group": export.hidden("group", "g")}
    export.write_folds(".wav", units | {"category": pl.col("category"), "text": pl.col("text")})
    for (fold,), gallery in galleries(export.key).group_by("fold"):
        texts = texts_of(export.key.table, gallery["document"])
        export.write(f"{fold}/gallery.csv", gallery.select("track", document="alias", text=texts).write_csv())
    export.write_media(lambda content, name: encode_wav(*decode_audio(content, name)))
