"""Names and numbers as a page prints them."""

from hbench.kinds.eeg.calibrated import CALIBRATED
from hbench.kinds.retrieval.in_batch import IN_BATCH

KIND_NAMES = {"retrieval": "Vibration and language", "touch": "Tactile images", "eeg": "EEG"}
METRIC_NAMES = {
    "ndcg@10": "nDCG@10",
    "precision@10": "P@10",
    "recall@10": "R@10",
    "map@10": "mAP@10",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
}
TRACK_NAMES = {
    "all": "All captions",
    "ps": "Physical stimulus (PS)",
    "sr": "Self-report (SR)",
    CALIBRATED: "SR after {} reports",
    IN_BATCH: "In-batch, {}",
}


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric)


def track_name(track: str) -> str:
    family, _, member = track.partition("@")
    return TRACK_NAMES[family].format(member) if family in TRACK_NAMES else capitalised(track)


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return "< 0.1 s"
    size, unit = next(
        (size, unit) for size, unit in ((3600, "h"), (60, "min"), (1, "s")) if seconds >= size or size == 1
    )
    return f"{seconds / size:,.{int(seconds < 9.95 * size)}f} {unit}"


def rough_count(count: int) -> str:
    for size, unit in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= 0.9995 * size:
            return f"{float(f'{count / size:.3g}'):g} {unit}"
    return str(count)
