"""Pinning a task: its manifest gets the digests, sizes and chance levels of its data."""

from msgspec.structs import replace

from hbench import kinds
from hbench.data.store import AnswerKey
from hbench.manifest import Manifest
from hbench.scoring import score_blind


def measured_manifest(key: AnswerKey, media_digest: str | None) -> Manifest:
    chance = {
        result.track: {metric: round(estimate.chance, 6) for metric, estimate in result.metrics.items()}
        for result in score_blind(key)
    }
    counts = kinds.scoring(key.manifest.kind).sizes(key)
    return replace(
        key.manifest, key_digest=key.digest, media_digest=media_digest, counts=counts, chance=chance
    )
