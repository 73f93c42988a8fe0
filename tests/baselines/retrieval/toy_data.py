"""Synthetic signals whose captions name their pulse rate, strength and pitch."""

from itertools import product

import numpy as np

from hbench.core.inputs import Signal, VibrationPair

PACES = {"slow": 3, "fast": 12}
STRENGTHS = {"faint": 0.15, "strong": 0.8}
PITCHES = {"deep": 70, "shrill": 300}


def pulses(pace, strength, pitch, rate=8000, seconds=1.0):
    time = np.arange(round(rate * seconds)) / rate
    return (strength * (time * pace % 1 < 0.5) * np.sin(2 * np.pi * pitch * time)).astype(np.float32)


def toy_pairs(rounds, seed=0, rate=8000):
    """Each round is a group of eight signals, one of each kind, with a caption in each of two categories."""
    random, pairs = np.random.default_rng(seed), []
    for group, (pace, strength, pitch) in product(range(rounds), product(PACES, STRENGTHS, PITCHES)):
        values = np.array([PACES[pace], STRENGTHS[strength], PITCHES[pitch]]) * random.uniform(0.9, 1.1, 3)
        signal = Signal.of(pulses(*values, rate), rate)
        texts = {
            "sensory": f"{pace} {strength} {pitch} pulses",
            "emotional": f"it is so {pitch}, {strength} and {pace}",
        }
        pairs += [VibrationPair(signal, text, name, signal.digest, f"{seed}-{group}") for name, text in texts.items()]
    return pairs


def scores(model, signals, texts):
    queries, gallery = np.asarray(model.encode_vibration(signals)), np.asarray(model.encode_text(texts))
    return model.similarity(queries, gallery) if hasattr(model, "similarity") else queries @ gallery.T


def accuracy(model, pairs):
    """How often a signal's best caption is one of its own. On one round, chance is 1/8."""
    best = scores(model, [pair.signal for pair in pairs], [pair.text for pair in pairs]).argmax(axis=1)
    return np.mean([pairs[column].item == pair.item for pair, column in zip(pairs, best, strict=True)])


def odd_signals():
    random = np.random.default_rng(0)
    return [
        Signal.of(np.zeros(8000), 8000),
        Signal.of([0.5], 44_100),
        Signal.of(pulses(40, 0.5, 200, 48_000, 0.05), 48_000),
        Signal.of(9.81 + random.normal(size=120_000), 1000),
        Signal.of(random.normal(size=300) * 3e4, 100),
        Signal.of(np.ones(5000), 22_051),
    ]
