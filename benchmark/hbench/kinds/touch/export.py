"""Tactile images as files for a model in another language."""

import polars as pl

from hbench.formats.images import decode_image, encode_png
from hbench.kinds.outside.export import Export


def write_export(export: Export) -> None:
    tracks, known = export.key.manifest.tracks, export.key.table.columns
    columns = {name: pl.col(name) for name in ("text", *(track.name for track in tracks)) if name in known}
    export.write_folds(".png", {"item": export.hidden("group", "i")} | columns, vision="vision" in known)
    prompts = [(t.name, name, prompt.replace("{}", name)) for t in tracks for name in t.classes for prompt in t.prompts]
    export.write("prompts.csv", pl.DataFrame(prompts, ["track", "class", "prompt"], orient="row").write_csv())
    export.write_media(lambda content, name: encode_png(decode_image(content, name)))
    export.write_classes()
