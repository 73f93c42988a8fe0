"""Whether a run is above chance."""

from functools import partial

import numpy as np

from hbench.analysis.permutation import PERMUTATIONS, combined
from hbench.analysis.questions import QUESTIONS, Question
from hbench.analysis.refitting import Refitter
from hbench.analysis.section import Section
from hbench.analysis.study import Study
from hbench.analysis.summaries import mean_text, p_text
from hbench.progress import track
from hbench.report.table import Cell, Table

FALSE_DISCOVERIES = 0.05


def against_chance(study: Study, refits: int = 0) -> Section:
    refitter = Refitter(study) if refits else None
    rows = [_row(study, question, refitter, refits) for question in QUESTIONS if question.scheme in study.schemes]
    columns = ["Labels", "Balanced accuracy %", "Chance", "Subjects above chance", "p"]
    notes = [
        f"One subject's labels are permuted among its own trials {PERMUTATIONS:,} times (within each stimulus level, "
        "where the row says so), with its predictions and all other subjects' data held fixed. The subjects' "
        "p-values are combined by Benjamini and Yekutieli's rule, which holds although the folds share training "
        "data. p is for the hypothesis that no subject is decoded. Subjects with one class are left out.",
        f"With refits, every subject's labels are permuted at once and all folds are trained again, {refits:,} times."
        if refits
        else "The test is conservative. `hbench analyse RUN --refits 99` adds a stronger one, which trains again.",
    ]
    table = Table(study.title("Permutation tests"), columns + ["p with refits"] * bool(refits), rows, notes)
    return Section("permutation", "Against chance", [table])


def _row(study: Study, question: Question, refitter: Refitter | None, refits: int) -> list[Cell]:
    design, answers = question.design(study), question.answers(study)
    if not design.testable.any():
        return [question.label, "", "", "no subject has two classes", "", *[""] * bool(refitter)]
    adjusted = combined(design.subject_p_values(answers, PERMUTATIONS, np.random.default_rng(0)))
    row: list[Cell] = [
        question.label,
        mean_text(design.scores(answers)),
        mean_text(design.chance()),
        f"{(adjusted <= FALSE_DISCOVERIES).sum()} of {len(adjusted)}",
        p_text(adjusted.min()),
    ]
    if refitter:
        draws = track(np.random.default_rng(0).spawn(refits), f"Refitting {question.label}")
        row.append(p_text(design.refitted_p_value(answers, partial(refitter.answers, question), draws)))
    return row
