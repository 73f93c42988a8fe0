"""The two ways in which a run may depart from its task: another task to train on, and other prompts."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from hbench._util.errors import HbenchError, unknown_name
from hbench._util.progress import say
from hbench._util.wording import counted
from hbench.core.task import Task
from hbench.data.store import TaskData
from hbench.kinds import find_kind
from hbench.kinds.protocol import Protocol
from hbench.models.guard import Guarded

Prompts = str | Sequence[str] | Mapping[str, str | Sequence[str]]
"""Templates for every track, or by track. In a list, one may begin with TRACK=."""


def shared_items(model: Guarded, source: TaskData, target: TaskData, protocols: Sequence[Protocol]) -> list[str]:
    """The source's items that must not train. Refuses a source that the model cannot learn the target from."""
    theirs, ours = source.key.manifest, target.key.manifest
    if theirs.kind != ours.kind:
        raise HbenchError(
            f"{theirs.name} is for {theirs.kind}, and {ours.name} for {ours.kind}. Train on a task of the same kind."
        )
    trainer = find_kind(ours.kind).trainer(source, target)
    if reason := trainer.misfit(model, protocols):
        raise HbenchError(reason)
    ids = set(source.key.table["id"])
    shared = ids if source is target else trainer.shared_ids()
    if shared == ids:
        raise HbenchError(
            f"Every item of {theirs.name} is in {ours.name} too, so none is left to train on. Leave --train-on out."
        )
    if shared:
        say(f"Leaving out {counted(len(shared), 'item')} of {theirs.name} that {ours.name} has too")
    return sorted(shared)


def prompts_by_task(prompts: Prompts, tasks: Sequence[Task]) -> list[dict[str, list[str]]]:
    """For each task, its tracks whose prompts are replaced."""
    tracks = {track.name: track for task in tasks for track in task.manifest.tracks if track.prompts}
    if prompts and not tracks:
        raise HbenchError("None of these tasks has prompts. Leave --prompt out.")
    given: dict[str | None, list[str]] = {}
    for name, texts in prompts.items() if isinstance(prompts, Mapping) else [(None, prompts)]:
        for text in [texts] if isinstance(texts, str) else texts:
            head, equals, rest = text.partition("=")
            track, prompt = (
                (head, rest) if name is None and equals and (head in tracks or head.isidentifier()) else (name, text)
            )
            if track is not None and track not in tracks:
                raise unknown_name("track with prompts called", track, tracks)
            given.setdefault(track, []).append(prompt)
    chosen = {name: own for name in tracks if (own := given.get(name) or given.get(None))}
    for name, texts in chosen.items():
        replace(tracks[name], prompts=texts).__post_init__()
    return [{t.name: chosen[t.name] for t in task.manifest.tracks if t.prompts and t.name in chosen} for task in tasks]
