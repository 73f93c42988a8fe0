"""ranx, as the judge of our retrieval scores and the source of all other retrieval metrics.

It runs in a process of its own with Numba's compiler off. Compiling takes most of a minute, and the setting must not
reach a user's model.
"""

import atexit
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from hbench._util.lifeline import exit_with_parent
from hbench.metrics.metric import Array
from hbench.metrics.ranking import RankMetric, Ranks

Scored = Mapping[str, Mapping[str, float]]
"""By query, then by document."""

SHARES = ("hit_rate", "precision", "recall", "f1", "r-precision", "mrr", "map", "ndcg", "ndcg_burges", "rbp")
SUMS = ("hits", "dcg", "dcg_burges")
NAME = re.compile(rf"(?!rbp(@|$)|precision$|f1$)({'|'.join(SHARES + SUMS)})(@[1-9][0-9]{{0,5}})?|rbp\.[0-9]{{1,3}}")
"""ranx's metrics, but for those that would give every model the same score: bpref, and two without a cutoff."""
RANDOM_RANKINGS = 2000
"""Over all queries, for a chance level."""
IDLE_SECONDS = 60


def per_query(qrels: Scored, run: Scored, names: Sequence[str]) -> dict[str, Array]:
    """Each metric's values, in the order of `qrels`."""
    values: dict[str, Array] = _process().submit(_evaluate, qrels, run, names).result()
    return values


def ranx_metric(name: str) -> RankMetric:
    def score(ranks: Ranks) -> Array:
        starts = ranks.query.searchsorted(np.arange(1, len(ranks.relevant)))
        lists = [
            (count, *hits[hits <= depth])
            for count, hits in zip(ranks.relevant, np.split(ranks.rank, starts), strict=True)
        ]
        return _of_lists(name, lists)

    def chance(ranks: Ranks) -> Array:
        """The mean of seeded random rankings, since few of these have a formula."""
        repeats = -(-RANDOM_RANKINGS // len(ranks.relevant))
        drawn = Ranks.drawn(np.tile(ranks.relevant, repeats), np.tile(ranks.gallery, repeats), np.random.RandomState(0))
        return np.asarray(score(drawn).reshape(repeats, -1).mean(axis=0))

    family, _, cutoff = name.partition("@")
    depth = int(cutoff) if cutoff and family != "r-precision" else np.inf
    bounds = (0.0, np.inf if family in SUMS else 1.0)
    return RankMetric(name=name, label=name, score=score, chance=chance, depth=depth, bounds=bounds, in_ranx=True)


def _of_lists(name: str, lists: Sequence[tuple[int, ...]]) -> Array:
    """Each list has a query's count of relevant documents, and then their ranks. Equal ones are scored once."""
    places = {one: str(place) for place, one in enumerate(dict.fromkeys(lists))}
    values: Array = _process().submit(_evaluate_lists, list(places), name).result()
    return values[[int(places[one]) for one in lists]]


@cache
def _process() -> Any:
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=exit_with_parent, env={"NUMBA_DISABLE_JIT": "1"})
    atexit.register(pool.shutdown)
    return pool


def _evaluate_lists(lists: Sequence[tuple[int, ...]], name: str) -> Array:
    qrels, run = {}, {}
    for query, (relevant, *hits) in enumerate(lists):
        unlisted = range(-1, len(hits) - relevant - 1, -1)
        qrels[str(query)] = dict.fromkeys(map(str, (*hits, *unlisted)), 1)
        run[str(query)] = {str(rank): 1 / rank for rank in range(1, max(hits, default=1) + 1)}
    return _evaluate(qrels, run, [name])[name]


def _evaluate(qrels: Scored, run: Scored, names: Sequence[str]) -> dict[str, Array]:
    import ranx

    ranked = ranx.Run(run)
    ranx.evaluate(ranx.Qrels(qrels), ranked, list(names))
    return {name: np.array([ranked.scores[name][query] for query in qrels]) for name in names}
