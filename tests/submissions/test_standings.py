import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from msgspec.structs import replace as changed

from hbench.core import registry
from hbench.submissions.report import Report, Verdict, entry_digest
from hbench.submissions.standings import standings


def rankings(submissions, track="ps", **options):
    manifests = [task.manifest for task in registry.tasks().values()]
    return [ranking for ranking in standings(submissions, manifests, **options) if ranking.track == track]


def with_results(submission, **fields):
    entries = [changed(e, results=[changed(r, **fields) for r in e.results]) for e in submission.entries]
    return replace(submission, entries=entries)


def test_equal_models_share_a_range_and_only_real_ones_beat_chance(submitted):
    runs = {"a": "bad", "b": "eeg", "c": "good", "d": "good"}
    [ranking] = rankings([submitted(run, name) for name, run in runs.items()])
    assert [(s.submission.name, s.ranks, s.above_chance) for s in ranking.standings] == [
        ("c", (1, 2), True),
        ("d", (1, 2), True),
        ("b", (3, 3), False),
        ("a", (4, 4), False),
    ]


def test_each_advantage_has_its_own_ranking(submitted):
    plain, informed = submitted("good"), submitted("good", "informed", trained_on=["eeg"])
    everyone = [plain, with_results(plain, transductive=True)]
    everyone += [with_results(submission, mode="zero-shot") for submission in (plain, informed)]
    assert {ranking.division.label: [s.ranks for s in ranking.standings] for ranking in rankings(everyone)} == {
        label: [(1, 1)] for label in ("zero-shot", "trained", "trained, transductive", "trained on this data")
    }


def test_training_on_a_data_set_counts_for_each_task_cut_from_it(submitted):
    submission = submitted("good", trained_on=["hapticcap"])
    assert submission.was_trained_on("hapticcap-core-agreed") and not submission.was_trained_on("physiclear")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"digest": "0" * 64}, "another version"),
        ({"version": 0}, "another version"),
        ({"media_digest": "0" * 64}, "another version"),
        ({"mode": "supervised"}, "reference line"),
        ({"synthetic": True}, "synthetic"),
        ({"task": "gone"}, "no such task"),
    ],
)
def test_what_is_not_ranked_says_why_and_takes_no_rank_from_others(submitted, fields, reason):
    found = rankings([with_results(submitted("good", "odd"), **fields), submitted("bad")])
    by_name = {s.submission.name: s for ranking in found for s in ranking.standings}
    assert by_name["odd"].ranks is None and reason in by_name["odd"].unranked
    assert by_name["mine"].ranks == (1, 1)


def test_unpinned_tasks_and_in_batch_tracks_are_not_ranked(submitted, change_task):
    submissions = [submitted("good"), submitted("retrieval", "other")]
    change_task("eeg", key_digest=None)
    ranks = {track: rankings(submissions, track)[0].standings[0].ranks for track in ("ps", "in-batch@all", "all")}
    assert ranks == {"ps": None, "in-batch@all": None, "all": (1, 1)}


def test_while_the_media_is_not_pinned_only_equal_media_is_ranked_together(submitted, change_task):
    media = {"a": ("good", "1" * 64), "b": ("bad", "1" * 64), "c": ("eeg", "2" * 64), "d": ("good", None)}
    submissions = [with_results(submitted(run, name), media_digest=digest) for name, (run, digest) in media.items()]
    change_task("eeg", media_digest=None)
    assert [{s.submission.name: s.ranks for s in ranking.standings} for ranking in rankings(submissions)] == [
        {"d": None},
        {"a": (1, 1), "b": (2, 2)},
        {"c": (1, 1)},
    ]


def test_with_a_report_only_what_it_passed_is_ranked(submitted):
    submissions = [submitted("good", name) for name in ("absent", "not verified", "passed", "refused")]
    verdicts = [
        Verdict(
            submission=s.id, task="eeg", entry=s.entries[0].stem, digest=entry_digest(s, s.entries[0]), status=s.name
        )
        for s in submissions[1:]
    ]
    [ranking] = rankings(submissions, unverified=Report(verdicts=verdicts).unverified(submissions))
    assert [s.submission.name for s in ranking.standings if s.ranks] == ["passed"]


def test_reading_and_ranking_import_no_media_or_network_library(submitted):
    submitted("good")
    code = (
        "import sys, pathlib; from hbench.submissions import reading, standings\n"
        "print(len(standings.standings(reading.read_submissions(pathlib.Path('submissions')), [])))\n"
        "print(*{'torch', 'PIL', 'requests', 'ranx'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, cwd=Path.cwd())
    assert done.stdout.split() == ["2"]
