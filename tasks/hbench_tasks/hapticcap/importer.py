"""The HapticCap tasks, from the authors' captions and the signals' WAV files."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path

import polars as pl
from msgspec import Struct, field

from hbench.sdk import Imported, Manifest, Media, MediaFile, decode_audio, digest_of_files, with_folds
from hbench_tasks.hapticcap.agreement import only_agreed
from hbench_tasks.hapticcap.captions import CAPTIONS_FILE, pinned_captions
from hbench_tasks.hapticcap.copies import copies_among, without_copies_across_folds
from hbench_tasks.hapticcap.waveforms import find_waveforms, waveform_ids
from hbench_tasks.sources import naming_media, obtain, pinned_files


class Choices(Struct):
    search_for_copies: bool = False
    low_agreement: dict[str, str] = field(default_factory=dict)


def import_core(manifest: Manifest, source: Path | None) -> Imported:
    pinned = {
        name.removesuffix("_loop.wav"): file
        for name, file in pinned_files(Path(__file__).parent).items()
        if name != CAPTIONS_FILE
    }
    with naming_media(pinned.values()):
        captions = _captions(manifest, source).filter(pl.col("signal").is_in(list(pinned)))
    signals = captions["signal"].unique().sort().to_list()
    return Imported(
        captions.with_columns(id="signal"),
        lambda: _media(dict(zip(signals, obtain([pinned[name] for name in signals], source), strict=True))),
    )


def import_full(manifest: Manifest, source: Path | None) -> Imported:
    """An augmented copy has its original's captions, and so its side of every fold."""
    captions = _captions(manifest, source)
    signals = captions["signal"].unique().sort().to_list()
    paths = cache(partial(find_waveforms, manifest.name, signals, source))
    if manifest.choices_as(Choices).search_for_copies:
        captions = without_copies_across_folds(captions, copies_among({name: paths()[name] for name in signals}))
    ids = pl.DataFrame(
        [(signal, name) for signal in signals for name in waveform_ids(signal)], ["signal", "id"], orient="row"
    )
    return Imported(captions.join(ids, on="signal"), lambda: _media(paths()))


def _captions(manifest: Manifest, source: Path | None) -> pl.DataFrame:
    return with_folds(only_agreed(pinned_captions(source), manifest.choices_as(Choices).low_agreement), manifest.folds)


def _media(paths: Mapping[str, Path]) -> Media:
    def file(name: str, path: Path) -> MediaFile:
        content = path.read_bytes()
        return MediaFile(name, content, ".wav", decode_audio(content, str(path))[1])

    return Media(digest_of_files(paths.values()), (file(name, path) for name, path in paths.items()))
