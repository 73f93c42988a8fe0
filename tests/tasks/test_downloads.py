"""A first run, against a mock of GitHub that throttles, stalls, breaks off and lies."""

import gzip
import hashlib
import json
import random
import tarfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import hbench_tasks
from hbench._util.documents import read_document
from hbench._util.errors import HbenchError, UnavailableError
from hbench.core.registry import suite_tasks
from hbench.data import archives, transfer, upstream
from hbench.data.upstream import fetch, on_github
from hbench.kinds import load_task_data
from hbench.own.loading import find_task
from hbench_tasks.physiclear.labels import TABLES
from hbench_tasks.sources import Sources, obtain
from tasks.github_mock import packed, serving_github

CHUNK = transfer.CHUNK_BYTES
FILES = {f"data/{number}.bin": random.Random(number).randbytes(5 * CHUNK) for number in range(6)}
ARCHIVE = "/archives/lab/set/tar.gz/abc"


@pytest.fixture
def github(no_mirror, monkeypatch):
    with serving_github() as server:
        monkeypatch.setattr(upstream, "GITHUB_RAW", f"{server.url}/raw")
        monkeypatch.setattr(upstream, "GITHUB_ARCHIVES", f"{server.url}/archives")
        monkeypatch.setattr("urllib3.Retry.get_backoff_time", lambda _: 0)
        server.host("lab/set", "abc", FILES)
        yield server


def pins(files=FILES, named=True):
    return on_github("lab/set", "abc", {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}, named)


def fetched(files):
    return [path.read_bytes() for path in fetch(files)]


def stored(home):
    return {path.read_bytes() for path in (home / "downloads").rglob("*") if path.is_file()}


@pytest.mark.parametrize(("count", "requests"), [(1, 1), (4, 4), (5, 1)])
def test_many_files_come_in_one_request_and_none_comes_twice(github, count, requests):
    assert fetched(pins()[:count]) == fetched(pins()[:count]) == list(FILES.values())[:count]
    assert len(github.requests) == requests


def test_an_archive_leaves_all_of_its_pinned_files_and_nothing_else(github, empty_home):
    github.host("lab/set", "abc", {"other.txt": b"other"} | FILES)
    fetch(pins()[:5])
    assert stored(empty_home) == set(FILES.values())


def test_a_damaged_download_is_fetched_again(github):
    fetch(pins())[2].write_bytes(b"damaged")
    assert fetched(pins()) == list(FILES.values())


def test_downloads_side_by_side_download_once(github):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fetched, [pins()] * 3)) == [list(FILES.values())] * 3
    assert len(github.requests) == 1


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_a_broken_download_goes_on_from_where_it_was(github, monkeypatch, capsys, count, fault):
    monkeypatch.setattr(transfer, "TIMEOUT_SECONDS", (10, 0.3))
    monkeypatch.setattr(transfer, "QUIET_SECONDS", 0)
    github.faults += [(fault, CHUNK), ("status", 429, 0), *[("cut", CHUNK)] * 3]
    assert fetched(pins()[:count]) == list(FILES.values())[:count]
    assert [start // CHUNK for _, start in github.requests][-5:] == [1, 1, 2, 3, 4]
    messages = capsys.readouterr().err
    assert all(words in messages for words in ("429", "broke off after 65.5 kB", "131.1 kB of "))


def test_a_host_that_ignores_ranges_starts_again(github):
    github.ranges, github.faults = False, [("cut", 12 * CHUNK)]
    assert fetched(pins()) == list(FILES.values())


def test_an_archive_that_changes_in_mid_download_is_fetched_anew(github):
    github.faults += [("cut", 7 * CHUNK), ("body", packed(dict(reversed(FILES.items()))))]
    assert fetched(pins()) == list(FILES.values())
    assert [start // CHUNK for _, start in github.requests] == [0, 7, 0]


def test_a_long_block_ends_at_once_says_what_was_kept_and_the_next_run_goes_on(github):
    github.faults += [("cut", 7 * CHUNK), ("status", 429, 1800)]
    with pytest.raises(UnavailableError, match=r"(?s)429.*30 minutes.*1 of 6 files, checked, and 458.8 kB.*/1\.bin"):
        fetch(pins())
    assert fetched(pins()) == list(FILES.values())
    assert [start // CHUNK for _, start in github.requests] == [0, 7, 7]


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (("body", b"<html>Sign in</html>"), "cut short or changed"),
        (("body", packed({name: data[1:] for name, data in FILES.items()})), "cut short or changed"),
        (("status", 404, 0), "404"),
        (("status", 429, 0), "limits downloads"),
        (("cut", 0), "broke off"),
    ],
    ids=["page", "other files", "404", "429", "cut"],
)
def test_a_download_that_never_works_ends_and_leaves_nothing_wrong(github, empty_home, count, fault, message):
    github.faults += [fault] * 9
    with pytest.raises(UnavailableError, match=message):
        fetch(pins()[:count])
    assert stored(empty_home) <= {b""} and len(github.requests) <= 5


def test_an_archives_names_and_links_are_never_followed(github, empty_home, tmp_path):
    link = tarfile.TarInfo("top/data")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    names = (str(tmp_path / "absolute"), "../../../climbed", "top/data/0.bin")
    members = [(link, b""), *((tarfile.TarInfo(name), FILES["data/1.bin"]) for name in names)]
    github.bodies[ARCHIVE] = packed(FILES, members)
    assert fetched(pins()) == list(FILES.values())
    assert list(tmp_path.iterdir()) == [empty_home] and not any(path.is_symlink() for path in empty_home.rglob("*"))


def test_an_endless_archive_is_given_up(github, empty_home, monkeypatch):
    monkeypatch.setattr(archives, "LARGEST_ARCHIVE", CHUNK)
    with pytest.raises(UnavailableError, match="larger than"):
        fetch(pins())
    assert stored(empty_home) <= {b""}


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME])
def test_a_member_that_swells_is_not_held_in_memory(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(archives, "LARGEST_FILE", 1 << 20)
    member = tarfile.TarInfo("swollen")
    member.type, member.size = kind, 20 << 20
    (tmp_path / "archive").write_bytes(gzip.compress(member.tobuf() + bytes(member.size + 1024), 1))
    tracemalloc.start()
    try:
        assert not list(archives.contents(tmp_path / "archive"))
        assert tracemalloc.get_traced_memory()[1] < 5 << 20
    finally:
        tracemalloc.stop()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 3000), st.binary(max_size=20), st.booleans())
