"""Whether two runs are the same run. Resuming, reusing and refitting all ask here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import msgspec

from hbench._util.documents import read_document
from hbench._util.errors import HbenchError, some_of
from hbench.core.data_version import DataVersion
from hbench.models.given_files import path_of, state_of
from hbench.models.model import Model
from hbench.runs.folder import RunFolder
from hbench.runs.records import Plan, RunRecord


class Asked(NamedTuple):
    task: str
    tracks: list[str]
    source: str | None
    prompts: dict[str, list[str]]


@dataclass(frozen=True)
class RunIdentity:
    request: bytes
    """The model's place, its settings by value, the seeds, the device, the shares, and what is asked of each task."""
    code_digest: str | None
    hbench: str
    data: tuple[DataVersion, ...]

    @classmethod
    def of(
        cls,
        model: Model,
        seeds: int,
        zero_shot: bool,
        shares: Sequence[str],
        asked: Sequence[Asked],
        data: Sequence[DataVersion],
    ) -> "RunIdentity":
        """None of the model's code runs. `data` is of the tasks, and then of any source."""
        request = _request(model.origin.reference, model.settings.stored, seeds, zero_shot, model.device, shares, asked)
        return cls(request, model.code_digest, version("hbench"), tuple(data))

    def change_since(self, folder: RunFolder, plan: Plan) -> str | None:
        """What makes this another run than the one in the folder, if anything."""
        theirs = _request(
            plan.reference, plan.settings, plan.seeds, plan.zero_shot, plan.device, plan.shares, asked_in(plan)
        )
        if self.code_digest is None or self.request != theirs:
            return "The request"
        if self.hbench != plan.hbench:
            return f"hbench, which was {plan.hbench},"
        if self.code_digest != plan.code_digest:
            return f"The code of {plan.model}"
        for planned, now in zip(plan.references, self.data, strict=True):
            if not planned.data.satisfies(now):
                return f"The data of {planned.name}"
        changed = {path_of(source) for source, state in folder.files_read().items() if state_of(source) != state}
        return f"What {plan.model} reads from {some_of(sorted(changed), 3)}" if changed else None

    def same_run_in(self, out: Path) -> RunFolder | None:
        """A finished one before an unfinished one."""
        folders = [RunFolder(record.parent) for record in sorted(out.glob("*/run.json"))]
        for folder in sorted(folders, key=lambda folder: not folder.scores.exists()):
            with suppress(HbenchError):
                if self.change_since(folder, read_document(folder.record, RunRecord).plan) is None:
                    return folder
        return None


def asked_in(plan: Plan) -> list[Asked]:
    return [Asked(task.name, task.tracks, task.conditions.source, task.prompts) for task in plan.tasks]


def _request(*parts: object) -> bytes:
    """As JSON, in which 1, 1.0 and true differ."""
    return msgspec.json.encode(parts, order="sorted")
