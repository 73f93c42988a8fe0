"""Every test that needs a GPU, and then the GPU's row of the training table. It needs no network.

    python tests/speed/gpu.py

A test needs a GPU if its name says "on_a_gpu" or its parameter is "cuda". Each part has a time limit, and together
they stay under ten minutes.
"""

import subprocess
import sys
import time
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parents[2]
PARTS = {
    "GPU tests": (400, ["-m", "pytest", "-q", "-rs", "--durations=5", "-k", "on_a_gpu or cuda", "tests/baselines"]),
    "Speed table": (180, ["tests/speed/eeg_training.py", "--device", "cuda"]),
}


def passes(name, limit, arguments):
    started = time.perf_counter()
    try:
        status = subprocess.call([sys.executable, *arguments], cwd=ROOT, timeout=limit)
    except subprocess.TimeoutExpired:
        print(f"{name}: stopped at the limit of {limit} s\n", flush=True)
        return False
    print(f"{name}: {'failed' if status else 'done'} after {time.perf_counter() - started:.0f} s\n", flush=True)
    return not status


def main():
    if not torch.cuda.is_available():
        sys.exit("torch finds no CUDA GPU, so every test would be skipped. Run this on a machine that has one.")
    outcomes = [passes(name, *part) for name, part in PARTS.items()]
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
