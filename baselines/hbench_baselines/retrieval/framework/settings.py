"""The framework's settings, the paper's values for them, and the names of the weights."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from hbench import HbenchError
from hbench.sdk import unknown_name
from hbench_baselines.settings import Count, checked_settings

# The paper names no size of Llama 3.2, and no checkpoint of an audio model.
TEXT_WEIGHTS = {
    "bert": "google-bert/bert-base-uncased",
    "t5": "google-t5/t5-base",
    "llama": "meta-llama/Llama-3.2-3B",
    "mistral": "mistralai/Mistral-7B-Instruct-v0.2",
}
VIBRATION_WEIGHTS = {
    "ast": "MIT/ast-finetuned-audioset-10-10-0.4593",
    "wav2vec2": "facebook/wav2vec2-base-960h",
    "encodec": "facebook/encodec_24khz",
}
LOSSES = ("cross-modal", "paper")


class Row(NamedTuple):
    text_layers: int
    vibration_layers: int
    learning_rate: float
    temperature: float


TABLE_7 = {
    ("t5", "ast"): Row(3, 2, 1e-3, 0.1),
    ("t5", "wav2vec2"): Row(3, 3, 1e-3, 0.1),
    ("t5", "encodec"): Row(3, 3, 1e-3, 0.1),
    ("llama", "ast"): Row(2, 2, 1e-3, 0.1),
    ("llama", "wav2vec2"): Row(2, 3, 1e-3, 0.1),
    ("llama", "encodec"): Row(2, 3, 1e-3, 0.1),
}
# Table 7 leaves out BERT and Mistral. Each takes the rows of the model that is most like it.
ROWS_OF = {"bert": "t5", "t5": "t5", "llama": "llama", "mistral": "llama"}
# Sections 3.1 and 5.3.
PAPER_BUDGET = {"epochs": 15, "batch_size": 128, "seconds": 10.0, "dimension": 768}
TINY_BUDGET = {"epochs": 2, "steps_per_epoch": 4, "batch_size": 32, "seconds": 1.0, "dimension": 32}
SHORTEST = 0.1  # Seconds.

Positive = Annotated[float, msgspec.Meta(gt=0, lt=1e6)]


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Built by `choose`, which supplies the values that depend on the encoders."""

    text: str
    vibration: str
    text_weights: str
    vibration_weights: str
    pretrained: bool = True
    tiny: bool = False
    text_depth: Count | None = None
    vibration_depth: Count | None = None
    text_layers: Count
    vibration_layers: Count
    dimension: Count
    loss: str = "cross-modal"
    category: str | None = None
    augment: bool = True
    epochs: Count
    steps_per_epoch: Count | None = None
    patience: Count | None = None
    batch_size: Annotated[int, msgspec.Meta(ge=2)]
    pairs_per_signal: Count = 4
    learning_rate: Positive
    temperature: Positive
    seconds: Annotated[float, msgspec.Meta(ge=SHORTEST, le=60)]
    speed: Annotated[float, msgspec.Meta(ge=1, le=100)] = 1.0
    time_pooling: Count = 1
    precision: Literal["float32", "bfloat16", "auto"] = "float32"


def choose(text: str = "t5", vibration: str = "ast", **given: Any) -> Settings:
    """The paper's settings for two encoders, changed by those given."""
    text, vibration = (
        _one_of("text encoder", text, TEXT_WEIGHTS),
        _one_of("vibration encoder", vibration, VIBRATION_WEIGHTS),
    )
    defaults = {
        "text": text,
        "vibration": vibration,
        "text_weights": TEXT_WEIGHTS[text],
        "vibration_weights": VIBRATION_WEIGHTS[vibration],
        **TABLE_7[ROWS_OF[text], vibration]._asdict(),
        **(TINY_BUDGET if given.get("tiny") else PAPER_BUDGET),
    }
    settings = checked_settings(Settings, defaults | given)
    if settings.tiny and given.keys() & {"text_weights", "vibration_weights"}:
        raise HbenchError("tiny=true makes random encoders, so it loads no weights. Leave out one or the other.")
    if not settings.pretrained and settings.time_pooling > 1:
        raise HbenchError(
            "time_pooling follows the frozen layers, and pretrained=false has none. Lower seconds instead."
        )
    if settings.vibration_depth and (not settings.pretrained or vibration == "encodec"):
        raise HbenchError(
            "vibration_depth leaves out the last layers of a pretrained AST or Wav2Vec2, and of no other."
        )
    if settings.seconds / settings.speed < SHORTEST:
        raise HbenchError(f"The encoder needs {SHORTEST} s of input. Set more seconds or a lower speed.")
    if settings.pairs_per_signal >= settings.batch_size:
        raise HbenchError("A batch must hold several signals: make batch_size larger than pairs_per_signal.")
    return msgspec.structs.replace(settings, loss=_one_of("loss", settings.loss, LOSSES))


def describe(settings: Settings) -> str:
    """What ran, and each way in which that departs from the paper."""
    s, paper = settings, choose(settings.text, settings.vibration)
    text, vibration = (s.text, s.vibration) if s.tiny else (s.text_weights, s.vibration_weights)
    encoders = f"{text} with {vibration if s.pretrained else f'{s.vibration} from scratch'}"
    loss = "the loss as printed" if s.loss == "paper" else "a cross-modal loss in place of the printed one"
    only = f", trained on {s.category} captions" if s.category else ""
    departures = [
        f"{name} {getattr(s, name):g} (paper: {getattr(paper, name):g})"
        for name in (*PAPER_BUDGET, *Row._fields)
        if getattr(s, name) != getattr(paper, name)
    ]
    others = {
        f"at most {s.steps_per_epoch} batches an epoch (paper: all pairs)": s.steps_per_epoch,
        f"stops after {s.patience} epochs without gain": s.patience,
        "no augmented copies added": not s.augment,
        f"only the first {s.text_depth} text layers": s.text_depth,
        f"only the first {s.vibration_depth} vibration layers": s.vibration_depth,
        f"signals played {s.speed:g} times as fast": s.speed > 1,
        f"vibration frames averaged by {s.time_pooling} before the tuned layers": s.time_pooling > 1,
        f"batches drawn {s.pairs_per_signal} pairs to a signal": s.pairs_per_signal > 1,
        s.precision: s.precision != paper.precision,
    }
    departures += [departure for departure, applies in others.items() if applies]
    start = "stand-in: tiny random configurations of " if s.tiny else ""
    return f"{start}{encoders}, {loss}{only}." + (f" Unlike the paper: {'; '.join(departures)}." if departures else "")


def _one_of(what: str, name: object, known: Collection[str]) -> str:
    if str(name).lower() not in known:
        raise unknown_name(what, str(name), known)
    return str(name).lower()
