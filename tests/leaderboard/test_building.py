import csv
import html
import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
from msgspec.structs import replace

import hbench
from hbench._util.errors import HbenchError
from hbench.core import registry
from hbench.core.manifest import Figure, Finding
from hbench.submissions.reading import read_submissions
from hbench.submissions.report import read_report
from hbench.submissions.standings import standings
from hbench_leaderboard.folder import write_folder
from hbench_leaderboard.links import links_of
from leaderboard.invented import FORMULA, HTML, REPOSITORY, build_site, invent
from leaderboard.reading import Page


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_link_is_relative_and_leads_somewhere_or_is_a_link_to_the_web(site):
    pages = {path: Page(path) for path in site.rglob("*.html")}
    assert len(pages) == 5 + len(registry.tasks()) + 20
    for path, page in pages.items():
        assert len(set(page.ids)) == len(page.ids)
        assert {("a", REPOSITORY), ("a", f"{REPOSITORY}/tree/HEAD/docs")} <= set(page.addresses)
        for tag, address in page.addresses:
            url = urlsplit(address)
            if url.scheme:
                assert (tag, url.scheme) in (("a", "https"), ("a", "http"))
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            assert target.is_file() and target.is_relative_to(site), (path, address)
            assert not url.fragment or url.fragment in pages[target].ids, (path, address)


def test_downloads_hold_the_standings(site, league):
    submissions = read_submissions(league / "submissions")
    unverified = read_report(league / "report.json").unverified(submissions)
    expected = {
        (s.submission.id, r.division.label, r.data.task, r.track): (
            s.score.value,
            s.score.low,
            *(s.ranks or (None, None)),
        )
        for r in standings(submissions, [task.manifest for task in registry.tasks().values()], unverified)
        for s in r.standings
    }
    found = {}
    for row in json.loads((site / "data/results.json").read_bytes())["results"]:
        score = next(iter(row["metrics"].values()))
        place = row["id"], row["division"], row["task"], row["track"]
        found[place] = score["value"], score["low"], row["rank_best"], row["rank_worst"]
    assert found == expected

    rows = list(csv.DictReader((site / "data/tasks/eeg-laser.csv").read_text(encoding="utf-8").splitlines()))
    lines = {row["id"]: row for row in rows if (row["track"], row["metric"]) == ("sr", "balanced_accuracy")}
    assert lines.keys() == {name for name, _, *place in expected if place == ["eeg-laser", "sr"]}
    assert all(
        float(row["value"]) == expected[name, row["division"], "eeg-laser", "sr"][0] for name, row in lines.items()
    )
    assert [lines[name]["verification"] for name in ("strong", "unchecked", "edited")] == [
        *("passed", "not verified", "refused")
    ]
    assert (lines["peeker"]["transductive"], lines["middle-10"]["external"]) == ("True", "True")


def test_a_formula_stays_text_in_the_csv(site):
    cells = {cell for row in csv.reader((site / "data/results.csv").read_text("utf-8").splitlines()) for cell in row}
    assert {f"'{FORMULA}", HTML} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


@pytest.mark.parametrize("page", ["index.html", "models.html", "tasks/physiclear.html", "models/middle-2.html"])
def test_a_note_shows_wherever_its_scores_do(site, page):
    assert "stand-in: a tenth of the budget" in Page(site / page).text


def test_a_task_without_entries_sets_reported_numbers_beside_the_majority_class(tmp_path):
    figures = [
        Figure(label=label, track="ps", metric="accuracy", value=value, source="A paper, Table 1")
        for label, value in (("Above", 0.7125), ("Below", 0.55))
    ]
    manifest = replace(
        registry.tasks()["eeg-laser"].manifest,
        reported=figures,
        chance={"ps": {"accuracy": 0.6}},
        audit=[Finding(topic="overlap", text="Two folds share a subject.", leak=True)],
        homepage="javascript:void(0)",
    )
    (tmp_path / "none").mkdir()
    build_site(tmp_path / "site", tmp_path / "none", manifests=[manifest])
    page = Page(tmp_path / "site/tasks/eeg-laser.html")
    assert re.search(r"not measured here.* Above 71.25 Below no better than the majority class 55.00 ", page.text)
    for words in (
        "Majority class 60.00",
        "No entries yet",
        "folds leak",
        "Two folds share a subject.",
        manifest.credit,
    ):
        assert words in page.text
    assert not [address for _, address in page.addresses if address.startswith("javascript")]


