from pathlib import Path

import numpy as np
import pytest

import hbench


class Unusual:
    def score_pairs(self, signals, texts):
        return np.outer([signal.samples.std() for signal in signals], [len(text) % 7 - 3 for text in texts])

    def choose_class(self, images, classes):
        return [[*classes, "no idea"][sum(image.tobytes()) % (len(classes) + 1)] for image in images]


@pytest.mark.parametrize("model", [Unusual, "probe:random"])
def test_their_runs_are_submitted_and_verified(cli, model):
    run = hbench.evaluate(model, ["retrieval", "touch"], tracks=["all", "hardness"])
    cli("submit", run.path, "--name", "mine", "--author", "A lab", "--command", "python mine.py")
    assert len(list(Path("submissions/mine").glob("*.csv.gz"))) == 2
    assert "verified" in cli("verify")
