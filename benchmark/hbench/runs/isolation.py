"""Nothing that a model learnt in one fold may reach another.

A cache of frozen features and a checkpoint look alike from outside. So where a job shared anything with others, it is
run again alone: in a new process, without the files that models wrote. Its answers must stay the same.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from hbench._util.errors import ModelError, some_of
from hbench._util.progress import say, with_progress
from hbench.kinds import find_kind
from hbench.models import leftovers
from hbench.runs.jobs import Job
from hbench.runs.records import JobRecord
from hbench.runs.workers import Crew

CHANGED_SHARE = 0.02
"""Of the answers. Rounding alone, as from features that were computed in other batches, changes fewer."""
LONG_RUN_SECONDS = 120
"""A longer run is also checked as it begins, so that a fault costs little."""


class SharedBetweenFolds(ModelError):
    """No fold of such a run is worth keeping."""


def isolated_jobs(crew: Crew, jobs: Sequence[Job], earlier: Mapping[str, JobRecord]) -> Iterator[tuple[Job, JobRecord]]:
    """The jobs that `earlier` lacks, as they finish. One that comes twice replaces its first record."""
    records, may_check_early = dict(earlier), crew.is_serial
    missing = [job for job in jobs if job.name not in records]
    for job, record in with_progress(crew.run(missing), "Folds", len(missing)):
        records[job.name] = record
        yield job, record
        is_long = (record.facts.seconds or 0) * len(missing) > LONG_RUN_SECONDS
        if may_check_early and is_long and record.exposure and not record.exposure.first and job is not jobs[-1]:
            may_check_early = False
            _Shared(crew, records).change_alone(job)
    shared = _Shared(crew, records)
    shared.refuse_races()
    for task in dict.fromkeys(job.task.name for job in jobs):
        exposed = [job for job in jobs if job.task.name == task and records[job.name].exposure]
        if not shared.is_harmless(exposed):
            say("The model does not repeat itself, so that proves nothing. Each fold now runs in a process of its own.")
            yield from ((job, shared.alone(job)[0]) for job in with_progress(exposed, "Folds, each alone"))
            shared.found.clear()
    shared.clear()


def changed_share(job: Job, one: JobRecord, whole: JobRecord) -> float:
    """Of the first record's answers, those that the second does not have."""
    answers = find_kind(job.task.manifest.kind).answers
    ours, theirs = (answers(pl.DataFrame(record.predictions)) for record in (one, whole))
    return len(ours.join(theirs, on=ours.columns, how="anti")) / len(ours) if len(ours) else 0.0


class _Shared:
    def __init__(self, crew: Crew, records: Mapping[str, JobRecord]) -> None:
        self._crew, self._records = crew, records
        self.found = Counter(path for record in records.values() for path in record.exposure.found)
        self._written = {path for record in records.values() for path in record.exposure.written}

    def alone(self, job: Job, times: int = 1) -> list[JobRecord]:
        try:
            return self._crew.run_alone(job, times, {*self.found}, self._written)
        except ModelError as error:
            raise self._refusal(job, f"Without that, in a new process, it fails: {error}\n") from error

    def is_harmless(self, exposed: Sequence[Job]) -> bool:
        """False if that cannot be told. One fold may be too easy to show a leak, so the last and the middle one run."""
        later = [job for job in exposed if not self._records[job.name].exposure.first]
        later = later if len(later) > 1 else list(exposed)
        places = dict.fromkeys(int(share * (len(later) - 1)) for share in (1, 0.5, 0.75) if later)
        changes: list[float] = []
        for place in places:
            if len(changes) < 2 or any(changes):
                if (change := self.change_alone(later[place])) is None:
                    return False
                changes.append(change)
        return True

    def change_alone(self, job: Job) -> float | None:
        """A harmless share of the answers, or None if two runs of the job differ anyway. Raises at a harmful one."""
        record = self._records[job.name]
        say(f"Folds share {self._places(job)}, so {job.folds[-1]} runs again alone, and must give the same answers")
        # The folds of a process's first job can only have reached each other.
        witness = replace(job, folds=job.folds[-1:]) if record.exposure.first else job
        [alone] = self.alone(witness)
        if (changed := changed_share(job, alone, record)) <= CHANGED_SHARE:
            return changed
        # Filling a cache may draw random numbers. After the same fold once more, it is full, and knows no other fold.
        again, warmed = self.alone(witness, times=2)
        if (still := changed_share(job, warmed, record)) <= CHANGED_SHARE:
            return still
        if changed_share(job, alone, again) > CHANGED_SHARE:
            return None
        raise self._refusal(job, f"Without that, {changed:.0%} of the answers of the fold {job.folds[-1]} change. ")

    def refuse_races(self) -> None:
        """No second run could show what two processes did to one file at once."""
        contents: dict[str, set[str]] = defaultdict(set)
        for record in self._records.values():
            for path, content in record.exposure.found.items():
                contents[path] |= {content} - {""}
        if raced := sorted(path for path, seen in contents.items() if len(seen) > 1):
            raise SharedBetweenFolds(
                f"Folds that run at once write and read {some_of(raced, 3)}, so one may get what another learnt. Give "
                "each fit a file of its own, as in tempfile.TemporaryDirectory(), or run one fold at a time."
            )

    def clear(self) -> None:
        """Files that several folds used to no effect are a cache, which later runs may use unchecked."""
        self._crew.clear()
        for path in (path for path, jobs in self.found.items() if jobs > 1):
            leftovers.unmark(path)

    def _places(self, job: Job) -> str:
        exposure = self._records[job.name].exposure
        return some_of([*exposure.memory, *(f"the file {path}" for path in sorted(exposure.found))], 4)

    def _refusal(self, job: Job, evidence: str) -> SharedBetweenFolds:
        exposure, remedies = self._records[job.name].exposure, []
        if exposure.memory:
            remedies.append(
                "Keep all that fit learns in attributes of `self` that __init__ makes anew, and copy.deepcopy a "
                "shared network before you train it."
            )
        if exposure.found:
            remedies.append(
                "Let fit train every time, with any checkpoint in a tempfile.TemporaryDirectory(), and delete what "
                "earlier folds wrote. To start from such a file on purpose, copy it under another name."
            )
        return SharedBetweenFolds(
            f"What the model learns in one fold reaches another, whose test items it then knows, through "
            f"{self._places(job)}. {evidence}{' '.join(remedies)}"
        )
