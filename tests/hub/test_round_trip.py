"""The real huggingface_hub and datasets clients, against the loopback Hub."""

import dataclasses
import io
import shutil
from importlib.util import find_spec

import msgspec
import polars as pl
import pytest

from hbench._util.documents import read_document
from hbench._util.errors import HbenchError, UnavailableError
from hbench._util.files import sha256_of
from hbench.core.manifest import Manifest
from hbench.data.store import load_key
from hbench.data.upstream import Upstream, fetch
from hbench.hub.publishing import bundled
from hbench.kinds import load_task_data
from hbench.own.loading import find_task

pytestmark = pytest.mark.skipif(not find_spec("datasets"), reason="needs the hub extra")

PUBLISH_AND_LOAD = """
import dataclasses, json, os, pathlib, msgspec
from datasets import load_dataset
from hbench import HbenchError
from hbench.core import registry
from hbench.cli.main import build_app
from hbench.kinds import load_task_data
from hbench.hub.publishing import publish

tasks, seen = registry.tasks(), {}
for kind in ("touch", "eeg"):
    name, manifest = f"demo-{kind}", pathlib.Path(sys.argv[1], f"{kind}.json")
    tasks[name] = dataclasses.replace(tasks[name], path=manifest)
    build_app()(["data", "publish", name, "--repo", f"lab/{kind}", "--pin"], standalone_mode=False)
    revision = json.loads(manifest.read_text())["hub"]["revision"]
    seen[kind] = {split: list(rows["id"]) for split, rows in load_dataset(f"lab/{kind}", revision=revision).items()}
seen["media"] = list(load_dataset("lab/eeg", "media", revision=revision)["media"]["id"])

retrieval = tasks["demo-retrieval"]
publish(retrieval, "lab/closed")
closed = dataclasses.replace(retrieval, manifest=msgspec.structs.replace(retrieval.manifest, redistributable=False))
revision = publish(closed, "lab/closed").revision
seen["closed"] = load_dataset("lab/closed", "fold_1", revision=revision).column_names

folder = load_task_data(retrieval).folder
seen["cache"] = {
    name: load_dataset("parquet", data_files=str(folder / name))["train"].num_rows
    for name in ("key.parquet", "media.parquet")
}
for token in ("hf_read_only", ""):
    os.environ["HF_TOKEN"] = token
    try:
        publish(closed, "lab/other")
    except HbenchError as error:
        seen[token] = str(error)
print(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def manifests(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manifests")
    for kind in ("touch", "eeg"):
        shutil.copy(find_task(f"demo-{kind}").path, folder / f"{kind}.json")
    return folder


@pytest.fixture(scope="module")
def seen(with_clients, manifests):
    return with_clients(PUBLISH_AND_LOAD, manifests)


@pytest.fixture
def pinned(seen, manifests, at_the_hub, monkeypatch, empty_home):
    """A task that has a Hub copy, on a machine that cannot get its upstream files."""
    monkeypatch.delenv("HBENCH_MIRROR", raising=False)

    def unreachable(manifest, source):
        raise UnavailableError("The upstream host is down.")

    return lambda kind, importer=unreachable: dataclasses.replace(
        find_task(f"demo-{kind}"), manifest=read_document(manifests / f"{kind}.json", Manifest), importer=importer
    )


def test_datasets_reads_the_published_splits(seen):
    touch, eeg = (load_key(find_task(f"demo-{kind}")).table for kind in ("touch", "eeg"))
    splits = ("train", "validation", "test")
    assert seen["touch"] == {split: touch.filter(fold_0=split)["id"].to_list() for split in splits}
    assert seen["eeg"]["test"] == eeg.filter(subject="s1")["id"].to_list() and len(seen["eeg"]["train"]) == 240
    assert sorted(seen["media"]) == [f"s{number}" for number in range(1, 7)]


def test_datasets_reads_the_frozen_files_in_the_cache(seen):
    assert seen["cache"] == {"key.parquet": 1080, "media.parquet": 120}


def test_without_a_licence_only_ids_and_splits_are_on_the_hub(seen, hub):
    files = dict(hub.revisions["lab/closed", "main"])
    assert b"Only ids and splits" in files.pop("README.md")
    assert {tuple(pl.read_parquet(io.BytesIO(content)).columns) for content in files.values()} == {("id",)}
    assert seen["closed"] == {"train": ["id"], "validation": ["id"], "test": ["id"]}


def test_a_missing_or_weak_token_is_explained(seen):
    assert "hf auth login" in seen[""] and "token can write" in seen["hf_read_only"]


@pytest.mark.parametrize("kind", ["touch", "eeg"])
def test_a_pinned_copy_gives_the_same_frozen_data_and_scoring_needs_only_its_key(pinned, hub, monkeypatch, kind):
    key = load_key(pinned(kind))
    assert hub.downloads == [("key.parquet", "Bearer hf_for_tests")]
    copied = load_task_data(pinned(kind))
    monkeypatch.setenv("HBENCH_HOME", "other-home")
    original = load_task_data(find_task(f"demo-{kind}"))
    assert key.table.equals(original.key.table) and copied.media_digest == original.media_digest
    assert sha256_of(copied.folder / "media.parquet") == sha256_of(original.folder / "media.parquet")


def test_a_changed_file_on_the_hub_is_never_loaded(pinned, hub, monkeypatch, capsys):
    task = pinned("touch")
    files = hub.revisions["lab/touch", task.manifest.hub.revision]
    monkeypatch.setitem(files, "key.parquet", files["splits/fold_0/test.parquet"])
    with pytest.raises(UnavailableError, match="upstream host"):
        load_key(task)
    assert "cut short or changed" in capsys.readouterr().err


def test_a_copy_of_another_task_fails_the_keys_digest(pinned):
    task = pinned("touch")
    manifest = msgspec.structs.replace(task.manifest, hub=pinned("eeg").manifest.hub)
    with pytest.raises(HbenchError, match="not the task's files"):
        load_key(dataclasses.replace(task, manifest=manifest))


@pytest.mark.parametrize("mirrored", [True, False])
def test_the_mirror_comes_before_the_hub_and_the_hub_before_upstream(pinned, hub, tmp_path, monkeypatch, mirrored):
    (tmp_path / "labels").write_text("labels")
    file = Upstream(
        "labels" if mirrored else "absent",
        f"{hub.url}/datasets/lab/touch/resolve/main/upstream",
        sha256_of(tmp_path / "labels"),
    )
    monkeypatch.setenv("HBENCH_MIRROR", str(tmp_path))

    def importer(manifest, source):
        fetch([file])
        return find_task("demo-eeg").importer(manifest, source)

    load_task_data(pinned("eeg", importer))
    assert set(dict(hub.downloads)) == (set() if mirrored else {"key.parquet", "media.parquet"})


def test_an_unpinned_task_and_a_malformed_repository_are_refused():
    task = find_task("demo-eeg")
    unpinned = dataclasses.replace(task, manifest=msgspec.structs.replace(task.manifest, key_digest=None))
    for arguments, message in (((unpinned, "lab/a"), "not pinned"), ((task, "lab"), "OWNER/NAME")):
        with pytest.raises(HbenchError, match=message), bundled(*arguments):
            pass


def test_real_data_without_a_licence_would_upload_no_label_or_media(mirror, cli):
    listed = [
        line.split()[1] for line in cli("data", "publish", "physiclear", "--repo", "a/b", "--dry-run").splitlines()
    ]
    assert {name.partition("/")[0] for name in listed} == {"README.md", "splits"}


@pytest.mark.parametrize(
    ("licence", "redistributable", "tag"),
    [
        ("CC BY-NC 4.0. Not for profit.", True, "cc-by-nc-4.0"),
        ("CC0 1.0", True, "cc0-1.0"),
        ("CC BY 4.0 (captions). The waveforms have other terms.", True, "other"),
        ("CC BY 4.0", False, "other"),
    ],
)
def test_the_card_is_tagged_only_with_a_licence_that_covers_everything(licence, redistributable, tag):
    task = find_task("demo-eeg")
    manifest = msgspec.structs.replace(task.manifest, licence=licence, redistributable=redistributable)
    with bundled(dataclasses.replace(task, manifest=manifest), "lab/a") as paths:
        assert f"\nlicense: {tag}\n" in paths["README.md"].read_text()


PUBLISH_HAPTICGEN = """
import io, json, soundfile
from datasets import load_dataset
from hbench.hub.publishing import publish
from hbench.own.loading import find_task

revision = publish(find_task("hapticgen-dev"), "lab/hapticgen").revision
test = load_dataset("lab/hapticgen", "fold_0", revision=revision)["test"]
media = {row["id"]: row["file"] for row in load_dataset("lab/hapticgen", "media", revision=revision)["media"]}
samples, rate = soundfile.read(io.BytesIO(media[test[0]["id"]]["bytes"]))
print(json.dumps({"files": len(media), "seconds": len(samples) / rate, "prompted": all(test["text"])}))
"""


def test_hapticgens_copy_holds_the_media_and_states_its_terms(mirror, with_clients, hub):
    assert with_clients(PUBLISH_HAPTICGEN) == {"files": 129, "seconds": 10, "prompted": True}
    card = hub.revisions["lab/hapticgen", "main"]["README.md"].decode()
    for words in ("license: cc-by-nc-4.0", "not for commercial", "licenses/by-nc/4.0", "Sung", "inverts"):
        assert words in card
