"""Names for runs and submissions, which tell those of one model apart by what differs between them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from hbench.runs.naming import plan_texts, setting_texts, with_settings
from hbench.runs.run import Run
from hbench.submissions.format import Submission
from hbench.submissions.privacy import setting_without_folders
from hbench.submissions.standings import Division

MAX_VALUE = 40
Loaded = Run | Submission
Texts = dict[str, str]


def names_of(sources: Sequence[Loaded]) -> list[str]:
    """Runs of one model with the same settings share a name, unless they have a result on the same track."""
    models = [setting_without_folders(one.model) if isinstance(one, Run) else one.name for one in sources]
    marks: list[Texts] = [{} for _ in sources]
    for describe in (_settings, _paths, _circumstances, _folders, _numbers):
        alike = defaultdict(list)
        for place, model in enumerate(models):
            alike[with_settings(model, marks[place])].append(place)
        for places in alike.values():
            family = [sources[place] for place in places]
            if describe in (_settings, _paths) or _overlap(family):
                for place, texts in zip(places, _differing(describe(family)), strict=True):
                    marks[place] |= texts
    return list(map(with_settings, models, marks))


def folder_of(source: Loaded) -> Path:
    return (source.path if isinstance(source, Run) else source.folder).resolve()


def _differing(described: list[Texts]) -> Iterator[Texts]:
    for texts in described:
        yield {name: text for name, text in texts.items() if any(other.get(name) != text for other in described)}


def _overlap(family: list[Loaded]) -> bool:
    places = list(chain.from_iterable(map(_places, family)))
    return len(set(places)) < len(places)


def _places(source: Loaded) -> set[tuple[object, ...]]:
    if isinstance(source, Run):
        return {(r.data, r.track, Division.of(r)) for r in source.results}
    return {
        (r.data, r.track, Division.of(r, source.was_trained_on(r.task)))
        for entry in source.entries
        for r in entry.results
    }


def _stated(source: Loaded) -> Texts:
    """A submission has a run for each entry, so only what they share describes it."""
    if isinstance(source, Run):
        return plan_texts(source.plan)
    first, *others = (setting_texts(entry.settings) for entry in source.entries)
    return {name: text for name, text in first.items() if all(other.get(name) == text for other in others)}


def _settings(family: list[Loaded]) -> list[Texts]:
    """A model whose file was edited between two runs is another model."""
    codes = [one.plan.code_digest if isinstance(one, Run) else None for one in family]
    edited = len(set(filter(None, codes))) > 1
    return [
        {name: _short(text) for name, text in setting_without_folders(_stated(one)).items()}
        | ({"code": code[:6]} if edited and code else {})
        for one, code in zip(family, codes, strict=True)
    ]


def _short(text: str) -> str:
    return text if len(text) <= MAX_VALUE else f"{text[: MAX_VALUE - 1]}…"


def _paths(family: list[Loaded]) -> list[Texts]:
    """Values that came out alike, in full. Paths start where they part."""
    stated = [_stated(one) if isinstance(one, Run) else {} for one in family]

    def shared(name: str) -> int:
        start = os.path.commonprefix([texts[name] for texts in stated if name in texts])  # noqa: RUF071 (any text)
        return max(start.rfind("/"), start.rfind("\\")) + 1

    varied = {name for texts in stated for name in texts if len({other[name] for other in stated if name in other}) > 1}
    return [{name: texts[name][shared(name) :] for name in varied & texts.keys()} for texts in stated]


def _circumstances(family: list[Loaded]) -> list[Texts]:
    if not all(isinstance(one, Run) for one in family):
        return [{} if isinstance(one, Run) else {"submission": one.id} for one in family]
    plans = (one.plan for one in family if isinstance(one, Run))
    return [{"seeds": str(plan.seeds)} | ({"device": plan.device} if plan.device else {}) for plan in plans]


def _folders(family: list[Loaded]) -> list[Texts]:
    return [{"run": folder_of(one).name} for one in family]


def _numbers(family: list[Loaded]) -> list[Texts]:
    return [{"copy": str(number)} for number, _ in enumerate(family, 1)]
