"""The EEG paper's cells, read from an answer key or a run by the same code as `hbench analyse`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from hbench import Run
from hbench.sdk import (
    AnswerKey,
    Labels,
    Study,
    agreement,
    confusions,
    contrasts,
    finished_task,
    mean_estimate,
    mean_text,
    p_text,
    percent,
    row_shares,
)
from hbench_baselines.papers.declaration import Reading


def match_ratio(key: AnswerKey) -> Reading:
    return replace(Reading.of(mean_estimate(agreement.subject_match_ratios(Labels(key)))), chance="")


def lowest_match(key: AnswerKey) -> Reading:
    labels = Labels(key)
    level, ratios = min(agreement.level_match_ratios(labels).items(), key=lambda item: np.nanmean(item[1]))
    return Reading(f"{level} ({mean_text(ratios)}%)", figure=(key.manifest.name, agreement.match_ratio(labels)))


def largest_gap(run: Run) -> Reading:
    study = _study(run)
    tests = contrasts.group_tests(contrasts.accuracies(study, "level", study.levels))
    level, test = max(tests.items(), key=lambda item: item[1].difference)
    figure = (study.key.manifest.name, contrasts.by_group(study))
    return Reading(f"{level} ({100 * test.difference:+.1f}{test.stars})", test.interval, figure=figure)


def most_confused(scheme: str, run: Run) -> Reading:
    study = _study(run)
    units = study.units(scheme)
    errors = np.nan_to_num(row_shares(units)) * (1 - np.eye(len(units.classes)))
    true, predicted = np.unravel_index(errors.argmax(), errors.shape)
    text = f"{units.classes[true]} as {units.classes[predicted]} ({percent(errors.max())}%)" if errors.any() else "none"
    return Reading(text, figure=(study.key.manifest.name, confusions.confusions(study)))


def _study(run: Run) -> Study:
    return Study(finished_task(run, run.plan.tasks[0].name))


def _accuracy(scheme: str, run: Run) -> Reading:
    return Reading.of(_study(run).results[scheme].metrics["accuracy"])


def _difference(run: Run) -> Reading:
    difference, interval, *_ = contrasts.scheme_test(_study(run), "accuracy").cells()
    return Reading(difference, interval)


def _correlation(describe: Callable[[agreement.Correlation], Reading], run: Run) -> Reading:
    study = _study(run)
    found = agreement.correlate(study)
    figure = (study.key.manifest.name, agreement.correlation(study))
    return replace(describe(found) if found else Reading("undefined"), figure=figure)


def _trials(key: AnswerKey) -> Reading:
    return Reading(f"{np.median(Labels(key).trials.group_by('subject', 'level').len()['len']):g}")


SIZES: dict[str, Callable[[AnswerKey], Reading]] = {
    "Participants": lambda key: Reading(str(len(Labels(key).subjects))),
    "Conditions": lambda key: Reading(str(len(Labels(key).levels))),
    "Trials of a condition": _trials,
    "Classes": lambda key: Reading(str(key.table["ps"].n_unique())),
}
SCORES: dict[str, Callable[[Run], Reading]] = {
    "PS": partial(_accuracy, "ps"),
    "SR": partial(_accuracy, "sr"),
    "PS less SR": _difference,
    "p": lambda run: Reading(p_text(contrasts.scheme_test(_study(run), "accuracy").p)),
}
CORRELATION: dict[str, Callable[[Run], Reading]] = {
    "Pearson's r": partial(
        _correlation, lambda found: Reading(f"{found.r:.3f}", f"{found.low:.3f} to {found.high:.3f}")
    ),
    "t": partial(_correlation, lambda found: Reading(f"{found.t:.2f}")),
    "p": partial(_correlation, lambda found: Reading(p_text(found.p))),
}
