import dataclasses
import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from msgspec.structs import replace

from hbench._util.documents import read_document
from hbench._util.errors import HbenchError, UnavailableError
from hbench.authoring.audit import audit_task
from hbench.authoring.freezing import freeze_task
from hbench.core.manifest import Finding, Manifest
from hbench.core.task import Imported
from hbench.own.loading import find_task


def figures(audit, topic):
    return {
        name: value for finding in audit.findings if finding.topic == topic for name, value in finding.figures.items()
    }


def altered(name, change=lambda key: key, media=None, **fields):
    """A demo task with another importer, and a manifest file of its own."""
    task = find_task(name)

    def importer(manifest, source):
        imported = task.importer(manifest, source)
        return Imported(change(imported.key), media or imported.media)

    path = Path(shutil.copy(task.path, "manifest.json"))
    return dataclasses.replace(task, manifest=replace(task.manifest, **fields), importer=importer, path=path)


def absent():
    raise UnavailableError("The images are elsewhere.")


@pytest.mark.parametrize("name", ["demo-retrieval", "demo-touch", "demo-eeg"])
def test_the_demo_tasks_have_no_leak(name, cli):
    audit, manifest = json.loads(cli("data", "audit", name, "--json")), find_task(name).manifest
    assert (audit["leaks"], audit["counts"], audit["chance"]) == (0, manifest.counts, manifest.chance)
    assert "(synthetic)" in cli("data", "audit", name)


def test_a_rater_on_both_sides_is_a_leak(empty_home):
    task = altered(
        "demo-retrieval", lambda key: key.with_columns(pl.col("rater").replace("g1-0", "g0-0")), key_digest=None
    )
    [leak] = [finding for finding in audit_task(task).findings if finding.leak]
    assert "1 of 29 raters (g0-0)" in leak.text


def test_a_signal_that_sits_a_fold_out_is_no_leak(empty_home):
    def change(key):
        sits_out = (pl.col("id") == "s000") & (pl.col("^fold_.*$") == "train")
        return key.with_columns(pl.when(~sits_out).then(pl.col("^fold_.*$")).otherwise(pl.lit("unused")))

    assert audit_task(altered("demo-retrieval", change, key_digest=None)).leaks == 0


def test_a_fixed_order_and_a_lacking_class_are_reported(empty_home):
    def change(key):
        weak = pl.when(pl.col("subject") == "s2").then(pl.lit("weak")).otherwise("sr")
        return key.with_columns(ps=(pl.col("position") % 2).replace_strict({0: "weak", 1: "strong"}), sr=weak)

    audit = audit_task(altered("demo-eeg", change, key_digest=None))
    assert figures(audit, "position")["ps accuracy"] == 1
    assert "position" in audit.verdict() and "no leak" not in audit.verdict()
    assert figures(audit, "position")["sr balanced_accuracy"] < 0.6
    assert figures(audit, "classes") == {"ps subjects lacking a class": 0, "sr subjects lacking a class": 1}


def test_without_media_the_key_is_audited_and_the_rest_is_named(empty_home):
    own = Finding(topic="own", text="From the data set's auditor.")
    audit = audit_task(dataclasses.replace(altered("demo-touch", media=absent), auditor=lambda key: [own]))
    assert figures(audit, "majority") == {"material": 0.333333, "hardness": 0.5, "roughness": 0.5}
    assert [finding.topic for finding in audit.findings[-2:]] == ["not checked", "own"]
    assert audit.media_digest is None
    assert "not checked, own" in audit.verdict() and "no leak" not in audit.verdict()


def test_a_leak_found_at_freezing_stands_without_the_media(empty_home):
    leak = Finding(topic="copies", text="One pair.", leak=True)
    assert audit_task(altered("demo-touch", media=absent, audit=[leak])).leaks == 1


def test_captions_without_a_rater_are_not_cleared(empty_home):
    task = altered(
        "demo-retrieval", lambda key: key.with_columns(pl.col("rater").replace("g1-0", None)), key_digest=None
    )
    assert audit_task(task).unsettled == ["not checked"]
    assert "no leak" in audit_task(find_task("demo-retrieval")).verdict()


def test_freezing_changes_no_pin_without_a_new_version():
    pinned = freeze_task(altered("demo-eeg"))[1]
    assert (pinned.key_digest, pinned.version) == (find_task("demo-eeg").manifest.key_digest, 1)
    assert pinned.audit
    task = altered("demo-eeg", lambda key: key.with_columns(sr="ps"))
    before = task.path.read_bytes()
    with pytest.raises(HbenchError, match="--new-version"):
        freeze_task(task)
    assert task.path.read_bytes() == before
    freeze_task(task, new_version=True)
    written = read_document(task.path, Manifest)
    assert written.version == 2
    assert written.key_digest not in (None, pinned.key_digest)


def test_only_a_task_with_unseen_files_freezes_without_them(empty_home):
    unpinned = {"media": absent, "key_digest": None, "media_digest": None}
    with pytest.raises(UnavailableError):
        freeze_task(altered("demo-touch", **unpinned))
    manifest = freeze_task(altered("demo-touch", **unpinned, unseen="The images."))[1]
    assert (manifest.key_digest, manifest.media_digest) == (find_task("demo-touch").manifest.key_digest, None)


def test_hapticcap_keeps_its_copies_on_one_side(mirror):
    audit = audit_task(find_task("hapticcap-core"))
    [copies] = [finding for finding in audit.findings if finding.topic == "copies"]
    assert all(pair in copies.text for pair in ("F26 and F78", "F51 and F53", "F54 and F62"))
    assert (copies.figures["copies"], audit.leaks) == (3, 0)


def test_the_position_gives_the_laser_stimulus_away(mirror):
    audit = audit_task(find_task("eeg-laser"))
    assert figures(audit, "position")["ps accuracy"] == pytest.approx(0.935, abs=0.005)
    assert figures(audit, "match ratio")["match_ratio"] == pytest.approx(0.68, abs=0.005)


def test_real_gelsight_frames_are_no_copies(mirror):
    assert figures(audit_task(find_task("physiclear")), "copies")["copies"] == 0


def test_the_majority_classes_of_touch_and_go(mirror, cli):
    report = cli("data", "audit", "touch-and-go")
    assert all(part in report for part in ("24.04%", "67.97%", "56.33%", "Not checked"))
