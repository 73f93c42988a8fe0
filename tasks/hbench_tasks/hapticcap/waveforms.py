"""The full set's WAV files: nine for each signal, anywhere in a folder or in the authors' Hub data set."""

from collections.abc import Sequence
from pathlib import Path

from hbench.sdk import say, some_of
from hbench_tasks.folders import files_by_name, given_folder, only_one, unavailable

HUB_DATA_SET = "GuiminHu/HapticCap"
AUGMENTED_COPIES = 8
NEEDED = (
    f"the WAV files of https://huggingface.co/datasets/{HUB_DATA_SET}, with any archive unpacked. Each signal has "
    "nine, such as F1_loop.wav and F1_loop_aug0.wav to F1_loop_aug7.wav; `_loop` may be left out"
)


def waveform_ids(signal: str) -> list[str]:
    return [signal, *(f"{signal}_aug{copy}" for copy in range(AUGMENTED_COPIES))]


def find_waveforms(task: str, signals: Sequence[str], source: Path | None) -> dict[str, Path]:
    """By id. Every file must be there: with fewer, it would be another task under the same name."""
    folder = given_folder(source, HUB_DATA_SET) or _download(task)
    named = files_by_name(folder)
    candidates = {
        name: [
            path
            for spelling in (name.replace(signal, f"{signal}_loop"), name)
            for path in named.get(f"{spelling}.wav".lower(), ())
        ]
        for signal in signals
        for name in waveform_ids(signal)
    }
    if missing := [f"{name}.wav" for name, paths in candidates.items() if not paths]:
        reason = f"{folder} lacks {len(missing):,} of the {len(candidates):,} waveforms: {some_of(missing)}."
        raise unavailable(task, reason, NEEDED, HUB_DATA_SET)
    return {name: only_one(paths, f"the waveform {name}") for name, paths in candidates.items()}


def _download(task: str) -> Path:
    from huggingface_hub import snapshot_download

    say(f"Downloading {HUB_DATA_SET} from the Hugging Face Hub")
    try:
        return Path(snapshot_download(HUB_DATA_SET, repo_type="dataset", allow_patterns="*.[wW][aA][vV]"))
    except Exception as error:  # The client's errors have no common class.
        first_line = str(error).strip().partition("\n")[0]
        raise unavailable(task, f"Cannot download {HUB_DATA_SET}: {first_line}", NEEDED, HUB_DATA_SET) from error
