"""Every part of the analysis that a run's tracks and labels allow."""

from hbench.formats.labels import isolated
from hbench.kinds.eeg.analysis import agreement, calibration, confusions, contrasts, perception, significance, subjects
from hbench.kinds.eeg.analysis.study import Study
from hbench.kinds.eeg.calibrated import CALIBRATED
from hbench.kinds.finished import Analysis, FinishedTask


def analyse(finished: FinishedTask, refits: int = 0) -> Analysis:
    study = Study(finished)
    sections = []
    if study.comparable:
        sections.append(agreement.match_ratio(study))
    if study.schemes:
        parts = (contrasts.overall, contrasts.by_group, confusions.confusions)
        sections += [part(study) for part in parts]
    if subjects.tracks_by_subject(study):
        sections.append(subjects.by_subject(study))
    if study.comparable and "sr" in study.schemes:
        sections.append(agreement.correlation(study))
    if study.schemes:
        sections.append(significance.against_chance(study, refits))
    if "sr" in study.tracks:
        sections.append(perception.perception(study))
    if calibration.calibrated_results(study):
        sections.append(calibration.calibration(study))
    return Analysis(study.key.manifest.name, sections, left_out=_left_out(study))


def _left_out(study: Study) -> list[str]:
    task = isolated(study.key.manifest.name)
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
