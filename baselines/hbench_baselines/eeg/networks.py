"""The EEG networks on offer. Settings go to the recipe, or else to the network's constructor."""

from typing import Any

from hbench.sdk import needs_extra, unknown_name

with needs_extra("baselines", "An EEG network"):
    from hbench_baselines.eeg.construction import NetworkSource, quiet_layers
    from hbench_baselines.eeg.network_classifier import NetworkClassifier

INCEPTION_VARIANTS = {"erp": "EEGInceptionERP", "mi": "EEGInceptionMI"}

# A graph replays kernels without running Python, which suits only networks whose code is known.
GRAPH_SAFE = {"ATCNet", "EEGConformer", *INCEPTION_VARIANTS.values()}


def atcnet(seed: int = 0, device: str | None = None, **settings: Any) -> NetworkClassifier:
    return _from_braindecode("ATCNet", settings, seed, device)


def eeg_conformer(seed: int = 0, device: str | None = None, **settings: Any) -> NetworkClassifier:
    return _from_braindecode("EEGConformer", settings, seed, device)


def eeg_inception(variant: str = "erp", seed: int = 0, device: str | None = None, **settings: Any) -> NetworkClassifier:
    name = INCEPTION_VARIANTS.get(str(variant).lower())
    if name is None:
        raise unknown_name("Inception variant", str(variant), INCEPTION_VARIANTS)
    return _from_braindecode(name, settings, seed, device)


def braindecode_network(name: str, seed: int = 0, device: str | None = None, **settings: Any) -> NetworkClassifier:
    return _from_braindecode(name, settings, seed, device)


def own_network(network: NetworkSource, seed: int = 0, device: str | None = None, **settings: Any) -> NetworkClassifier:
    """`network` is a torch module, its class, or a function that returns one."""
    return NetworkClassifier(network, settings, seed, device)


def _from_braindecode(name: str, settings: dict[str, Any], seed: int, device: str | None) -> NetworkClassifier:
    with needs_extra("baselines", f"The network {name}"), quiet_layers():
        from braindecode.models.util import models_dict

    spellings = {known.lower(): known for known in models_dict}
    if name.lower() not in spellings:
        raise unknown_name("braindecode network", name, models_dict)
    name = spellings[name.lower()]
    return NetworkClassifier(models_dict[name], {"cuda_graphs": name in GRAPH_SAFE, **settings}, seed, device)
