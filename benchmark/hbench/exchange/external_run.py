"""Predictions made elsewhere, scored and kept as a run like any other."""

import shlex
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from msgspec.structs import replace

from hbench._util.documents import write_document
from hbench._util.errors import HbenchError
from hbench._util.progress import say
from hbench.core.results import Conditions, Mode
from hbench.core.task import Task
from hbench.data.location import is_prepared
from hbench.data.store import load_key
from hbench.formats.predictions import write_predictions
from hbench.kinds import find_kind, load_task_data
from hbench.kinds.scoring import score_predictions
from hbench.runs.folder import RunFolder
from hbench.runs.provenance import provenance
from hbench.runs.records import ModelFacts, Plan, PlannedTask, RunRecord, Scores, TaskReference
from hbench.runs.run import Run, load_run


def score_file(
    task: Task,
    file: Path,
    *,
    name: str | None = None,
    tracks: Sequence[str] = (),
    mode: Mode = "trained",
    transductive: bool = False,
    source: Task | None = None,
    out: Path = Path("runs"),
) -> Run:
    """Nothing is written unless the whole file scores."""
    manifest = task.manifest
    kind, key = find_kind(manifest.kind), load_key(task)
    mode = "transfer" if source else mode
    translator = kind.translator(key)
    rows = translator.read(file)
    # Where the media is not pinned, the export was made of the files that are prepared here.
    media_digest = manifest.media_digest or (load_task_data(task).media_digest if is_prepared(task) else None)
    try:
        predictions = translator.translate(rows, tracks)
        results = score_predictions(
            key, predictions, mode, transductive, media_digest, (), Conditions(source=source.name if source else None)
        )
    except HbenchError as error:
        raise HbenchError(f"{file}: {error}") from None
    if "supervised" in kind.modes and mode == "trained":
        say("Scored as trained on descriptions. If the model learnt from the classes, give --mode supervised.")
    planned = PlannedTask(
        name=task.name,
        reference=task.reference,
        version=manifest.version,
        digest=key.digest,
        media_digest=media_digest,
        tracks=[result.track for result in results],
        mode=mode,
        source=TaskReference(
            name=source.name,
            reference=source.reference,
            version=source.manifest.version,
            digest=load_key(source).digest,
            media_digest=None,
        )
        if source
        else None,
    )
    plan = Plan(
        model=name or file.stem,
        reference=None,
        code_digest=None,
        settings={},
        seeds=results[0].seeds,
        device=None,
        hbench=version("hbench"),
        tasks=[planned],
        external=True,
    )
    words = [
        "hbench",
        "score",
        task.reference,
        file.name,
        "--mode",
        mode,
        *(["--transductive"] if transductive else []),
    ]
    words += ["--train-on", source.reference] if source else []
    command = shlex.join([*words, *(word for track in tracks for word in ("--track", track))])
    # This machine only scored, so its hardware and libraries would misdescribe the model.
    origin = replace(provenance(command), hardware={}, versions={"hbench": plan.hbench})
    folder = RunFolder.create(out, RunRecord(plan=plan, provenance=origin))
    write_predictions(folder.predictions(task.name), predictions)
    write_document(folder.scores, Scores(facts={task.name: ModelFacts()}, results=results), indent=0)
    return load_run(folder.path)
