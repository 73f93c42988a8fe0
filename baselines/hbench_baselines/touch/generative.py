"""A vision-language model of transformers that answers in words (SmolVLM, LLaVA and the like), zero-shot."""

import hashlib
import inspect
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoProcessor

from hbench import HbenchError
from hbench.sdk import unknown_name
from hbench_baselines.pretrained import from_pretrained, frozen_model
from hbench_baselines.torch_support import choose_device
from hbench_baselines.touch.framing import framing

QUESTION = (
    "This image is from a tactile sensor pressed against an object. What is the object's {track}? "
    "Choose one of: {classes}. Answer with your choice alone."
)
PRECISIONS = ("float32", "bfloat16", "float16")
KEPT_IMAGES = 64
"""A batch, which each track asks about in turn."""


class GenerativeModel:
    """Decoding is greedy, and each image is asked about by itself, so that no answer depends on another image."""

    def __init__(
        self,
        name: str,
        question: str = QUESTION,
        max_new_tokens: int = 8,
        precision: str = "float32",
        preprocess: str = "own",
        device: str | None = None,
    ) -> None:
        if "{classes}" not in str(question):
            raise HbenchError("The question has no {classes}. Put that where the classes are to be listed.")
        if precision not in PRECISIONS:
            raise unknown_name("precision", str(precision), PRECISIONS)
        self._name, self._question, self._max_new_tokens = str(name), question, max_new_tokens
        self._precision, self._frame, self._device = precision, framing(preprocess), choose_device(device)
        self._encoded: dict[bytes, Any] = {}
        self.note = f"asked: {question}"

    @cached_property
    def _module(self) -> Any:
        return frozen_model(self._name, self._device, "AutoModelForImageTextToText", self._precision)

    @cached_property
    def _processor(self) -> Any:
        processor = from_pretrained(AutoProcessor, self._name)
        if not getattr(processor, "chat_template", None):
            raise HbenchError(
                f"{self._name} has no chat template, so it cannot be asked a question. Choose an instruction-tuned "
                "model, or write a model file with the method choose_class."
            )
        # A tactile image is small. Tiles of it would multiply the work, and show nothing more.
        if getattr(processor.image_processor, "do_image_splitting", False):
            processor.image_processor.do_image_splitting = False
        return processor

    @property
    def parameters(self) -> int:
        return int(self._module.num_parameters())

    def choose_class(self, images: Sequence[Image], classes: Sequence[str], track: str = "class") -> list[str]:
        question = self._question.replace("{track}", track).replace("{classes}", ", ".join(classes))
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}
        prompt = self._processor.apply_chat_template([turn], add_generation_prompt=True)
        return [self._answer(self._frame(image), prompt) for image in images]

    @torch.no_grad()
    def _answer(self, image: Image, prompt: str) -> str:
        start = self._processor.tokenizer.bos_token
        inputs = self._processor(
            text=[prompt],
            images=[[image]],
            add_special_tokens=not (start and prompt.startswith(start)),
            return_tensors="pt",
        ).to(self._device, self._module.dtype)
        [tokens] = self._module.generate(
            **self._with_image_encoded(image, dict(inputs)),
            do_sample=False,
            num_beams=1,
            max_new_tokens=self._max_new_tokens,
        )
        asked = 0 if self._module.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        return str(self._processor.decode(tokens[asked:], skip_special_tokens=True)).strip()

    def _with_image_encoded(self, image: Image, inputs: dict[str, Any]) -> dict[str, Any]:
        """The image is most of the work, so its encoding serves every track, where the architecture takes one."""
        if "mm_encoder_outputs" not in inspect.signature(self._module.forward).parameters:
            return inputs
        encode = self._module.base_model.get_image_features
        of_image = {name: inputs[name] for name in inspect.signature(encode).parameters if name in inputs}
        key = hashlib.sha256(repr(image.size).encode() + image.tobytes()).digest()
        if key not in self._encoded:
            if len(self._encoded) == KEPT_IMAGES:
                del self._encoded[next(iter(self._encoded))]
            self._encoded[key] = encode(**of_image, return_dict=True)
        rest = {name: value for name, value in inputs.items() if name not in of_image}
        return rest | {"mm_encoder_outputs": {"image": self._encoded[key]}}
