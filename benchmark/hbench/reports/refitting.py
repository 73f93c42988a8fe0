"""A run's model, trained again on permuted labels."""

from dataclasses import replace

import msgspec
import polars as pl

from hbench._util.errors import HbenchError
from hbench.kinds import load_task_data
from hbench.kinds.eeg.analysis.permutation import Answers, Indices
from hbench.kinds.eeg.analysis.questions import Question
from hbench.kinds.eeg.analysis.study import Study
from hbench.models.model import Model
from hbench.models.origins import find_origin
from hbench.runs.jobs import Job, batched_folds, run_job


class Refitter:
    def __init__(self, study: Study) -> None:
        plan, name = study.run.plan, study.key.manifest.name
        if plan.reference is None:
            raise HbenchError(
                "--refits trains the model again, and this run does not say where the model is: it was made from a "
                "live object, or from predictions made elsewhere. Leave --refits out."
            )
        self.study, self.task, self.planned = study, study.run.task(name), study.run.planned(name)
        self.model = Model(find_origin(plan.reference), plan.settings, plan.device)
        self.frozen = load_task_data(self.task)
        if (self.model.code_digest, self.frozen.media_digest) != (plan.code_digest, self.planned.media_digest):
            raise HbenchError(
                f"The code of {plan.model} or the data of {name} has changed since the run, so refits would not be "
                "of the same model. Restore it, or run again."
            )

    def answers(self, question: Question, truth: Indices) -> Answers:
        study, key = self.study, self.study.key
        labels = pl.Series(question.scheme, study.tracks[question.scheme].classes).gather(truth)
        frozen = replace(self.frozen, key=replace(key, table=key.table.with_columns(labels)))
        planned = msgspec.structs.replace(self.planned, tracks=[question.scheme])
        parts = [
            pl.DataFrame(part.predictions)
            for seed in range(study.run.plan.seeds)
            for folds in batched_folds(self.model, self.task, planned, study.subjects)
            for part in run_job(self.model, frozen, Job(self.task, planned, seed, folds)).values()
        ]
        return question.answers(study, pl.concat(parts))
