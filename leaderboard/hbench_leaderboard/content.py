"""What the site shows: the standings, arranged by task and by model."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from hbench import HbenchError, Result
from hbench.sdk import (
    Entry,
    Manifest,
    Protocol,
    Report,
    Submission,
    Track,
    find_kind,
    say,
    some_of,
    standings,
    task_remarks,
    with_notes,
)
from hbench_leaderboard.boards import Board, Controlled, board_of
from hbench_leaderboard.charts import confusions
from hbench_leaderboard.marks import MARKS, REFUSED, Mark, is_current, marks_of, note_mark, remark_mark
from hbench_leaderboard.reported import Reported, reported_on
from hbench_leaderboard.rows import Place, Row
from hbench_leaderboard.wording import capitalised


@dataclass(frozen=True)
class TrackView:
    protocol: Protocol
    boards: list[Board]
    """One for each version and digest, the current ones first."""
    reported: Reported | None

    @property
    def track(self) -> Track:
        return self.protocol.track

    @property
    def caveat(self) -> Mark | None:
        return Mark("caveat", "caveat", self.track.caveat) if self.track.caveat else None

    @property
    def current(self) -> Board | None:
        return next((board for board in self.boards if board.current), None)


@dataclass(frozen=True)
class TaskView:
    manifest: Manifest
    tracks: list[TrackView]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for view in self.tracks for board in view.boards for row in board.rows]

    @property
    def models(self) -> int:
        return len({row.submission.id for row in self.rows})

    @property
    def never_ranked(self) -> bool:
        return self.manifest.suite in ("demo", "dev")

    @property
    def main_tracks(self) -> list[TrackView]:
        return [view for view in self.tracks if view.protocol.by_default]


@dataclass(frozen=True)
class ModelView:
    submission: Submission
    rows: list[Row]

    @property
    def entries(self) -> list[tuple[Entry, list[Row]]]:
        by_stem = {row.entry.stem: row.entry for row in self.rows}
        return [(entry, [row for row in self.rows if row.entry is entry]) for entry in by_stem.values()]

    def on(self, tasks: Iterable[TaskView]) -> list[Row]:
        """Its results on the main tracks of these tasks, as they are now."""
        places = {(task.manifest.name, view.track.name) for task in tasks for view in task.main_tracks}
        return [row for row in self.rows if row.current and (row.result.task, row.result.track) in places]


@dataclass(frozen=True)
class Site:
    tasks: dict[str, TaskView]
    models: list[ModelView]
    rows: list[Row]
    verified: bool
    """Whether the build had a report of verification."""

    def task_title(self, task: str) -> str:
        return self.tasks[task].manifest.title if task in self.tasks else task

    def track_name(self, result: Result) -> str:
        views = self.tasks[result.task].tracks if result.task in self.tasks else ()
        labels = (view.protocol.label for view in views if view.track.name == result.track)
        return next(labels, capitalised(result.track))

    def core_of(self, task: TaskView) -> list[TaskView]:
        """The other core tasks that are cut from the same data set."""
        data_set = task.manifest.parent or task.manifest.name
        core = (other for other in self.suite("core") if other is not task)
        return [other for other in core if (other.manifest.parent or other.manifest.name) == data_set]

    def caveats(self, rows: Sequence[Row]) -> list[Mark]:
        """The marks of a model's results on several tasks. Each says where it applies, unless to all."""
        places: dict[Mark, list[Result]] = defaultdict(list)
        for row in rows:
            for mark in (mark for mark in (*row.marks, *row.remarks) if mark.warns):
                places[mark].append(row.result)
        tracks = Counter(row.result.task for row in rows)

        def located(mark: Mark, results: list[Result]) -> Mark:
            marked = Counter(result.task for result in results)
            names = dict.fromkeys(
                self.task_title(r.task) + ("" if marked[r.task] == tracks[r.task] else f", {self.track_name(r)}")
                for r in results
            )
            return dataclasses.replace(mark, meaning=f"{'; '.join(names)}: {mark.meaning}")

        return [mark if len(results) == len(rows) else located(mark, results) for mark, results in places.items()]

    def suite(self, name: str | None) -> list[TaskView]:
        return [task for task in self.tasks.values() if task.manifest.suite == name]

    @cached_property
    def boards(self) -> dict[Place, Board]:
        views = (view for task in self.tasks.values() for view in task.tracks)
        return {board.rows[0].place: board for view in views for board in view.boards}


