"""The HapticCap tasks, from the authors' captions and the signals' WAV files."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from hbench.data.digests import digest_of_files
from hbench.data.folds import with_folds
from hbench.data.upstream import fetch
from hbench.manifest import Manifest
from hbench.media.audio import decode_audio
from hbench.task import Imported, Media, MediaFile
from hbench_tasks.hapticcap.captions import CAPTIONS_FILE, read_captions
from hbench_tasks.sources import pinned_files


def import_core(manifest: Manifest, source: Path | None) -> Imported:
    pinned = pinned_files(Path(__file__).parent)
    [captions_file] = fetch([pinned.pop(CAPTIONS_FILE)])
    waveforms = {name.removesuffix("_loop.wav"): file for name, file in pinned.items()}
    captions = read_captions(captions_file).filter(pl.col("signal").is_in(list(waveforms)))
    return Imported(
        with_folds(captions.with_columns(id="signal"), manifest.folds),
        lambda: _media(dict(zip(waveforms, fetch(list(waveforms.values())), strict=True))),
    )


def _media(paths: Mapping[str, Path]) -> Media:
    def file(name: str, path: Path) -> MediaFile:
        content = path.read_bytes()
        return MediaFile(name, content, ".wav", decode_audio(content, str(path))[1])

    return Media(digest_of_files(paths.values()), (file(name, path) for name, path in paths.items()))
