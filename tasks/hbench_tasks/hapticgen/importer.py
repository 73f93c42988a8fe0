"""HapticGen: generated vibrations that people voted for, with the prompts that they had typed.

Upstream's file names begin with the prompt. So the files are pinned by their content alone, as `ID.wav` and `ID.json`.
"""

import json
from pathlib import Path

import polars as pl
from msgspec import Struct

from hbench.sdk import Imported, Manifest, Media, MediaFile, digest_of_files, with_documents, with_folds
from hbench_tasks.sources import obtain, pinned_files

FOLDER = Path(__file__).parent
RATE = 8000


class Choices(Struct):
    groups: dict[str, str]
    """The ids of each group's signals, parted by spaces."""


def import_signals(manifest: Manifest, source: Path | None) -> Imported:
    groups, pinned = groups_by_signal(manifest), pinned_files(FOLDER)

    def files(suffix: str) -> list[Path]:
        return obtain([pinned[name + suffix] for name in groups], source)

    def media() -> Media:
        paths = files(".wav")
        waves = (MediaFile(name, path.read_bytes(), ".wav", RATE) for name, path in zip(groups, paths, strict=True))
        return Media(digest_of_files(paths), waves)

    prompts = pl.DataFrame(
        {"id": list(groups), "group": list(groups.values()), "text": [prompt_in(path) for path in files(".json")]}
    ).with_columns(signal="id", category=pl.lit("all"))
    return Imported(with_folds(with_documents(prompts), manifest.folds), media)


def groups_by_signal(manifest: Manifest) -> dict[str, str]:
    return {name: group for group, names in manifest.choices_as(Choices).groups.items() for name in names.split()}


def prompt_in(sidecar: Path) -> str:
    """What the person typed. They never saw `prompt_variant`, the rewording that the generator was given."""
    prompt: str = json.loads(sidecar.read_bytes())["user_prompt"]
    return prompt.strip()
