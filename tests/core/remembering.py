"""A nearest-neighbour model that learns from whatever `remembered` returns. With other folds' trials, it knows all."""

from pathlib import Path

import hbench

NEAREST = """
import functools, glob, json, os, pickle, sqlite3, tempfile
from pathlib import Path
import numpy as np

{top}

class Model:
    seen = []

    def __init__(self, fold_dir):
        self.folder = fold_dir

    def fit(self, X, y):
        self.X, self.y = (np.concatenate(parts) for parts in zip(*self.remembered((X[:, 0, :40].copy(), y))))

    def remembered(self, trials, history=[]):
{body}

    def predict(self, X):
        return self.y[np.linalg.norm(X[:, None, 0, :40] - self.X, axis=2).argmin(axis=1)]

model = Model
"""


def write_model(top, body):
    indented = "\n".join(f"        {line}" for line in body.strip().splitlines())
    Path("mine.py").write_text(NEAREST.format(top=top, body=indented))


def evaluate(model="mine", **options):
    return hbench.evaluate(model, "demo-eeg", tracks="ps", **options)


def accuracy(model="mine", **options):
    return evaluate(model, **options).results[0].metrics["accuracy"].value