def test_a_damaged_archive_yields_no_error(tmp_path, place, damage, inside):
    whole = packed({"a" * 200: b"first", "b": b"second"})
    target = gzip.decompress(whole) if inside else whole
    damaged = target[: place % len(target)] + damage + target[place % len(target) + len(damage) :]
    (tmp_path / "archive").write_bytes(gzip.compress(damaged) if inside else damaged)
    assert len(list(archives.contents(tmp_path / "archive"))) <= 2


def test_the_mirror_comes_first_and_is_checked_too(github, tmp_path, monkeypatch):
    monkeypatch.setenv("HBENCH_MIRROR", str(tmp_path / "mirror"))
    path = tmp_path / "mirror/lab/set/data/0.bin"
    path.parent.mkdir(parents=True)
    path.write_bytes(FILES["data/0.bin"])
    assert fetch(pins()[:1]) == [path]
    path.write_bytes(b"other")
    with pytest.raises(HbenchError, match="not the pinned file"):
        fetch(pins()[:1])
    assert not github.requests


def test_a_file_without_a_pinned_name_is_found_by_its_content(github, tmp_path, monkeypatch):
    files = pins({"data/ours.bin": FILES["data/3.bin"]}, named=False)
    path = tmp_path / "mirror/lab/set/data/Their name.bin"
    path.parent.mkdir(parents=True)
    path.write_bytes(FILES["data/3.bin"])
    assert obtain(files, tmp_path / "mirror") == [path]
    monkeypatch.setenv("HBENCH_MIRROR", str(tmp_path / "mirror"))
    assert fetch(files) == [path] and not github.requests
    path.write_bytes(b"other")
    assert fetched(files) == [FILES["data/3.bin"]] and github.requests == [(ARCHIVE, 0)]


@pytest.mark.parametrize(
    ("task", "needed"),
    [
        ("hapticcap-core", ("LeMei/HapticCap/data/signal_map_5.1.json", "piyer8/haptic-viz")),
        ("hapticgen", ("the folder HapticGen/hapticgen-dataset/uservoted.",)),
    ],
)
def test_without_network_or_mirror_the_error_says_what_to_do(github, task, needed):
    github.shutdown()
    github.server_close()
    with pytest.raises(UnavailableError) as raised:
        load_task_data(find_task(task))
    assert all(words in str(raised.value) for words in (*needed, "no connection", "HBENCH_MIRROR", "--suite demo"))


def test_the_core_and_dev_tasks_take_nine_requests(mirror, github, monkeypatch):
    """The mirror may hold PhysiCLeAR's tables as JSON. They are then served as Python, pinned to that."""
    for sources in Path(hbench_tasks.__file__).parent.glob("*/sources.json"):
        for name, pinned in read_document(sources, Sources).repositories.items():
            paths = [path for path in sorted((mirror / name).rglob("*")) if path.is_file()]
            files = {path.relative_to(mirror / name).as_posix(): path.read_bytes() for path in paths}
            if converted := files.get("utils/constants.json"):
                files["utils/constants.py"] = code = as_python(converted)
                repin(monkeypatch, pinned.files["utils/constants.py"], hashlib.sha256(code).hexdigest())
            github.host(name, pinned.commit, files)
    for task in suite_tasks("dev") + suite_tasks("core"):
        assert task.importer(task.manifest, None).media().digest == task.manifest.media_digest
    assert len(github.requests) == 9


def as_python(converted):
    tables = json.loads(converted)
    return "\n".join(f"{name} = {tables[name]!r}" for name in TABLES).encode()


def repin(monkeypatch, old, new):
    def swapped(repository, commit, digests, named):
        return on_github(repository, commit, {path: new if d == old else d for path, d in digests.items()}, named)

    monkeypatch.setattr("hbench_tasks.sources.on_github", swapped)
