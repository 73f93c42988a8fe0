"""Whether a run is above chance."""

from functools import partial

import numpy as np
import polars as pl

from hbench._util.progress import with_progress
from hbench.formats.rendering import Cell, Table
from hbench.kinds.eeg.analysis.permutation import PERMUTATIONS, SHARED_TRAINING, Answers, Indices, combined
from hbench.kinds.eeg.analysis.questions import QUESTIONS, Question
from hbench.kinds.eeg.analysis.study import Study
from hbench.kinds.eeg.analysis.summaries import mean_text, p_text
from hbench.kinds.finished import Refit
from hbench.kinds.section import Section
from hbench.metrics.intervals import FEWEST_UNITS

FALSE_DISCOVERIES = 0.05


def against_chance(study: Study, refits: int = 0) -> Section:
    refitter = study.finished.refitter() if refits else None
    rows = [_row(study, question, refitter, refits) for question in QUESTIONS if question.scheme in study.schemes]
    columns = ["Labels", "Balanced accuracy %", "Chance", "Subjects above chance", "p"]
    notes = [
        f"Each subject's labels are permuted among its own trials {PERMUTATIONS:,} times (within each stimulus level, "
        "where the row says so), with the predictions held fixed. p is for the mean score, against "
        f"{SHARED_TRAINING} times the variance that the permutations give, because the folds share training data. "
        "Single subjects are counted by Benjamini and Yekutieli's rule. Subjects with one class are left out.",
        f"With refits, every subject's labels are permuted at once and all folds are trained again, {refits:,} times."
        if refits
        else "The test is conservative. `hbench analyse RUN --refits 99` adds an exact one, which trains again.",
    ]
    table = Table(study.title("Permutation tests"), [*columns, "p with refits"] if refits else columns, rows, notes)
    return Section("permutation", "Against chance", [table])


def _row(study: Study, question: Question, refitter: Refit | None, refits: int) -> list[Cell]:
    design, answers = question.design(study), question.answers(study)
    row: list[Cell] = [question.label, mean_text(design.scores(answers)), mean_text(design.chance())]
    if (subjects := design.testable.sum()) < FEWEST_UNITS:
        row += [f"too few to test: {subjects} with two classes, and it takes {FEWEST_UNITS}", ""]
        return [*row, ""] if refitter else row
    p, of_subjects = design.p_values(answers, PERMUTATIONS, np.random.default_rng(0))
    row += [f"{(combined(of_subjects) <= FALSE_DISCOVERIES).sum()} of {subjects}", p_text(p)]
    if refitter:
        draws = with_progress(np.random.default_rng(0).spawn(refits), f"Refitting {question.label}")
        row.append(p_text(design.refitted_p_value(answers, partial(_refitted, study, question, refitter), draws)))
    return row


def _refitted(study: Study, question: Question, refit: Refit, truth: Indices) -> Answers:
    labels = pl.Series(question.scheme, study.tracks[question.scheme].classes).gather(truth)
    return question.answers(study, refit(study.key.table.with_columns(labels), question.scheme))
