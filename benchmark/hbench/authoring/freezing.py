"""Pinning a task: its manifest gets the digests, sizes, chance levels and audit of its data."""

import dataclasses
from pathlib import Path

from msgspec.structs import replace

from hbench._util.documents import write_document
from hbench._util.errors import HbenchError, UnavailableError
from hbench.authoring.audit import audit_task, chance_levels
from hbench.authoring.resolution import resolutions
from hbench.core.manifest import Manifest
from hbench.core.task import AnswerKey, Task
from hbench.data.digests import key_digest
from hbench.data.store import load_key
from hbench.kinds import find_kind
from hbench.own.loading import OwnImporter, manifest_path


def measured_manifest(key: AnswerKey, media_digest: str | None) -> Manifest:
    counts = find_kind(key.manifest.kind).sizes(key)
    return replace(
        key.manifest,
        key_digest=key.digest,
        media_digest=media_digest,
        counts=counts,
        chance=chance_levels(key),
        resolution=resolutions(key),
    )


def freeze_task(task: Task, source: Path | None = None, new_version: bool = False) -> tuple[Path, Manifest]:
    """Writes the manifest, and returns it with its path. Nothing is written if a pinned digest would change."""
    manifest, remedy = task.manifest, "freeze it with --new-version"
    if isinstance(task.importer, OwnImporter):
        remedy = f"raise `version` in {task.importer.path} and freeze that file"
        if new_version:
            raise HbenchError(f"A task.toml states its own version: {remedy}.")
    if new_version:
        manifest = replace(
            manifest, version=manifest.version + 1, key_digest=None, media_digest=None, hub=None, references=[]
        )
    key, media = _digests_now(task, manifest, source)
    for what, found, pinned in (("answer key", key, manifest.key_digest), ("media", media, manifest.media_digest)):
        if found and pinned and found != pinned:
            raise HbenchError(
                f"The {what} of {task.name} now has the digest {found[:12]}, and version {manifest.version} is "
                f"pinned to {pinned[:12]}. A changed task is a new version: undo the change, or {remedy}."
            )
    manifest = replace(manifest, key_digest=key, media_digest=media or manifest.media_digest)
    task = dataclasses.replace(task, manifest=manifest)
    audit = audit_task(task, source)
    manifest = measured_manifest(load_key(task), manifest.media_digest)
    # An audit of the key alone does not replace the one that was made with the pinned media.
    if audit.media_digest or not manifest.media_digest:
        manifest = replace(manifest, audit=audit.findings)
    path = manifest_path(task.path) if task.fingerprint else task.path
    write_document(path, manifest)
    return path, manifest


def _digests_now(task: Task, manifest: Manifest, source: Path | None) -> tuple[str, str | None]:
    """From the importer itself: the cache would hide a change to it."""
    imported = task.importer(manifest, source)
    key = key_digest(imported.key, manifest.tracks)
    try:
        return key, imported.media().digest
    except UnavailableError:
        if not manifest.unseen:
            raise
        return key, None
