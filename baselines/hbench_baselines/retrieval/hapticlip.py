"""Our own retrieval model."""

from collections.abc import Sequence

from hbench import HbenchError
from hbench.sdk import needs_extra
from hbench_baselines.retrieval.classic import ClassicRetrieval, View

ENCODER = "sentence-transformers/all-mpnet-base-v2"


class Hapticlip(ClassicRetrieval):
    """The classic model's ensemble, with further members that read captions through a sentence encoder."""

    def __init__(self, encoder: str = ENCODER, seed: int = 0, device: str | None = None) -> None:
        if not isinstance(encoder, str) or not encoder:
            raise HbenchError(f"The setting encoder cannot be {encoder!r}. Give a model's Hub name or its folder.")
        super().__init__(seed)
        self._weights, self._device = encoder, device
        self.note = (
            f"Frozen {encoder}. Designed by cross-validation on 127 of hapticcap-core's 159 signals; "
            "one variant was scored on the test folds."
        )

    @property
    def parameters(self) -> int:
        return super().parameters + int(self._encoder.model.num_parameters())

    def _learn_views(self, texts: Sequence[str]) -> list[View]:
        with needs_extra("baselines", "hapticlip"):
            from hbench_baselines.retrieval.sentences import Sentences, sentence_encoder
            from hbench_baselines.torch_support import choose_device

        self._encoder = sentence_encoder(self._weights, choose_device(self._device))
        return [*super()._learn_views(texts), Sentences(self._encoder, texts)]
