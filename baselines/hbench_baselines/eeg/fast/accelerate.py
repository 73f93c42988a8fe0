"""Swap the slow layers of a network for equivalent quick ones."""

from torch import nn

from hbench_baselines.eeg.fast import atcnet, conformer, elementwise, inception

# The class of a module -> the paths below it, each with the class that takes over there. A class is given
# by name, so that braindecode need not be imported; subclasses may compute something else and do not match.
REPLACEMENTS: dict[str, dict[str, type[nn.Module]]] = {
    "torch.nn.modules.dropout.Dropout": {"": elementwise.Dropout},
    "torch.nn.modules.activation.ELU": {"": elementwise.Elu},
    "braindecode.models.atcnet._ConvBlock": {"": atcnet.ConvBlock},
    "braindecode.models.eegconformer._PatchEmbedding": {"": conformer.PatchEmbedding},
    "braindecode.models.eegconformer._TransformerEncoderBlock": {"0.fn.1": conformer.Attention},
    "braindecode.models.eeginception_erp.EEGInceptionERP": {"inception_block_1.branches.*": inception.FirstBranch},
    "braindecode.models.eeginception_mi._InceptionModuleMI": {"conv_list.*": inception.LongConvolution},
}


def accelerate(network: nn.Module) -> nn.Module:
    """Change in place how layers compute. Their parameters and buffers stay, and so does the state dict."""
    for module in list(network.modules()):
        kind = type(module)
        for path, replacement in REPLACEMENTS.get(f"{kind.__module__}.{kind.__qualname__}", {}).items():
            for layer in _layers_at(module, path):
                layer.__class__ = replacement
    return network


def _layers_at(module: nn.Module, path: str) -> list[nn.Module]:
    if path.endswith(".*"):
        return list(module.get_submodule(path.removesuffix(".*")).children())
    return [module.get_submodule(path)]
