import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image

import hbench
from hbench._util.errors import HbenchError
from hbench.hub.model_card import card_metadata
from hbench.reports.page import render
from hbench.submissions import layout
from hbench.submissions.privacy import run_without_folders, setting_without_folders
from hbench.submissions.reading import read_submissions
from hbench.submissions.verifying import Verifier, folders_at
from hbench.submissions.writing import submit

ROOT = Path("submissions")


def contents(root=ROOT):
    return {path.relative_to(root): path.read_bytes() for path in root.glob("[!.]*/*")}


def test_the_defaults_state_only_what_the_run_shows(made, cli):
    output = cli("submit", made("eeg").path)
    [submission] = read_submissions(ROOT)
    assert (submission.name, submission.description.authors, submission.description.licence) == ("random", [], "")
    assert submission.entries[0].provenance.command == "hbench evaluate random --task eeg"
    assert submission.entries[0].results == msgspec.json.decode(
        msgspec.json.encode(made("eeg").results), type=list[type(made("eeg").results[0])]
    )
    assert "git add submissions/random" in output


def test_the_description_is_kept_and_extended_as_tasks_are_added(made, cli):
    first = ["--author", "A", "--link", "code=https://example.org/c", "--trained-on", "touch", "--command", "make"]
    cli("submit", made("good").path, "--name", "Net (v2)", *first)
    assert read_submissions(ROOT)[0].description.parameters == 1
    cli("submit", made("good").path, "--licence", "MIT")
    cli("submit", made("calibrated").path, "--name", "Net (v2)", "--author", "A")
    cli("submit", made("touch").path, "--name", "Net (v2)", "--author", "A", "--link", "https://example.org/?a=b")
    [submission] = read_submissions(ROOT)
    description = submission.description
    assert (description.authors, description.licence, description.parameters) == (["A"], "MIT", None)
    assert description.links == {"code": "https://example.org/c", "example.org": "https://example.org/?a=b"}
    assert submission.was_trained_on("touch") and not submission.was_trained_on("eeg")
    assert {entry.results[0].track: entry.provenance.command for entry in submission.entries} == {
        "ps": "make",
        "sr-calibrated@0": None,
        "material": "hbench evaluate random --task touch",
    }


def test_other_results_are_overwritten_only_on_request(made, submitted):
    submitted("good")
    before = contents()
    with pytest.raises(HbenchError, match="--replace"):
        submitted("bad")
    assert contents() == before
    [entry] = submit(made("bad"), stated={"name": "mine"}, replace=True).entries
    assert entry.settings == {"flip": True} and len(contents()) == 3


@pytest.mark.parametrize(
    ("run", "stated", "message"),
    [
        ("demo", {}, "demo results"),
        ("touch", {"name": "MY-NET"}, "letter case"),
        ("touch", {"name": "my/net"}, "clashes"),
        ("touch", {"name": "my net", "authors": ["B"]}, "a submission by A"),
        ("touch", {"name": "my net"}, "a submission by A"),
        ("touch", {"summary": "x" * 2001}, "--summary"),
        ("touch", {"name": ""}, "--name"),
        ("touch", {"name": "two\nlines"}, "--name"),
        ("touch", {"links": {"code": "file:///code"}}, "--link"),
        ("touch", {"trained_on": ["tuoch"]}, "Did you mean 'touch'"),
    ],
)
def test_a_refusal_changes_nothing(made, submitted, run, stated, message):
    submitted("eeg", "my net", authors=["A"])
    before = contents()
    with pytest.raises(HbenchError, match=message):
        submit(made(run), stated=stated)
    assert contents() == before and not list(ROOT.glob(".partial*"))


@pytest.mark.parametrize("theirs", [[], ["A"]])
@pytest.mark.parametrize("authors", [[], ["Made Up"]])
@pytest.mark.parametrize("run", ["touch", "bad", "repeated"])
def test_anothers_submission_is_not_written_into(made, theirs, authors, run):
    submit(made("good"), Path("their clone"), {"name": "net", "authors": theirs}).folder.parent.rename(ROOT)
    before = contents()
    later = msgspec.structs.replace(made("good").provenance, started="2030-01-01T00:00:00+00:00")
    mine = replace(made("good"), provenance=later) if run == "repeated" else made(run)
    with pytest.raises(HbenchError, match="Choose another with --name"):
        submit(mine, stated={"name": "net", "authors": authors}, replace=True)
    assert contents() == before


