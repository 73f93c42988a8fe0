"""The training loop, with early stopping on the validation pairs."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from sklearn.metrics import ndcg_score

from hbench import HbenchError, Signal, VibrationPair
from hbench.sdk import with_progress
from hbench_baselines.retrieval.corpus import numbered
from hbench_baselines.retrieval.framework.batches import Batch, epoch_batches
from hbench_baselines.retrieval.framework.network import Network


def train(
    network: Network, pairs: Sequence[VibrationPair], validation: Sequence[VibrationPair], seed: int
) -> list[float]:
    """Leaves the network at its best epoch, and returns the validation score of each epoch that had one."""
    settings, random = network.settings, np.random.default_rng(seed)
    epochs = [epoch_batches(pairs, settings, random) for _ in range(settings.epochs)]
    fill_caches(network, [pair for batches in epochs for batch in batches for pair in batch])
    # One epoch leaves nothing to choose, and one signal ranks perfectly whatever the weights.
    validating = len(epochs) > 1 and min(len({p.item for p in validation}), len({p.text for p in validation})) > 1
    optimizer, scores, best = new_optimizer(network), [], None
    for batches in with_progress(epochs, "Epochs"):
        run_epoch(network, optimizer, batches)
        if validating:
            scores.append(validation_score(network, validation))
            since_best = len(scores) - 1 - int(np.argmax(scores))
            if since_best == 0:
                best = {name: tensor.to("cpu", copy=True) for name, tensor in network.state_dict().items()}
            if since_best == settings.patience:
                break
    if best is not None:
        network.load_state_dict(best)
    network.zero_grad()
    return scores


def fill_caches(network: Network, pairs: Sequence[VibrationPair]) -> None:
    network.vibration.backbone.fill_cache(list(_signals(pairs).values()), "Frozen layers, signals")
    network.text.backbone.fill_cache(list(dict.fromkeys(pair.text for pair in pairs)), "Frozen layers, captions")


def new_optimizer(network: Network) -> torch.optim.Optimizer:
    return torch.optim.Adam(network.trainable(), lr=network.settings.learning_rate, fused=True)


def run_epoch(network: Network, optimizer: torch.optim.Optimizer, batches: Sequence[Batch]) -> None:
    network.train()
    for batch in with_progress(batches, "Batches"):
        loss = network(batch)
        if not loss.isfinite():
            raise HbenchError("Training diverged: the loss is not finite. Set a lower learning_rate.")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def validation_score(network: Network, pairs: Sequence[VibrationPair]) -> float:
    """nDCG@10, with every signal as a query and every caption in the gallery."""
    texts, columns = numbered(pair.text for pair in pairs)
    rows = numbered(pair.signal.digest for pair in pairs)[1]
    similarity = network.vibration.encode(list(_signals(pairs).values())) @ network.text.encode(texts).T
    relevant = np.zeros(similarity.shape)
    relevant[rows, columns] = 1
    return float(ndcg_score(relevant, similarity.nan_to_num().numpy(), k=10))


def _signals(pairs: Iterable[VibrationPair]) -> dict[str, Signal]:
    return {pair.signal.digest: pair.signal for pair in pairs}
