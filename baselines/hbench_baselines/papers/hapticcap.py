"""HapticCap's Tables 1 to 8."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from hbench import Run
from hbench.sdk import BATCH_PAIRS, IN_BATCH
from hbench_baselines.papers import caption_statistics as statistics
from hbench_baselines.papers.declaration import Cell, Exhibit, Reading, exhibit, printed
from hbench_baselines.papers.hapticcap_runs import AGREED, FULL, SCALES, Runs
from hbench_baselines.papers.sources import Absent, Calculation, State

# The paper names each category in several ways.
CATEGORIES = {"sensory": "sensory", "emotion": "emotional", "associati": "associative"}
METRICS = {"P@10": "precision@10", "R@10": "recall@10", "mAP@10": "map@10", "nDCG@10": "ndcg@10"}
CHOSEN = Absent(
    State.reported_only,
    "Settings that the paper's grid search chose. Our runs take them, and do not repeat the search.",
)

SCORES = (
    f"Scored within batches of {BATCH_PAIRS} pairs, as the paper's code does, over our five folds. Its split, batches "
    "and metric code are not published, so compare each value with its chance level before the paper's.",
    "Runs use the loss as printed, which cannot align text with vibration. --set loss=cross-modal uses one that can.",
)
SUBSETS = "agreed is the medium/high-agreement subset. * is the paper's mark of significance."
INFERRED = "The paper does not name this table's subset. We infer the medium/high-agreement one from its values."
COUNTS = (
    f"Each signal and caption is counted {statistics.COPIES} times, as in the paper: the original and its augmented "
    "copies. The agreed subset is that of our own run of the paper's filter."
)
DIVERSITY = (
    "The paper defines neither measure. Distinct-n is the share of distinct n-grams, of lower-cased words and "
    "punctuation marks. We infer that n-Gram is their entropy in bits."
)


def exhibits(suite: str, changes: Mapping[str, object]) -> list[Exhibit]:
    runs, tables = Runs(suite, changes), printed("hapticcap")
    return [
        exhibit("Table 1", tables[1], partial(_size, suite), COUNTS),
        exhibit("Table 2", tables[2], partial(_on_all_categories, runs), SUBSETS, *SCORES),
        exhibit("Table 3", tables[3], partial(_on_one_category, runs), SUBSETS, *SCORES),
        exhibit("Table 4", tables[4], partial(_from_scratch, runs), INFERRED, *SCORES),
        exhibit("Table 5", tables[5], partial(_across_categories, runs), INFERRED, *SCORES),
        exhibit("Table 6", tables[6], partial(_by_layers, runs), INFERRED, *SCORES),
        exhibit("Table 7", tables[7], partial(Cell, source=CHOSEN)),
        exhibit("Table 8", tables[8], partial(_diversity, suite), DIVERSITY),
    ]


def _size(suite: str, row: str, column: str, reported: str) -> Cell:
    read = statistics.signals if row == "Vibration signals" else partial(statistics.pairs, _category(row))
    return Cell(row, column, reported, _captions(suite, FULL if column == "Full Dataset" else AGREED), read)


def _on_all_categories(runs: Runs, row: str, column: str, reported: str) -> Iterator[Cell]:
    for subset, value in zip((AGREED, FULL), reported.split("/"), strict=True):
        yield Cell(row, f"{column}, {subset}", value, runs.of(row, subset), _score(column))


def _on_one_category(runs: Runs, row: str, column: str, reported: str) -> Iterator[Cell]:
    for subset, value in zip((AGREED, FULL), reported.split("/"), strict=True):
        yield Cell(row, f"{column}, {subset}", value, runs.of(row, subset, category=_category(column)), _score(column))


def _from_scratch(runs: Runs, row: str, column: str, reported: str) -> Cell:
    source = runs.of("T5+AST") if row == "Ours" else runs.of(row, pretrained=False)
    return Cell('"Ours": T5+AST, pretrained' if row == "Ours" else row, column, reported, source, _score(column))


def _across_categories(runs: Runs, row: str, column: str, reported: str) -> Cell:
    encoders, trained_on = row.split(", ")
    return Cell(row, column, reported, runs.of(encoders, category=_category(trained_on)), _score(column))


def _by_layers(runs: Runs, row: str, column: str, reported: str) -> Cell:
    return Cell(row, column, reported, runs.of("T5+AST", text_layers=int(row.removeprefix("n="))), _score(column))


def _diversity(suite: str, row: str, column: str, reported: str) -> Iterator[Cell]:
    length, measures = int(column.split("/")[1][0]), (statistics.distinct_share, statistics.entropy_bits)
    for name, value, measure in zip(column.split("/"), reported.split("/"), measures, strict=True):
        yield Cell(row, name, value, _captions(suite, FULL), partial(measure, _category(row), length))


def _captions(suite: str, subset: str) -> Calculation:
    """All the captions are one small file, so `core` needs no stand-in for them."""
    task = SCALES["demo" if suite == "demo" else "papers"].tasks[subset]
    stand_in = "Synthetic captions, the same for both subsets." if suite == "demo" else ""
    return Calculation(f"the captions of {task}", partial(statistics.load_captions, task), stand_in)


def _category(heading: str) -> str:
    return next((category for stem, category in CATEGORIES.items() if stem in heading.lower()), "all")


def _score(column: str) -> Callable[[Run], Reading]:
    """A column that names no metric holds P@10. The paper gives nDCG as a fraction, and the others in percent."""
    metric = METRICS.get(column.split()[-1], METRICS["P@10"])
    scale, digits = (1, 4) if metric == METRICS["nDCG@10"] else (100, 2)

    def read(run: Run) -> Reading:
        result = run.result(run.plan.tasks[0].name, f"{IN_BATCH}@{_category(column)}")
        return Reading.of(result.metrics[metric], scale, digits)

    return read
