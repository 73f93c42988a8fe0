"""The stimulus against self-report paper's Tables 1 and 2, and its Figures 5 to 9."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from hbench_baselines.papers import eeg_readings as read
from hbench_baselines.papers.declaration import Cell, Exhibit, Reading, exhibit, printed
from hbench_baselines.papers.sources import Absent, Cost, Evaluation, Source, State, labels_of

TASKS = {"DFF": "eeg-delay", "FVF": "eeg-vibration", "UVF": "eeg-urgency", "FTF": "eeg-thermal"}
NETWORKS = {"ATCNet": "atcnet", "EEG Conformer": "eeg-conformer", "EEG Inception": "eeg-inception"}
ANALYSED = "ATCNet"
STEP_SECONDS = {"ATCNet": 0.033, "EEG Conformer": 0.028, "EEG Inception": 0.031}
BY_STEPS = (
    "The recipe's steps, at a step time that was measured once for stock braindecode on an H100. The default fast "
    "path should need less."
)
LASER = "eeg-laser in place of the thermal set: 29 subjects, laser heat at two levels."
SYNTHETIC = "Synthetic data, the same for all four sets."
NO_STAND_IN = Absent(State.not_run, "Needs the paper's data (--suite papers). Only the thermal set has a stand-in.")
READERS: dict[int, Mapping[str, Callable[[Any], Reading]]] = {
    1: read.SIZES,
    2: read.SCORES,
    5: {"Match ratio": read.match_ratio},
    6: {"Lowest match": read.lowest_match},
    7: {"Most in favour of PS": read.largest_gap},
    8: {f"Most confused, {scheme.upper()}": partial(read.most_confused, scheme) for scheme in ("ps", "sr")},
    9: read.CORRELATION,
}
FROM_LABELS = (1, 5, 6)
FIRST_FIGURE = 5
NOTES = {
    1: ["Our trials are the median over subjects and conditions. Thermal trials reported as neutral are left out."],
    2: ["Plain accuracy in percent, averaged over subjects, with a paired t-test. Chance is the best constant answer."],
}
FROM_THE_TEXT = "Our copy of the paper lacks its tables and figures, so the reported values are those in its text."


def exhibits(suite: str, changes: Mapping[str, object]) -> list[Exhibit]:
    def cell(number: int, row: str, column: str, reported: str) -> Cell:
        name, _, network = row.partition(", ")
        source = _labels(suite, name) if number in FROM_LABELS else _run(suite, name, network or ANALYSED, changes)
        return Cell(row, column, reported, source, READERS[number][column])

    tables = printed("ps-vs-sr")
    return [
        exhibit(
            f"{'Table' if number < FIRST_FIGURE else 'Figure'} {number}",
            table,
            partial(cell, number),
            *NOTES.get(number, ()),
            FROM_THE_TEXT,
        )
        for number, table in tables.items()
    ]


def _labels(suite: str, name: str) -> Source | Absent:
    sources: dict[str, Source | Absent] = {
        "papers": labels_of(TASKS[name]),
        "core": labels_of("eeg-laser", LASER) if name == "FTF" else NO_STAND_IN,
        "demo": labels_of("demo-eeg", SYNTHETIC),
    }
    return sources[suite]


def _run(suite: str, name: str, network: str, changes: Mapping[str, object]) -> Source | Absent:
    if suite == "core":
        return _on_laser(network, changes) if name == "FTF" else NO_STAND_IN
    if suite == "demo":
        toy = partial(Evaluation, cost=Cost(8, "As timed on one CPU core."), budget={"epochs": 1})
        return toy(NETWORKS[network], "demo-eeg", stand_in=f"{SYNTHETIC} One epoch.").changed(changes)
    cost = Cost(_steps(name) * STEP_SECONDS[network], BY_STEPS)
    return Evaluation(NETWORKS[network], TASKS[name], cost, requires=("a GPU",)).changed(changes)


def _on_laser(network: str, changes: Mapping[str, object]) -> Source | Absent:
    if network != ANALYSED:
        return Absent(State.not_run, "Needs waveforms (--suite papers), and eeg-laser holds features.")
    stand_in = f"{LASER} Shrinkage LDA on its features in place of the network."
    return Evaluation("classic", "eeg-laser", Cost(4, "As timed on one CPU core."), stand_in).changed(changes)


def _steps(name: str) -> float:
    """Two schemes, a fold for each subject, 50 epochs, one noisy copy of each trial, batches of 32."""
    subjects, conditions, trials, _ = map(int, printed("ps-vs-sr")[1].rows[name])
    return 2 * subjects * 50 * (subjects - 1) * conditions * trials * 2 / 32
