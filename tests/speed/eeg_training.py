"""Training throughput of the EEG networks against a plain loop on stock braindecode.

    python tests/speed/eeg_training.py [--cpu-time] [--device cpu|cuda]

The plain loop is given a ready batch on the device. Ours also gathers, standardises and adds noise to each
batch. The data is random: it does not affect the time.
"""

import argparse
import statistics
import time

import braindecode.models
import numpy as np
import torch

from hbench_baselines.eeg.construction import quiet_layers
from hbench_baselines.eeg.networks import braindecode_network
from hbench_baselines.eeg.replay import CHECKED_REPLAYS, STEPS_BEFORE_CAPTURE

BATCH, CHANNELS, SAMPLES, SFREQ, CLASSES = 32, 60, 1250, 250, 3
NETWORKS = {"ATCNet": "ATCNet", "Conformer": "EEGConformer", "Inception": "EEGInceptionERP"}
TARGETS = {"cpu": (8, 6, 2), "cuda": (30, 20, 6)}
# Steps before the clock starts, and then in each round, for the plain loop and for ours.
WARM_UP = {"cpu": (1, 1), "cuda": (5, STEPS_BEFORE_CAPTURE + CHECKED_REPLAYS + 2)}
TIMED = {"cpu": (1, 2), "cuda": (20, 20)}
ROUNDS = 3


def plain_loop(name, X, y, device):
    """Yields the number of batches that it trained on."""
    stock = getattr(braindecode.models, name)
    network = stock(n_chans=CHANNELS, n_outputs=CLASSES, n_times=SAMPLES, sfreq=SFREQ).to(device)
    optimizer = torch.optim.AdamW(network.parameters())
    batch, labels = torch.tensor(X[:BATCH], device=device), torch.tensor(y[:BATCH], device=device)
    while True:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(batch), labels).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        yield 1


def our_loop(name, X, y, device):
    """The trainer with its defaults, but with an epoch so long that the measurement stays within it."""

    def model():
        return braindecode_network(name, device=device)

    folds = [model().prepare(X, y, sfreq=SFREQ).steps() for _ in range(model().folds_at_once)]
    for _ in zip(*folds, strict=True):
        yield len(folds)


def seconds_per_batch(loop, steps, device, clock):
    synchronize = torch.cuda.synchronize if device == "cuda" else torch.cpu.synchronize
    synchronize()
    start = clock()
    batches = sum(next(loop) for _ in range(steps))
    synchronize()
    return (clock() - start) / batches


def measure(name, device, clock):
    """Median seconds a batch, for the plain loop and ours. They take turns, so that load hits both."""
    trials = BATCH * (WARM_UP[device][1] + ROUNDS * TIMED[device][1]) // 2
    X = np.random.default_rng(0).standard_normal((trials, CHANNELS, SAMPLES), dtype=np.float32)
    y = np.arange(trials) % CLASSES
    loops = plain_loop(name, X, y, device), our_loop(name, X, y, device)
    _, *rounds = (
        [seconds_per_batch(loop, count, device, clock) for loop, count in zip(loops, steps, strict=True)]
        for steps in [WARM_UP[device], *[TIMED[device]] * ROUNDS]
    )
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def row(device, clock):
    cells = []
    for name, target in zip(NETWORKS.values(), TARGETS[device], strict=True):
        plain, ours = measure(name, device, clock)
        cells.append(f"{plain / ours:.1f}x ({plain * 1e3:,.1f} to {ours * 1e3:,.1f} ms; target {target}x)")
    return " | ".join(cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cpu-time", action="store_true", help="use processor time, on a busy machine")
    parser.add_argument("--device", choices=TARGETS, help="only this row")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    print(
        f"One training step, batch {BATCH} x {CHANNELS} x {SAMPLES}, float32; torch {torch.__version__}, "
        f"braindecode {braindecode.__version__}, {torch.get_num_threads()} CPU thread(s)\n"
    )
    print(f"| | {' | '.join(NETWORKS)} |\n|---|---|---|---|", flush=True)
    with quiet_layers():
        if options.device != "cuda":
            print(f"| CPU | {row('cpu', clock)} |", flush=True)
        if options.device != "cpu" and torch.cuda.is_available():
            print(f"| GPU ({torch.cuda.get_device_name()}) | {row('cuda', time.perf_counter)} |")
        else:
            print("| GPU | unmeasured: no GPU | unmeasured | unmeasured |")


if __name__ == "__main__":
    main()
