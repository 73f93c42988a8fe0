"""Made-up submissions on the real manifests: valid to the reader, with no data or model behind them."""

import zlib

import numpy as np
from msgspec.structs import replace

from hbench._util.documents import read_document, write_document
from hbench.core import registry
from hbench.core.results import Conditions, Result, UnitConfusions, UnitScores
from hbench.kinds import find_kind
from hbench.kinds.scoring import judged, restricted
from hbench.metrics.intervals import estimate
from hbench.metrics.roc import ROC_AUC
from hbench.runs.records import ModelFacts, Provenance
from hbench.submissions.format import INDEX, PREDICTIONS, SCORES, Description, EntryRecord, EntryScores, Index
from hbench.submissions.layout import folder_name
from hbench.submissions.reading import read_submissions
from hbench.submissions.report import Report, Verdict, entry_digest
from hbench_leaderboard.building import site_files
from hbench_leaderboard.folder import write_folder

CORE = ("hapticcap-core", "physiclear", "eeg-laser")
HTML = "</title></script><img src=x onerror=\"document.title=1\"><b>bold</b> & 'so' on"
FORMULA = "=SUM(1,2)*cell"
JAPANESE = "触覚モデル"
AUTHOR = "José Søren O\N{RIGHT SINGLE QUOTATION MARK}Model"
REPOSITORY = "https://example.org/lab/hbench"


def build_site(out, *arguments, **options):
    write_folder(out, site_files(*arguments, **{"repository": REPOSITORY} | options))


def signals(skill, random, count=159):
    chance = 0.03
    scores = (random.binomial(10, chance + 0.3 * skill, count) / 10).tolist()
    metrics = [metric.name for metric in find_kind("retrieval").metrics]
    return UnitScores(
        names=[f"F{number:03}" for number in range(count)],
        groups=[f"G{number % 10}" for number in range(count)],
        scores={metric: [score / (1 + place) for score in scores] for place, metric in enumerate(metrics)},
        chance={metric: [chance / (1 + place)] * count for place, metric in enumerate(metrics)},
    )


def answers(skill, random, classes, pooled, count=29):
    """`skill` is the share of the way from guessing to always being right."""
    shares = skill * np.eye(len(classes)) + (1 - skill) / len(classes)
    counts = random.multinomial(8 if pooled else 60, shares, size=(count, len(classes)))
    counts[:, 0] *= 2 if pooled else 1  # So that accuracy's chance is not balanced accuracy's.
    return UnitConfusions(
        names=[f"sub-{number:02}" for number in range(count)],
        classes=classes,
        pooled=pooled,
        counts=[(0, *cell, int(counts[tuple(cell)])) for cell in np.argwhere(counts).tolist()],
    )


def results(manifest, skill, random, mode, **size):
    kind = find_kind(manifest.kind)
    for track in (protocol.track for protocol in kind.chosen_tracks(manifest)):
        if manifest.kind == "retrieval":
            units = signals(skill, random, **size)
        else:
            units = answers(skill, random, track.classes, manifest.kind == "touch", **size)
        result = Result(
            task=manifest.name,
            version=manifest.version,
            digest=manifest.key_digest or "0" * 64,
            media_digest=manifest.media_digest,
            kind=manifest.kind,
            track=track.name,
            mode=mode,
            seeds=1,
            unit=track.unit,
            units=len(units.names),
            items=len(units.names),
            metrics={metric.name: estimate(units, metric.name) for metric in kind.metrics if metric is not ROC_AUC},
            per_unit=units,
        )
        yield judged(result)


def of_ten_ranks(result):
    return restricted(result, [name for name in result.metrics if name.endswith("@10")])