def test_an_author_adds_a_run_and_drops_no_other_author(submitted):
    submitted("good", authors=["A", "B"])
    assert submitted("touch", authors=["B"]).description.authors == ["A", "B"]
    assert submitted("touch", authors=["A", "C"]).description.authors == ["A", "C"]


def test_a_run_in_two_submissions_needs_a_name(made, submitted):
    submitted("touch", "one")
    submitted("touch", "two")
    with pytest.raises(HbenchError, match="one, two"):
        submit(made("touch"))


@pytest.mark.parametrize("facts", [{"note": "x/" * 2_500_000}, {"seconds": -1.0}, {"seconds": float("nan")}])
def test_a_run_with_an_impossible_time_or_note_is_not_submitted(made, facts):
    run = made("eeg")
    with pytest.raises(HbenchError, match="must be from 0"):
        submit(replace(run, facts={"eeg": msgspec.structs.replace(run.facts["eeg"], **facts)}))
    assert not contents()


def test_a_run_with_an_edited_score_or_past_the_limit_is_not_submitted(made, monkeypatch):
    run = made("eeg")
    edited = [msgspec.structs.replace(r, metrics=made("good").results[0].metrics) for r in run.results]
    with pytest.raises(HbenchError, match="edited"):
        submit(replace(run, results=edited))
    monkeypatch.setattr(layout, "MAX_FOLDER_BYTES", 1000)
    with pytest.raises(HbenchError, match="limit"):
        submit(run)
    assert not contents()


def test_no_absolute_path_is_submitted(made):
    run = made("private")
    [entry] = submit(replace(run, plan=msgspec.structs.replace(run.plan, reference="/home/someone/m.py"))).entries
    assert entry.provenance.command == "hbench evaluate Threshold --task eeg --set weights=best.pt"
    assert not any(b"someone" in content for content in contents().values())


@pytest.mark.parametrize(
    ("value", "public"),
    [
        ("/data/my nets/best.pt", "best.pt"),
        (r"C:\Users\Some One\best.pt", "best.pt"),
        ("ViT-B-32:/home/nets/", "ViT-B-32:nets/"),
        ("open_clip:ViT-B-32//data/nets/best.pt", "open_clip:ViT-B-32/best.pt"),
        ({"a": ["~/nets/best.pt", 3]}, {"a": ["best.pt", 3]}),
        *(
            (same, same)
            for same in ("facebook/dinov2-small", "https://example.org/a/b", "a / b", "nets/best.pt", "8 /12 Hz")
        ),
        ("/data/a.pt,/data/b.pt", "a.pt,b.pt"),
        ("/data/lr=0.1/Some One/nets", "nets"),
    ],
)
def test_paths_lose_their_folders_and_other_text_stays(value, public):
    assert setting_without_folders(value) == public


@pytest.mark.parametrize(
    "text",
    [
        *("8 /12 Hz", "8 / 12 Hz", "8/ 12", "8 /12/16 Hz", "8 /12.5 Hz", "and/or", "m/s", "5 /s", "(/s)", "on /off"),
        *("~1/2 of it", "a // b", "w/ noise", "<b>x</b>", "ratio:/2", r"\alpha/\beta", "2027/01/02", "(a+b)/c/d"),
        *("https://example.org/a/b.pt?next=/c/d.pt", "s3://bucket/a/b.pt", "facebook/dinov2-small", "./nets/b.pt"),
        *("/ba/", "/ba/da/ga/", "strong /weak/strong", "/ba/,/da/", "/weak/strong"),
    ],
)
def test_prose_keeps_its_slashes(text):
    assert setting_without_folders(text) == text


@pytest.mark.parametrize(
    "folder",
    [
        *("/data/a/", "/8tb/some.one/", "/Users/Some One/nets/", "/home/o'neil/lr=0.1/", "~/a/", "~someone/"),
        *("file:///data/a/", "C:\\Users\\Some One\\", "C:/Users/a/", "\\\\server\\someone\\"),
    ],
)
@pytest.mark.parametrize("form", ["from {}, 1/2 of it", "`{}`", "<{}>", "PosixPath('{}')", "a={} and net:{}."])
def test_a_note_that_quotes_a_settings_path_loses_its_folders(made, folder, form):
    run, path = made("private"), f"{folder}b.pt"
    facts = {"eeg": msgspec.structs.replace(run.facts["eeg"], note=form.replace("{}", path))}
    run = replace(run, plan=msgspec.structs.replace(run.plan, settings={"weights": path}), facts=facts)
    assert run_without_folders(run).facts["eeg"].note == form.replace("{}", "b.pt")