def gather(submissions: Sequence[Submission], manifests: Sequence[Manifest], report: Report | None) -> Site:
    rows = _rows(submissions, manifests, report)
    by_model, by_track = defaultdict(list), defaultdict(list)
    for row in rows:
        by_model[row.submission.id].append(row)
        by_track[row.result.task, row.result.track].append(row)
    tasks = {}
    for manifest in manifests:
        views = [_track(manifest, one, by_track[manifest.name, name]) for name, one in _protocols(manifest).items()]
        shown = [view for view in views if view.protocol.by_default or view.boards or view.reported]
        tasks[manifest.name] = TaskView(manifest, shown)
    by_name = sorted(submissions, key=lambda submission: submission.name.casefold())
    return Site(tasks, [ModelView(s, by_model[s.id]) for s in by_name], rows, report is not None)


def marks_among(rows: Iterable[Row]) -> list[Mark]:
    """One of each sort, the known ones in their order."""
    found = {mark.key: mark for row in rows for mark in row.marks}
    return [MARKS.get(key) or found[key] for key in MARKS | found if key in found]


def remarks_on(rows: Iterable[Row]) -> Sequence[str]:
    """What the terminal prints under an entry's table. The model's own note has its place above the scores."""
    return task_remarks([row.result for row in rows])


def _protocols(manifest: Manifest) -> dict[str, Protocol]:
    return find_kind(manifest.kind).tracks(manifest)


def _check_shape(submission: Submission, entry: Entry) -> None:
    """Without a report, an edited file can get this far. The pages would fail on it without saying which."""
    try:
        task_remarks([with_notes(result, None) for result in entry.results])
        for result in entry.results:
            confusions(result)
            result.details_as(Controlled)
    except (HbenchError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise HbenchError(
            f"The scores on {entry.task} in {submission.folder} are damaged or were edited ({error!r}). "
            "Submit the run again, or give --verification to show them as unverified."
        ) from None


def _rows(submissions: Sequence[Submission], manifests: Sequence[Manifest], report: Report | None) -> list[Row]:
    known = {manifest.name: manifest for manifest in manifests}
    statuses = report.statuses(submissions) if report else {}
    unverified = {entry for entry, status in statuses.items() if status != "passed"}
    if unseen := dict.fromkeys(name for (name, _), status in statuses.items() if status is None):
        say(
            f"The report does not vouch for the present files of {some_of(unseen)}, so they have no rank. "
            "Make it again with `hbench verify --json`."
        )
    for submission in submissions:
        for entry in submission.entries:
            if (submission.id, entry.stem) not in unverified:
                _check_shape(submission, entry)
    rows = []
    for ranking in standings(submissions, manifests, unverified):
        manifest = known.get(ranking.data.task)
        protocol = _protocols(manifest).get(ranking.track) if manifest else None
        track = protocol.track if protocol else None
        rivals = sum(standing.ranks is not None for standing in ranking.standings)
        for standing in ranking.standings:
            status = (statuses[standing.submission.id, standing.entry.stem] or "not verified") if report else None
            trusted = status in (None, "passed")
            result = with_notes(standing.result, track) if trusted else replace(standing.result, notes=[])
            unranked = REFUSED.meaning if status == "refused" else standing.unranked
            notes = map(note_mark, filter(None, [standing.entry.facts.note]))
            remarks = (remark_mark(note) for note in result.notes if not (track and note == track.caveat))
            rows.append(
                Row(
                    **vars(dataclasses.replace(standing, result=result, unranked=unranked)),
                    division=ranking.division,
                    rivals=rivals,
                    status=status,
                    current=is_current(standing.result, manifest),
                    marks=marks_of(standing, ranking.division, manifest, status),
                    remarks=[*notes, *remarks],
                )
            )
    return rows


def _track(manifest: Manifest, protocol: Protocol, rows: list[Row]) -> TrackView:
    by_version = defaultdict(list)
    for row in rows:
        by_version[row.place].append(row)
    boards = [board_of(manifest, members) for members in by_version.values()]
    # Until a task's media is pinned, several boards may be current. The first stands for the task elsewhere.
    boards.sort(key=lambda board: (not board.current, -sum(row.ranks is not None for row in board.rows)))
    return TrackView(protocol, boards, reported_on(manifest, protocol.track))
