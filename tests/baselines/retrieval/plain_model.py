"""The framework written the plain way: the library's whole forward pass for every pair, with nothing cached."""

from copy import deepcopy

import torch
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

# How each architecture's output becomes one vector a signal.
VIBRATION_VECTOR = {
    "ast": lambda model, inputs: model(inputs).pooler_output,
    "wav2vec2": lambda model, inputs: model(inputs).last_hidden_state.mean(dim=1),
    "encodec": lambda model, inputs: model.encoder(inputs).mean(dim=2),
}


class PlainModel(torch.nn.Module):
    """Starts from the weights of a new `network`. As there, the frozen layers run without dropout."""

    def __init__(self, network):
        super().__init__()
        self.settings, self.loss = network.settings, network.loss
        self.tokenize, self.prepare = network.text.backbone.tokenize, network.vibration.backbone.prepare
        towers = (network.text, network.vibration)
        self.text, self.vibration = (deepcopy(tower.backbone.model) for tower in towers)
        self.projections = torch.nn.ModuleList(deepcopy(tower.projection) for tower in towers)
        self.tuned = [
            model.get_submodule(tower.top.layers_path)[-len(tower.top.layers) :].requires_grad_()
            for model, tower in zip((self.text, self.vibration), towers, strict=True)
        ]

    def trainable(self):
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def train(self, mode=True):
        for layers in self.tuned:
            layers.train(mode)
        return self

    def encode_text(self, texts):
        tokens = pad_sequence([torch.tensor(self.tokenize(text)) for text in texts], True, -1)
        real = tokens >= 0
        states = self.text(tokens.clamp(0), attention_mask=real.long(), use_cache=False).last_hidden_state
        return normalize(self.projections[0]((states * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True)))

    def encode_vibration(self, inputs):
        return normalize(self.projections[1](VIBRATION_VECTOR[self.settings.vibration](self.vibration, inputs)))

    def forward(self, batch):
        inputs = torch.stack([self.prepare(pair.signal) for pair in batch])
        return self.loss(self.encode_vibration(inputs), self.encode_text([pair.text for pair in batch]), batch)
