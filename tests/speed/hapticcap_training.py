"""An epoch of hapticcap-framework against a plain loop over the same pairs, with the same model.

    python tests/speed/hapticcap_training.py

T5 and Wav2Vec2 with their real weights and Table 7's settings, on real pairs of hapticcap-core. Both loops get the
same batches, arithmetic and optimiser. The plain one runs the library's whole forward pass for every pair, on
waveforms that were resampled beforehand. To fit two minutes, an epoch is cut to one batch of the 34 and signals
to three seconds; the options undo that.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import torch

from hbench.data.folds import fold_names, side
from hbench.kinds import load_task_data
from hbench.kinds.retrieval.signals import pairs_of
from hbench.own.loading import find_task
from hbench_baselines.retrieval.framework.batches import epoch_batches
from hbench_baselines.retrieval.framework.network import Network
from hbench_baselines.retrieval.framework.settings import choose
from hbench_baselines.retrieval.framework.training import fill_caches, new_optimizer, run_epoch

sys.path.insert(0, str(Path(__file__).parents[1]))
from baselines.retrieval.plain_model import PlainModel

TARGET = 8


def timed(name: str, work: Callable[[], object]) -> float:
    wall, processor = time.perf_counter(), time.process_time()
    work()
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"{name:32} {wall:7.1f} s, {processor:7.1f} processor seconds", flush=True)
    return processor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--batches", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--pairs-per-signal", type=int, default=4)
    options = parser.parse_args()
    settings = choose(
        "t5",
        "wav2vec2",
        steps_per_epoch=options.batches,
        seconds=options.seconds,
        pairs_per_signal=options.pairs_per_signal,
    )
    frozen = load_task_data(find_task("hapticcap-core"))
    pairs = pairs_of(frozen.open_media(), side(frozen.key.table, fold_names(frozen.key.table)[0], "train"))
    batches = epoch_batches(pairs, settings, np.random.default_rng(0))
    pairs = [pair for batch in batches for pair in batch]
    print(f"{len(pairs)} pairs of {len({pair.item for pair in pairs})} signals, {torch.get_num_threads()} thread(s)")

    network = Network(settings, torch.device("cpu"))
    plain = PlainModel(network)
    plain.prepare = cache(plain.prepare)
    for pair in pairs:
        plain.prepare(pair.signal)
    with tempfile.TemporaryDirectory() as os.environ["HBENCH_HOME"]:
        once = timed("frozen layers, once", lambda: fill_caches(network, pairs))
        ours = timed("an epoch", lambda: run_epoch(network, new_optimizer(network), batches))
    theirs = timed("an epoch of the plain loop", lambda: run_epoch(plain, new_optimizer(plain), batches))
    print(f"An epoch is {theirs / ours:.1f}x as fast in processor time (target: {TARGET}x).")
    print(f"With the frozen pass, 15 epochs are {15 * theirs / (once + 15 * ours):.1f}x as fast.")


if __name__ == "__main__":
    main()
