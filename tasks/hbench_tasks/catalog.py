"""The built-in tasks: each is a manifest, and an importer that is named as text so that listing imports none."""

from pathlib import Path

from hbench import Task


def _task(folder: str, name: str, importer: str, auditor: str | None = None) -> Task:
    package = f"hbench_tasks.{folder}"
    manifest = Path(__file__).parent / folder / f"{name}.json"
    return Task.declared(manifest, f"{package}.{importer}", auditor and f"{package}.{auditor}")


TASKS = [
    _task("hapticcap", "hapticcap-core", "importer:import_core"),
    _task("physiclear", "physiclear", "importer:import_presses", "audit:frame_rate_shortcut"),
    _task("laser", "eeg-laser", "importer:import_trials"),
    _task("hapticgen", "hapticgen", "importer:import_signals", "audit:prompt_shortcuts"),
    _task("laser", "eeg-laser-large", "importer:import_large", "audit:choice_of_subjects"),
    _task("laser", "eeg-laser-graded", "importer:import_graded", "audit:graded_labels"),
    _task("hapticgen", "hapticgen-dev", "importer:import_signals", "audit:prompt_shortcuts"),
    _task("laser", "eeg-laser-dev", "importer:import_large", "audit:choice_of_subjects"),
    _task("hapticcap", "hapticcap", "importer:import_full"),
    _task("touch_and_go", "touch-and-go", "importer:import_test_lists", "audit:training_overlap"),
    _task("haptic_eeg", "eeg-delay", "importer:import_study"),
    _task("haptic_eeg", "eeg-vibration", "importer:import_study"),
    _task("haptic_eeg", "eeg-urgency", "importer:import_study"),
    _task("haptic_eeg", "eeg-thermal", "importer:import_study"),
    _task("hapticcap", "hapticcap-core-agreed", "importer:import_core"),
    _task("hapticcap", "hapticcap-agreed", "importer:import_full"),
    _task("demo", "demo-retrieval", "retrieval:generate"),
    _task("demo", "demo-touch", "touch:generate"),
    _task("demo", "demo-eeg", "eeg:generate"),
]
