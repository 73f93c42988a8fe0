"""Every part of the analysis that a run's tracks and labels allow."""

from dataclasses import dataclass

from hbench._util.errors import HbenchError
from hbench.kinds.eeg.analysis import agreement, calibration, confusions, contrasts, perception, significance
from hbench.kinds.eeg.analysis.study import Study
from hbench.kinds.eeg.calibrated import CALIBRATED
from hbench.kinds.section import Section
from hbench.runs.run import Run


@dataclass(frozen=True)
class Analysis:
    task: str
    sections: list[Section]
    left_out: list[str]


def analyse(run: Run, refits: int = 0) -> list[Analysis]:
    """One for each EEG task of the run."""
    tasks = dict.fromkeys(result.task for result in run.results if result.kind == "eeg")
    if not tasks:
        raise HbenchError(f"{run.path} has no EEG task to analyse. `hbench inspect` reports on any run.")
    return [analyse_task(run, task, refits) for task in tasks]


def analyse_task(run: Run, task: str, refits: int = 0) -> Analysis:
    study = Study(run, task)
    sections = []
    if study.comparable:
        sections.append(agreement.match_ratio(study))
    if study.schemes:
        parts = (contrasts.overall, contrasts.by_group, confusions.confusions, contrasts.by_subject)
        sections += [part(study) for part in parts]
    if study.comparable and "sr" in study.schemes:
        sections.append(agreement.correlation(study))
    if study.schemes:
        sections.append(significance.against_chance(study, refits))
    if "sr" in study.tracks:
        sections.append(perception.perception(study))
    if calibration.calibrated_results(study):
        sections.append(calibration.calibration(study))
    return Analysis(task, sections, _left_out(study))


def _left_out(study: Study) -> list[str]:
    task = study.key.manifest.name
    if "sr" not in study.tracks:
        return [f"{task} has no self-reports, so everything that compares them with the stimulus is left out."]
    remarks = [
        f"The run lacks the track {scheme}, so what needs it is left out. Add it with --track {scheme}."
        for scheme in study.tracks
        if scheme not in study.results
    ]
    if not study.comparable:
        remarks.append(f"The reports of {task} have other classes than its stimuli, so there is no match ratio.")
    elif not calibration.calibrated_results(study):
        remarks.append(f"For the calibration curve, evaluate with --track ps --track sr --track {CALIBRATED}.")
    return remarks
