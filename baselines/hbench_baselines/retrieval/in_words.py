"""Zero-shot retrieval: a signal is described in words, and a sentence encoder reads those as it reads the captions."""

from collections.abc import Sequence

from hbench import Signal
from hbench_baselines.retrieval.descriptors import Floats, describe_all
from hbench_baselines.retrieval.encoder_setting import ENCODER, EncoderSetting
from hbench_baselines.retrieval.scales import SCALES, levels


class InWords:
    """On each scale, the phrases that fit a signal count for a caption, and their opposites against it."""

    def __init__(self, encoder: str = ENCODER, device: str | None = None) -> None:
        self._encoder = EncoderSetting(encoder, device, "in-words")
        self.note = f"Model-labelled phrases for seven measured scales, read by frozen {encoder}."

    @property
    def parameters(self) -> int:
        return int(self._encoder.load().model.num_parameters())

    def encode_vibration(self, signals: Sequence[Signal]) -> Floats:
        return levels(describe_all(signals)) @ self._encoder.load().phrasebook.axes[: len(SCALES)]

    def encode_text(self, texts: Sequence[str]) -> Floats:
        encoder = self._encoder.load()
        return encoder.phrasebook.standardised(encoder(texts))
