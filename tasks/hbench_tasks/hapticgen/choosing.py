"""Which of HapticGen's signals the tasks hold, and their groups and folds.

The outcome is frozen in sources.json and the manifests. `python -m hbench_tasks.hapticgen.choosing FOLDER` computes
it again from upstream's folder `uservoted`, and writes it there.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hbench.sdk import balanced_folds, find_task, linked_blocks, opaque, read_document, sha256_of, write_document
from hbench_tasks.dev_split import dev_groups
from hbench_tasks.embeddings import mean_embeddings
from hbench_tasks.hapticgen.importer import FOLDER, prompt_in
from hbench_tasks.sources import Sources

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LEAST_COSINE = 0.55


def voted_for(folder: Path) -> dict[str, tuple[Path, Path]]:
    """The waveform and the sidecar of each signal of the final generator that got a thumbs-up, by id."""
    chosen = {}
    for sidecar in folder.glob("*.json"):
        facts = json.loads(sidecar.read_bytes())
        if (facts.get("model"), facts.get("vote")) == ("HapticGen", 1):
            wave = folder / facts["filename"]
            chosen["v" + opaque("hapticgen", sha256_of(wave))[:9]] = (wave, sidecar)
    return dict(sorted(chosen.items()))


def alike_prompts(prompts: Sequence[str], vectors: NDArray[np.float32]) -> list[list[str]]:
    """Two prompts are joined if their cosine is high, or if each is the other's nearest. Joins chain."""
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -1)
    nearest = cosines == cosines.max(axis=1, keepdims=True)
    links = np.argwhere((cosines >= LEAST_COSINE) | (nearest & nearest.T))
    return list(linked_blocks(prompts, [[prompts[one], prompts[other]] for one, other in links]).values())


def grouped(prompt_of: Mapping[str, str]) -> dict[str, list[str]]:
    """Groups are numbered by their signals' ids, so that the numbers say nothing of the prompts."""
    prompts = sorted(set(prompt_of.values()))
    blocks = alike_prompts(prompts, mean_embeddings(ENCODER, prompts))
    signals = sorted(sorted(name for name, prompt in prompt_of.items() if prompt in block) for block in blocks)
    return {f"g{number:03}": names for number, names in enumerate(signals)}


def write_choices(folder: Path) -> None:
    signals = voted_for(folder)
    digests = {f"uservoted/{name}{path.suffix}": sha256_of(path) for name, paths in signals.items() for path in paths}
    sources = read_document(FOLDER / "sources.json", Sources)
    repositories = {name: replace(pinned, files=digests) for name, pinned in sources.repositories.items()}
    write_document(FOLDER / "sources.json", replace(sources, repositories=repositories))

    groups = grouped({name: prompt_in(sidecar) for name, (_, sidecar) in signals.items()})
    dev = dev_groups(groups)
    for name, own in (("hapticgen", groups.keys() - dev), ("hapticgen-dev", dev)):
        task = find_task(name)
        choices = task.manifest.choices | {"groups": {group: " ".join(groups[group]) for group in sorted(own)}}
        folds = balanced_folds({group: len(groups[group]) for group in sorted(own)})
        write_document(task.path, replace(task.manifest, choices=choices, folds=folds))


if __name__ == "__main__":
    write_choices(Path(sys.argv[1]))