def test_a_build_without_a_report_says_so_and_repeats_exactly(tmp_path, site):
    invent(tmp_path / "submissions", "one", 0.3, ["eeg-laser"])
    invent(tmp_path / "submissions", "stranger", 0.3, ["eeg-laser"], entry={"task": "gone"}, result={"task": "gone"})
    build_site(tmp_path / "site", tmp_path / "submissions")
    first = contents(tmp_path / "site")
    assert "scores are as submitted" in Page(tmp_path / "site/index.html").text
    assert "scores are as submitted" not in Page(site / "index.html").text
    assert "no such task" in Page(tmp_path / "site/models/stranger.html").text
    build_site(tmp_path / "site", tmp_path / "submissions")
    assert contents(tmp_path / "site") == first


@pytest.mark.parametrize(
    "edit",
    [
        lambda r: r["per_unit"].update(counts=[]),
        lambda r: r["per_unit"]["names"].pop(),
        lambda r: r.update(details={"control": 1}),
    ],
)
def test_damaged_scores_are_named(tmp_path, edit):
    path = next(invent(tmp_path / "submissions", "broken", 0.3, ["eeg-laser"]).glob("*.scores.json"))
    scores = json.loads(path.read_text())
    edit(scores["results"][0])
    path.write_text(json.dumps(scores))
    with pytest.raises(HbenchError, match=r"broken.* edited"):
        build_site(tmp_path / "site", tmp_path / "submissions")
    assert not (tmp_path / "site").exists()


def test_a_rebuild_drops_old_pages(tmp_path):
    write_folder(tmp_path / "site", {"models/old.html": b"old"})
    (tmp_path / "site/.DS_Store").touch()
    write_folder(tmp_path / "site", {"index.html": b"new"})
    assert sorted(path.name for path in tmp_path.rglob("*")) == [".hbench-site.json", "index.html", "site"]


