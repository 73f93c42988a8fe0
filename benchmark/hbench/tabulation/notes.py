"""What a reader must know about a table of models by tasks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from hbench._util.wording import plural, those_that_hold
from hbench.metrics.catalog import find_metric
from hbench.tabulation.scores import Column, Row, Score

MISSING = "\N{EN DASH}"


def footnotes(scores: Sequence[Score]) -> dict[Row, list[tuple[str, set[Column]]]]:
    """What each model says of itself, such as that it is a stand-in, and of which columns."""
    columns: dict[Row, dict[str, set[Column]]] = defaultdict(lambda: defaultdict(set))
    for score in scores:
        for remark in ("", *score.contender.remarks):
            columns[score.row][remark].add(score.column)

    def worded(remark: str, where: set[Column], everywhere: set[Column]) -> str:
        return remark if where == everywhere else f"On {', '.join(sorted({c.data.task for c in where}))}: {remark}"

    return {
        row: [(worded(remark, where, remarks[""]), where) for remark, where in remarks.items() if remark]
        for row, remarks in columns.items()
    }


def notes_on(scores: Sequence[Score], numbered: Mapping[str, int], best: str, tie: str) -> list[str]:
    """`numbered` are the footnotes. `best` and `tie` say how those are marked."""
    results = [score.contender.result for score in scores]
    rows, columns = {score.row for score in scores}, {score.column for score in scores}
    modes = list(dict.fromkeys(mode for _, mode in sorted(rows)))
    units = " or ".join(", ".join(dict.fromkeys(plural(result.unit) for result in results)).rsplit(", ", 1))
    among = "in its column" + (" and mode" if len(modes) > 1 else "")
    versions = {column.data for column in columns}
    synthetic = ", ".join(dict.fromkeys(result.task for result in results if result.synthetic))
    notes = {
        f"In brackets, the 95% interval over {units}.": any(score.estimate.low is not None for score in scores),
        **dict.fromkeys(_seeds(scores), True),
        f"{best}: the best {among}. {tie}: not told from it by a paired test at 95%, with Holm's correction. A "
        "score that is not above chance, or has no rival, is never the best.": len(rows) > len(modes)
        or any(score.mark for score in scores),
        f"Mode: {modes[0]}.": len(modes) == 1,
        f"{MISSING}: no such result.": len(scores) < len(rows) * len(columns),
        f"Synthetic data: {synthetic}.": synthetic,
        "Results on different versions or files of a task are in separate columns.": len(versions)
        > len({data.task for data in versions}),
    }
    lower = (column.metric for column in sorted(columns, key=str) if not find_metric(column.metric).higher_is_better)
    return [
        *those_that_hold(notes),
        *(f"For {metric}, lower is better." for metric in dict.fromkeys(lower)),
        *(f"({number}) {remark}" for remark, number in numbered.items()),
        *_of_results(scores),
    ]


def _seeds(scores: Sequence[Score]) -> Iterator[str]:
    models: dict[int, dict[str, None]] = defaultdict(dict)
    for score in (score for score in scores if score.spread is not None):
        models[score.contender.result.seeds][score.contender.name] = None
    if models:
        counts = [f"{n} seeds" + (f" for {', '.join(models[n])}" if len(models) > 1 else "") for n in sorted(models)]
        yield f"With ±, the mean and standard deviation of {'; '.join(counts)}."
    for score in scores:
        if score.spread is None and (result := score.contender.result).seeds > 1:
            yield (
                f"{score.contender.name} on {result.task} is the mean of {result.seeds} seeds. Their spread needs its "
                "predictions and the task's files, which are not both here."
            )


def _of_results(scores: Sequence[Score]) -> Iterator[str]:
    """Each of the results' own notes once, after the widest names for where it holds."""
    for note in dict.fromkeys(note for score in scores for note in score.contender.result.notes):
        others = {name for score in scores if note not in score.contender.result.notes for name in _places(score)[:-1]}
        places = (
            next(name for name in _places(score) if name not in others)
            for score in scores
            if note in score.contender.result.notes
        )
        yield f"{'; '.join(dict.fromkeys(places))}: {note}"


def _places(score: Score) -> list[str]:
    name, task, track = score.contender.name, score.column.data.task, score.column.track
    return [task, f"{task} {track}", name, f"{name} on {task}", f"{name} on {task} {track}"]