def test_the_page_and_the_card_of_a_run_hold_no_absolute_path(made):
    run = made("private")
    command = "hbench evaluate /home/someone/m.py --task '/home/someone/my own lab/task.toml'"
    run = replace(
        run,
        plan=msgspec.structs.replace(run.plan, model="/home/someone/m.py"),
        provenance=msgspec.structs.replace(run.provenance, command=command),
    )
    page = render(run)
    assert "someone" not in page and "hbench evaluate m.py --task task.toml" in page and "loaded best.pt" in page
    pytest.importorskip("huggingface_hub")
    assert "someone" not in card_metadata(run)


def test_the_page_names_items_from_outside_the_tasks_folder_without_their_folders(tmp_path):
    images = tmp_path / "some one" / "images"
    images.mkdir(parents=True)
    rows = ["file,material,group"]
    for number, pixels in enumerate(np.random.default_rng(0).integers(256, size=(20, 16, 16, 3), dtype=np.uint8)):
        Image.fromarray(pixels).save(images / f"{number}.png")
        rows.append(f"{images / f'{number}.png'},{'ab'[number % 2]},{number}")
    Path("lab").mkdir()
    Path("lab/images.csv").write_text("\n".join(rows))
    Path("lab/task.toml").write_text('kind = "touch"\ntable = "images.csv"\nlabels = ["material"]\n')
    page = render(hbench.evaluate("random", tmp_path / "lab"))
    assert ".png" in page and "some one" not in page and str(tmp_path) not in page


@given(st.text(min_size=1, max_size=90) | st.sampled_from(["..", "CON", "nul.txt", "-a", "a."]))
def test_any_name_gives_one_visible_folder_that_every_system_takes(name):
    folder = layout.folder_name(name)
    assert (
        Path(folder).parts == (folder,) and len(folder.encode()) < 240 and folder[0] not in ".-" and folder[-1] != "."
    )
    assert folder.lower().partition(".")[0] not in ("con", "nul")


KILLED_AT_EVERY_STEP = """
import dataclasses, itertools, os, pathlib, shutil, signal, sys
import msgspec
from hbench import load_run
from hbench.core import registry
from hbench.submissions.writing import submit

for kind in ("eeg", "touch"):
    demo = registry.tasks()[f"demo-{kind}"]
    manifest = msgspec.structs.replace(demo.manifest, name=kind, suite=None)
    registry.tasks()[kind] = dataclasses.replace(demo, manifest=manifest)

for last in itertools.count(1):
    state = pathlib.Path(shutil.copytree("submissions", f"state{last}"))
    if os.fork() == 0:
        steps = itertools.count(1)
        changes = ("os.rename", "os.remove", "os.rmdir")
        sys.addaudithook(lambda event, _: event in changes and next(steps) == last and os.kill(os.getpid(), 9))
        submit(load_run(sys.argv[1]), state, {"name": "mine", "authors": ["A"]}, replace=True)
        os._exit(0)
    if (status := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
        sys.exit(status)
"""


@pytest.mark.parametrize("earlier", [[], ["good", "touch"]])
def test_a_kill_at_any_point_leaves_the_old_submission_or_the_new_one(made, submitted, earlier):
    ROOT.mkdir()
    for run in earlier:
        submitted(run, authors=["A"])
    old = [entry.stem for submission in read_submissions(ROOT) for entry in submission.entries]
    run = made("bad")
    subprocess.run([sys.executable, "-c", KILLED_AT_EVERY_STEP, run.path], check=True, timeout=280)
    new = [entry.stem for entry in submit(run, stated={"name": "mine", "authors": ["A"]}, replace=True).entries]
    states = list(Path().glob("state*"))
    assert len(states) > 5
    for state in states:
        verdicts = Verifier().verify(folders_at(state)).verdicts
        assert [verdict.entry for verdict in verdicts if verdict.status == "passed"] in (old, new)
        submit(run, state, {"name": "mine", "authors": ["A"]}, replace=True)
        assert contents(state) == contents() and not list(state.glob(".partial*"))


def test_submits_at_once_lose_no_task(made):
    runs = [made(name) for name in ("eeg", "touch", "retrieval")]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(submit, runs))
    assert sorted(entry.task for entry in read_submissions(ROOT)[0].entries) == ["eeg", "retrieval", "touch"]
