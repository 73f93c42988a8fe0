from dataclasses import replace

import pytest
from hypothesis import given, strategies as st

from hbench._util.wording import duration
from hbench.core import registry
from hbench.kinds import find_kind
from hbench.metrics.classification import ACCURACY
from hbench.submissions.reading import read_submissions
from hbench_leaderboard.axes import score_axis, time_axis
from hbench_leaderboard.boards import axis_of
from hbench_leaderboard.charts import confusions, cost_chart, subject_chart
from hbench_leaderboard.content import gather
from hbench_leaderboard.wording import rough_count
from leaderboard.invented import build_site, invent, of_ten_ranks
from leaderboard.reading import Page


def site_of(folder):
    return gather(read_submissions(folder), [task.manifest for task in registry.tasks().values()], None)


@given(st.lists(st.floats(0, 1), min_size=1), st.sampled_from([(0, 1), (-1, 1), (0, 1000), (-3, 3)]))
def test_a_score_axis_holds_its_values_in_a_few_steps(shares, bounds):
    values = [bounds[0] + share * (bounds[1] - bounds[0]) for share in shares]
    axis = score_axis(values, replace(ACCURACY, bounds=bounds))
    assert bounds[0] <= axis.low <= min(values) <= max(values) <= axis.high <= bounds[1]
    assert 2 <= len(axis.ticks) <= 7


@given(st.lists(st.floats(1e-6, 1e8), min_size=1))
def test_a_time_axis_keeps_the_order_of_its_values(seconds):
    axis = time_axis(seconds)
    shares = [axis.share(value) for value in sorted(seconds)]
    assert shares == sorted(shares) and 0 <= shares[0] <= shares[-1] < 100
    assert len(axis.ticks) >= 2


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        *zip(map(duration, (0, 0.26, 42.4, 90, 4000)), ("< 0.1 s", "0.3 s", "42 s", "1.5 min", "1.1 h"), strict=True),
        *zip(map(rough_count, (19, 1_234_567, 999_999)), ("19", "1.23 M", "1 M"), strict=True),
    ],
)
def test_times_and_counts_are_short(shown, expected):
    assert shown == expected


def test_the_frontier_has_only_ranked_models_without_an_advantage(league):
    board = site_of(league / "submissions").tasks["physiclear"].tracks[0].current
    chart = cost_chart(board)
    names = [point.row.submission.name for point in chart.frontier]
    assert names[:2] == ["guess", "middle 2"] and names[-1] == "strong"
    assert not {"frozen", "probe", "memoriser"} & set(names)
    assert len(chart.labels) == len(chart.points) == 7


def test_subjects_and_confusions_agree_with_the_scores(tmp_path):
    invent(tmp_path, "one", 0.4, ["eeg-laser"])
    ps, sr = rows = site_of(tmp_path).rows
    _, *scores = zip(*subject_chart(rows, rows).subjects, strict=True)
    assert [sum(values) / 29 for values in scores] == pytest.approx([ps.score.value, sr.score.value])
    (low, count, first), (_, _, second) = confusions(ps.result)
    assert (low, count, sum(first)) == ("low", 29 * 60, pytest.approx(1))
    assert (first[0] + second[1]) / 2 == pytest.approx(ps.score.value)
    assert subject_chart([sr], [sr]) is None


def test_a_calibrated_track_appears_with_its_control(tmp_path):
    control = {
        metric.name: {"value": 0.55, "low": 0.5, "high": 0.6, "chance": 0.5} for metric in find_kind("eeg").metrics
    }
    folder = invent(tmp_path, "one", 0.4, ["eeg-laser"], result={"details": {"control": control}})
    path = next(folder.glob("*.scores.json"))
    path.write_text(path.read_text().replace('"sr"', '"sr-calibrated@10"'))
    tracks = site_of(tmp_path).tasks["eeg-laser"].tracks
    assert [view.track.name for view in tracks] == ["ps", "sr", "sr-calibrated@10"]
    assert [(line.label, line.value) for line in tracks[2].current.lines] == [("The control", 0.55)]
    build_site(tmp_path / ".site", tmp_path)
    assert ", accuracy 55.0 (50.0 to 60.0)" in Page(tmp_path / ".site/tasks/eeg-laser.html").text


def test_scores_that_failed_or_lack_the_metric_do_not_stretch_the_axis(tmp_path):
    invent(tmp_path, "honest", 0.1, ["hapticcap-core"])
    alone = site_of(tmp_path).tasks["hapticcap-core"].tracks[0].current
    invent(tmp_path, "shallow", 1, ["hapticcap-core"], result=of_ten_ranks)
    board = site_of(tmp_path).tasks["hapticcap-core"].tracks[0].current
    assert board.axis == alone.axis and cost_chart(board) is None
    assert axis_of([replace(board.rows[0], status="refused")], board.metric) is None