def invent(
    root, name, skill, tasks=CORE, mode="trained", seconds=5.0, note="", about=None, entry=None, result=None, **size
):
    """`about`, `entry` and `result` change fields of the description, each entry and each result.

    `result` may be a function instead, `count` sets the number of units, and a second call adds entries.
    """
    folder = root / folder_name(name)
    random = np.random.default_rng(zlib.crc32((name + mode.removeprefix("trained")).encode()))
    records = read_document(folder / INDEX, Index).entries if folder.exists() else []
    changed = result if callable(result) else lambda one: replace(one, **result or {})
    for task in tasks:
        scores = results(registry.tasks()[task].manifest, skill, random, mode, **size)
        stem = f"{task}-{mode}-00000000"
        write_document(folder / (stem + SCORES), EntryScores(results=list(map(changed, scores))), 0)
        (folder / (stem + PREDICTIONS)).touch()
        provenance = Provenance(
            started="2026-01-02T03:04:05+00:00",
            command=f"hbench evaluate {name}",
            versions={"python": "3.11"},
            hardware={"cpu": "invented"},
        )
        facts = ModelFacts(seconds=seconds, note=note)
        record = EntryRecord(task=task, mode=mode, model=name, facts=facts, provenance=provenance, stem=stem)
        records.append(replace(record, **entry or {}))
    write_document(folder / INDEX, Index(description=Description(name=name, **about or {}), entries=records))
    return folder


def invent_league(folder):
    """One submission of each sort that the site must tell apart, and a report of their verification."""
    root, eeg = folder / "submissions", ["eeg-laser"]
    about = {"summary": "The best.", "links": {"code": "https://example.org/strong"}, "parameters": 1_234_567}
    invent(root, "strong", 0.6, seconds=4000, about=about)
    invent(root, "middle 2", 0.3, seconds=3, note="stand-in: a tenth of the budget")
    invent(root, "middle 10", 0.3, seconds=90, entry={"external": True})
    invent(root, "middle 10", 0.27, ["hapticcap-core", "eeg-laser"], mode="zero-shot", entry={"external": True})
    invent(root, "shallow", 0.9, CORE[:1], result=of_ten_ranks)
    invent(root, JAPANESE, 0.1, [CORE[0], "hapticgen-dev"], about={"authors": [AUTHOR], "designed_on": ["hapticcap"]})
    moved = {"conditions": Conditions(source="eeg-laser-large")}
    invent(root, "traveller", 0.2, eeg, mode="transfer", result=moved)
    invent(root, "sparse", 0.3, ["eeg-laser-graded"], count=4)
    invent(root, "sparser", 0.2, ["eeg-laser-graded"], count=4)
    invent(root, "guess", 0, seconds=0.2)
    invent(root, "frozen", 0.2, CORE[:2], mode="zero-shot", seconds=20)
    invent(root, "probe", 0.8, ["physiclear"], mode="supervised")
    invent(root, "memoriser", 0.9, ["physiclear"], mode="zero-shot", about={"trained_on": ["physiclear"]})
    invent(root, "peeker", 0.7, eeg, result={"transductive": True})
    invent(root, "veteran", 0.9, eeg, result={"version": 0, "digest": "f" * 64})
    invent(root, "unchecked", 0.8, eeg)
    invent(root, "edited", 0.85, eeg)
    invent(root, "toy", 0.5, ["demo-eeg"])
    invent(root, FORMULA, 0.1, eeg, seconds=None, note=FORMULA)
    invent(root, "W" * 80, 0.1, eeg, note="w" * 200)
    texts = dict.fromkeys(("summary", "licence", "training_data"), HTML)
    about = texts | {"authors": [HTML], "links": {HTML: 'https://example.org/"onclick="x'}}
    invent(root, HTML, 0.45, eeg, note=HTML, about=about, entry={"settings": {HTML: HTML}})
    statuses = {"unchecked": "not verified", "edited": "refused"}
    verdicts = [
        Verdict(
            submission=s.id,
            task=entry.task,
            entry=entry.stem,
            digest=entry_digest(s, entry),
            status=statuses.get(s.id, "passed"),
        )
        for s in read_submissions(root)
        for entry in s.entries
    ]
    write_document(folder / "report.json", Report(verdicts=verdicts))
