"""The files of a task's Hub copy. Without a licence for more, they hold ids and splits alone."""

import re
from pathlib import Path
from shutil import copyfile

from hbench._util.documents import to_json
from hbench._util.errors import HbenchError
from hbench._util.templating import templates
from hbench.core.manifest import Manifest
from hbench.core.task import Task
from hbench.data.folds import fold_names
from hbench.data.location import KEY, MEDIA
from hbench.data.store import load_key
from hbench.kinds import find_kind, load_task_data

SPLITS = "splits"


def write_bundle(task: Task, repo: str, folder: Path) -> None:
    manifest = task.manifest
    if manifest.key_digest is None and not task.fingerprint:
        raise HbenchError(f"{task.name} is not pinned yet, so it has no frozen splits. Freeze it first.")
    key = load_key(task)
    configs: dict[str, list[dict[str, str]]] = {}
    for fold, split, rows in find_kind(manifest.kind).splits(key):
        if rows.is_empty():
            continue
        path = f"{SPLITS}/{fold}/{split}.parquet"
        shown = rows.drop(fold_names(rows)) if manifest.redistributable else rows.select("id").unique().sort("id")
        shown.write_parquet(folder / path, mkdir=True)
        configs.setdefault(fold, []).append({"split": split, "path": path})
    folds = len(configs)
    if manifest.redistributable:
        frozen = load_task_data(task)
        for config, name in (("key", KEY), ("media", MEDIA)):
            copyfile(frozen.folder / name, folder / name)
            configs[config] = [{"split": config, "path": name}]
    card = (
        templates(Path(__file__).parent)
        .get_template("card.md.jinja")
        .render(
            manifest=manifest,
            digest=key.digest,
            repo=repo,
            configs=configs,
            folds=folds,
            quoted=to_json,
            licence_tag=_licence_tag(manifest),
        )
    )
    (folder / "README.md").write_bytes(card.encode())


def _licence_tag(manifest: Manifest) -> str:
    """The Hub's name for a Creative Commons licence that covers everything and is the statement's first sentence."""
    stated = re.match(r"(CC BY(?:-NC)?(?:-SA|-ND)? 4\.0|CC0 1\.0)(?:\. |\.?$)", manifest.licence)
    return stated[1].lower().replace(" ", "-") if stated and manifest.redistributable else "other"
