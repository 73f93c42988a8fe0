"""From a run to the entries and the description of a submission."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from hbench._util.documents import write_document
from hbench._util.errors import HbenchError, UnavailableError
from hbench._util.files import safe_name, sha256_of
from hbench._util.progress import say
from hbench.core import registry
from hbench.core.results import Result
from hbench.formats.predictions import write_predictions
from hbench.kinds import find_kind
from hbench.kinds.scoring import restricted
from hbench.runs.planning import command_for
from hbench.runs.run import Run
from hbench.submissions.bounds import check_bounds
from hbench.submissions.format import PREDICTIONS, SCORES, Description, Entry, EntryScores
from hbench.submissions.privacy import command_without_folders, run_without_folders, setting_without_folders
from hbench.submissions.recomputing import Recomputer, check_equal, check_task, without_notes

_RULES = {
    "name": "--name takes 1 to 80 characters on one line",
    "authors": "--author takes one name of 1 to 80 characters, and may be given up to 200 times",
    "links": "--link takes an http or https address, as in --link code=https://..., and may be given up to 50 times",
    "parameters": "--parameters takes a count",
    "summary": "--summary takes up to 2,000 characters",
    "licence": "--licence takes up to 2,000 characters",
    "training_data": "--training-data takes up to 2,000 characters",
}


def draft_entry(run: Run, task: str, folder: Path, command: str | None) -> Entry:
    """Writes the entry's two files into `folder`."""
    planned = run.planned(task)
    results = without_notes(run.results_on(task))
    manifest = check_task(results[0]).manifest
    if planned.source and planned.source.reference != planned.source.name:
        raise HbenchError(
            f"The run was fitted on your own {planned.source.name}, which others cannot check. It is not ranked."
        )
    results = [restricted(result, [m.name for m in find_kind(manifest.kind).all_metrics()]) for result in results]
    predictions, scores = folder / f"draft{PREDICTIONS}", folder / f"draft{SCORES}"
    write_predictions(predictions, find_kind(manifest.kind).scored(run.predictions(task)))
    results = _recomputed(results, predictions)
    write_document(scores, EntryScores(results=results), indent=0)
    content = hashlib.sha256((sha256_of(predictions) + sha256_of(scores)).encode()).hexdigest()
    # Git and file systems disagree about accents in names, and the digest keeps entries apart without them.
    stem = f"{safe_name(task.encode('ascii', 'ignore').decode())}-{planned.mode}-{content[:8]}"
    predictions.replace(folder / (stem + PREDICTIONS))
    scores.replace(folder / (stem + SCORES))

    run = run_without_folders(run)
    plan = replace(run.plan, tasks=[replace(planned, reference=task)])
    defaults = [protocol.track.name for protocol in find_kind(manifest.kind).chosen_tracks(manifest)]
    tracks = planned.tracks if planned.tracks != defaults else []
    entry = Entry(
        task=task,
        mode=planned.mode,
        model=plan.model,
        settings=plan.settings,
        external=plan.external,
        facts=run.facts[task],
        provenance=replace(
            run.provenance, command=command_without_folders(command) if command else command_for(plan, tracks)
        ),
        stem=stem,
        results=results,
    )
    check_bounds(entry)
    return entry


def _recomputed(results: list[Result], predictions: Path) -> list[Result]:
    """A run may predate a change in how results are annotated. Only its metrics must be the same."""
    try:
        fresh = Recomputer().results(results, predictions)
    except UnavailableError as error:
        say(f"Not verified. {error}")
        return results
    check_equal([replace(result, details={}) for result in results], fresh)
    return fresh


def default_description(run: Run) -> dict[str, Any]:
    """Only what the run itself shows. Authors, licence and training data are never guessed."""
    built_in = registry.built_ins().get(run.model.partition(":")[0]) if run.plan.reference == run.model else None
    return {"name": setting_without_folders(run.model), "summary": built_in.summary if built_in else ""}


def describe(fields: Mapping[str, Any]) -> Description:
    try:
        return msgspec.convert(fields, Description)
    except msgspec.ValidationError as error:
        rule = next((rule for name, rule in _RULES.items() if f"`$.{name}" in str(error)), str(error))
        raise HbenchError(f"The description is not valid: {rule}.") from None


def updated_description(earlier: Description, entries: Sequence[Entry], stated: Mapping[str, Any]) -> dict[str, Any]:
    """What is not stated anew stays. A task's data, once declared as seen, stays declared."""
    fields = asdict(earlier)
    if earlier.parameters == counted_parameters(entries):
        del fields["parameters"]
    declared = {
        name: list(dict.fromkeys([*fields[name], *stated.get(name, ())])) for name in ("trained_on", "designed_on")
    }
    return fields | dict(stated) | {"links": earlier.links | stated.get("links", {})} | declared


def counted_parameters(entries: Sequence[Entry]) -> int | None:
    """The model's own count, if it is the same on every task."""
    counts = {entry.facts.parameters for entry in entries}
    return counts.pop() if len(counts) == 1 else None