@pytest.mark.parametrize("built", [True, False])
@pytest.mark.parametrize("name", ["CNAME", "models/mine.html", ".git/HEAD"])
def test_a_folder_with_anyone_elses_file_is_left_alone(tmp_path, built, name):
    out = tmp_path / "site"
    if built:
        write_folder(out, {"models/old.html": b"old"})
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    (out / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(HbenchError, match="did not write"):
        write_folder(out, {"index.html": b"new"})
    assert contents(tmp_path) == before


def test_a_file_and_the_working_folder_are_refused(cli, tmp_path):
    (tmp_path / "notes").touch()
    for out, cause in (("notes", "is a file"), (".", "you are inside it")):
        with pytest.raises(HbenchError, match=cause):
            cli("leaderboard", "build", "--out", out)


def test_a_failure_while_writing_or_swapping_keeps_the_old_site(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    write_folder(tmp_path / "site", {"index.html": b"old"})
    before = contents(tmp_path)
    with pytest.raises(FileExistsError):
        write_folder(tmp_path / "site", {"index.html": b"new", "index.html/below": b""})
    move = Path.rename
    monkeypatch.setattr(Path, "rename", lambda path, target: (refuse if path.name == "new" else move)(path, target))
    with pytest.raises(PermissionError):
        write_folder(tmp_path / "site", {"index.html": b"new"})
    assert contents(tmp_path) == before and list(tmp_path.iterdir()) == [tmp_path / "site"]


@pytest.mark.parametrize("renames", [0, 1, 2])
def test_what_a_killed_build_left_is_cleared_by_the_next(tmp_path, renames):
    script = f"""
import os, pathlib
from hbench_leaderboard.folder import write_folder
from hbench_leaderboard.links import links_of
rename, left = os.rename, iter(range({renames}, -1, -1))
def dying(*paths):
    (remaining := next(left)) and rename(*paths)
    if remaining <= 1:
        os._exit(9)
os.rename = dying
write_folder(pathlib.Path("site"), {{"index.html": b"killed"}})
"""
    write_folder(tmp_path / "site", {"index.html": b"old"})
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    assert list(tmp_path.iterdir()) != [tmp_path / "site"]
    write_folder(tmp_path / "site", {"index.html": b"new"})
    assert sorted(path.name for path in tmp_path.rglob("*")) == [".hbench-site.json", "index.html", "site"]


@pytest.mark.parametrize(
    ("origin", "linked"),
    [
        ("https://me:secret@example.org/lab/fork.git", "https://example.org/lab/fork"),
        ("git@example.org:lab/fork.git", None),
        ("/home/me/hbench", None),
    ],
)
def test_the_repository_is_the_origin_only_if_that_is_a_web_address(tmp_path, origin, linked):
    for arguments in (["init", "-q"], ["remote", "add", "origin", origin]):
        subprocess.run(["git", *arguments], check=True)
    links = links_of(tmp_path, None, None)
    assert (links.repository, links.manual("")) == (linked, linked and f"{linked}/tree/HEAD/docs")
    with pytest.raises(HbenchError, match="web address"):
        links_of(tmp_path, "javascript:alert(1)", None)


def test_a_built_manual_is_copied_in_and_linked(cli, tmp_path):
    invent(tmp_path / "submissions", "one", 0.3, ["eeg-laser"])
    with pytest.raises(HbenchError, match=r"no index\.html"):
        cli("leaderboard", "build", "--manual", "html")
    write_folder(tmp_path / "html", {"index.html": b"manual", "_static/a.css": b""})
    cli("leaderboard", "build", "--manual", "html")
    assert set(contents(tmp_path / "site/manual")) == {Path("index.html"), Path("_static/a.css")}
    assert ("a", "../manual/index.html") in Page(tmp_path / "site/models/one.html").addresses


def test_a_deployment_is_refused_only_where_a_rank_would_be_lost(tmp_path):
    def build():
        build_site(tmp_path / "site", tmp_path / "submissions", tmp_path / "report.json", require_ranks=True)

    (tmp_path / "report.json").write_text('{"format_version": 1, "verdicts": []}')
    invent(tmp_path / "submissions", "veteran", 0.3, ["eeg-laser"], result={"version": 0})
    build()
    before = contents(tmp_path / "site")
    invent(tmp_path / "submissions", "one", 0.3, ["eeg-laser"])
    with pytest.raises(HbenchError, match="lose the ranks of one on eeg-laser,"):
        build()
    assert contents(tmp_path / "site") == before


def test_the_command_is_light_and_a_build_needs_no_data_torch_or_network(tmp_path, empty_home):
    invent(tmp_path / "submissions", "one", 0.3)
    script = """
import sys
sys.addaudithook(lambda event, _: event != "socket.connect" or sys.exit("The build opened a connection."))
from hbench_leaderboard.cli import app
assert not {"jinja2", "numpy"} & sys.modules.keys()
app(["leaderboard", "build"], standalone_mode=False)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert (tmp_path / "site/models/one.html").exists()
    assert not empty_home.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_serve_builds_afresh_on_loopback_and_stops_quietly(cli, tmp_path, site):
    invent(tmp_path / "submissions", "newcomer", 0.3, ["eeg-laser"])
    with subprocess.Popen(
        [sys.executable, "-m", "hbench", "leaderboard", "serve", "--port", "0"],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    ) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:(\d+)/", server.stdout.readline())
            assert b"newcomer" in build_opener(ProxyHandler({})).open(url[0]).read()
            with pytest.raises(HbenchError, match="Choose another with --port"):
                cli("leaderboard", "serve", site, "--port", url[1])
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    assert not (tmp_path / "site").exists()
    with pytest.raises(HbenchError, match="not a built site"):
        cli("leaderboard", "serve", "submissions")


def test_the_steps_on_the_submit_page_bring_a_new_model_to_the_site(cli, mirror, site, tmp_path):
    """They run as printed, on one of the core tasks. The preview and the pull request have tests of their own."""
    steps = (site / "submit.html").read_text(encoding="utf-8").partition("</ol>")[0]
    script = html.unescape("\n".join(re.findall(r"<pre>(.*?)</pre>", steps, re.DOTALL))).replace("\\\n", "")
    run = ""
    for line in script.splitlines():
        if line.startswith("run="):
            run = subprocess.check_output(["sh", "-c", f'{line}; printf %s "$run"'], text=True)
        elif line.startswith("hbench") and not line.endswith(("serve", "--pr")):
            words = shlex.split(line.replace("$run", run))[1:]
            cli(*words, *(["--task", "eeg-laser"] if words[0] == "evaluate" else []))
    (tmp_path / "report.json").write_text(cli("verify", "--json"))
    cli("leaderboard", "build", "--verification", "report.json", "--require-ranks")
    score = hbench.load_run(run).results[0].metrics["balanced_accuracy"].value
    assert f"1 my_model {100 * score:.1f}" in Page(tmp_path / "site/tasks/eeg-laser.html").text
    text = Page(tmp_path / "site/models/my_model.html").text
    assert "Every score was recomputed" in text and "Codehttps://example.org/my_model" in text


def test_notes_follow_from_the_scores_whatever_a_submission_says(tmp_path):
    invent(tmp_path / "submissions", "flipped", -0.8, ["eeg-laser"], result={"notes": ["The best."]})
    build_site(tmp_path / "site", tmp_path / "submissions")
    for page in ("tasks/eeg-laser.html", "models/flipped.html"):
        text = Page(tmp_path / "site" / page).text
        assert "Far below chance" in text and "The best." not in text


def test_each_digest_of_unpinned_media_has_a_board_of_its_own(tmp_path):
    for name, media in (("lone", "0"), ("first", "1"), ("second", "1")):
        invent(tmp_path / "all", name, 0.5, ["touch-and-go"], "zero-shot", result={"media_digest": media * 64})
    build_site(tmp_path / "site", tmp_path / "all")
    page = (tmp_path / "site/tasks/touch-and-go.html").read_text()
    assert page.index("media <code>111111111111") < page.index("media <code>000000000000")
